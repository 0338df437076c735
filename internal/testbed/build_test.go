package testbed

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// The go command decides whether a cached result still holds from the log that a test writes with -test.testlogfile.
func TestATestThatBuildsIsTiedToTheProductsSources(t *testing.T) {
	const childVariable = "TESTBED_CHILD"
	if os.Getenv(childVariable) != "" {
		Root()
		return
	}
	log := filepath.Join(t.TempDir(), "log")
	child := exec.Command(os.Args[0], "-test.run", "^"+t.Name()+"$", "-test.testlogfile", log)
	child.Env = append(os.Environ(), childVariable+"=1")
	Run(t, child).Must(t)
	opened, err := os.ReadFile(log)
	Must(t, err)
	for _, folder := range []string{"internal/control/rollout", "xds/internal/resources/lua", "cmd/tappet"} {
		if !strings.Contains(string(opened), "open "+filepath.Join(Root(), folder)+"\n") {
			t.Errorf("an edit in %s would leave a cached pass standing", folder)
		}
	}
}
