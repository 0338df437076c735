package offline

import (
	"encoding/json"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"tappet/internal/cli/clitest"
)

func TestMain(m *testing.M) { clitest.Main(m, Commands()...) }

func TestCommands(t *testing.T) { clitest.Run(t, clitest.Checks{"isjson": isJSON}) }

func isJSON(ts *testscript.TestScript, negated bool, args []string) {
	if text := ts.ReadFile(args[0]); json.Valid([]byte(text)) == negated {
		ts.Fatalf("isjson is not %v for:\n%s", !negated, text)
	}
}
