package certs

import (
	"os"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/spf13/cobra"

	"tappet/internal/cli/command"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"tappet": func() {
		root := &cobra.Command{Use: "tappet"}
		root.AddCommand(Command())
		os.Exit(command.Execute(root))
	}})
}

func TestScripts(t *testing.T) { testscript.Run(t, testscript.Params{Dir: "testdata"}) }
