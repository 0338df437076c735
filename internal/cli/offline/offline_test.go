package offline

import (
	"encoding/json"
	"flag"
	"os"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/spf13/cobra"

	"tappet/internal/cli/command"
)

var update = flag.Bool("update", false, "rewrite the expected output in testdata")

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"tappet": func() {
		root := &cobra.Command{Use: "tappet"}
		root.AddCommand(Commands()...)
		os.Exit(command.Execute(root))
	}})
}

func TestCommands(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir: "testdata", UpdateScripts: *update, RequireExplicitExec: true,
		// The race detector otherwise sleeps for a second as each command ends.
		Setup: func(env *testscript.Env) error { env.Setenv("GORACE", "atexit_sleep_ms=0"); return nil },
		Cmds:  map[string]func(*testscript.TestScript, bool, []string){"isjson": isJSON},
	})
}

func isJSON(ts *testscript.TestScript, negated bool, args []string) {
	if text := ts.ReadFile(args[0]); json.Valid([]byte(text)) == negated {
		ts.Fatalf("isjson is not %v for:\n%s", !negated, text)
	}
}
