// Package outside tests Tappet's exported packages as another module sees them.
package outside

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"tappet/internal/testbed"
	"tappet/internal/testbed/consultest"

	// These tests read the packages through the go command. The imports make a change to one expire cached results.
	_ "tappet/discovery/consul"
	_ "tappet/envoy"
	_ "tappet/invoker"
	_ "tappet/xds"
)

// goCommand returns the go command's output. A new module reads go.mod files that our own build never fetches.
func goCommand(t *testing.T, dir string, args ...string) string {
	t.Helper()
	var stderr strings.Builder
	cmd := exec.CommandContext(t.Context(), "go", args...)
	cmd.Dir = dir
	cmd.Env = append(os.Environ(), "GOWORK=off")
	cmd.Stderr = &stderr
	output, err := cmd.Output()
	if err != nil {
		t.Fatalf("go %s: %v\n%s", strings.Join(args, " "), err, &stderr)
	}
	return string(output)
}

func TestAnotherModuleDiscoversAWorkerAndCallsIt(t *testing.T) {
	agent := consultest.Start(t)
	dir := t.TempDir()
	testbed.Must(t, os.CopyFS(dir, os.DirFS("testdata/module")))
	sums, err := os.ReadFile(filepath.Join(testbed.Root(), "go.sum"))
	testbed.Must(t, err)
	testbed.Must(t, os.WriteFile(filepath.Join(dir, "go.sum"), sums, 0o600))
	version := goCommand(t, testbed.Root(), "list", "-m", "-f", "{{.GoVersion}}")
	module := fmt.Sprintf("module example.com/outside\n\ngo %s\nrequire tappet v0.0.0\n\nreplace tappet => %q\n",
		version, testbed.Root())
	testbed.Must(t, os.WriteFile(filepath.Join(dir, "go.mod"), []byte(module), 0o600))

	const want = "found edge-1 in plant\n200 hello from /world\n"
	if got := goCommand(t, dir, "run", "-mod=mod", "-buildvcs=false", ".", agent.Address); got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
