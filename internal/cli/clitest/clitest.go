// Package clitest runs a package's commands on the scripts in its testdata.
package clitest

import (
	"flag"
	"os"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/spf13/cobra"

	"tappet/internal/cli/command"
)

var update = flag.Bool("update", false, "rewrite the expected output in testdata")

// Main is for TestMain. It gives scripts a "tappet" that has these commands.
func Main(m *testing.M, commands ...*cobra.Command) {
	testscript.Main(m, map[string]func(){"tappet": func() {
		root := &cobra.Command{Use: "tappet"}
		root.AddCommand(commands...)
		os.Exit(command.Execute(root))
	}})
}

// Checks are further commands for scripts, by name.
type Checks = map[string]func(ts *testscript.TestScript, negated bool, args []string)

// Run runs the scripts.
func Run(t *testing.T, checks Checks) {
	testscript.Run(t, testscript.Params{
		Dir: "testdata", UpdateScripts: *update, RequireExplicitExec: true, Cmds: checks,
		// The race detector otherwise sleeps for a second as each command ends.
		Setup: func(env *testscript.Env) error { env.Setenv("GORACE", "atexit_sleep_ms=0"); return nil },
	})
}
