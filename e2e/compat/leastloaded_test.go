package compat

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"tappet/internal/spec"
	"tappet/internal/testbed"
)

// Only control planes read the script, so the first release's other roles can serve least_loaded.
func TestLeastLoadedNeedsOnlyNewControlPlanes(t *testing.T) {
	t.Parallel()
	released, current := testbed.Released(t), testbed.Tappet(t)
	url := newWitness(t)
	project := func(key, strategy string) string {
		return files{
			"tappet.yaml": fmt.Sprintf("{version: 1, functions: {f: {url: %q, %s}}}", url, key),
			"policy.yaml": fmt.Sprintf(`
- default: [{workers: [{set: , strategy: %[1]s}]}]
- picked: [{workers: [{set: , strategy: %[1]s}, a], strategy: min_latency}]
`, strategy),
		}.Dir(t)
	}
	cluster := testbed.NewCluster(t)
	control := cluster.Control("control")
	cluster.Program = released
	gateway := cluster.Gateway("gateway", "")
	cluster.Controller("controller", "")
	cluster.Worker(spec.Profile{Label: "a"})
	cluster.Worker(spec.Profile{Label: "b"})
	control.AwaitHealthy("gateway", "controller", "a", "b")

	cli(t, current, control, "apply", project("sticky: {header: x-device}", "platform")).
		MustFail(t, 1, `the worker "a" lacks the features ["sticky"]`)
	cli(t, current, control, "apply", project("", "least_loaded")).Must(t)
	for _, tag := range []string{"", "picked"} {
		used := map[string]bool{}
		for range 40 {
			used[gateway.MustCall("f", tag).Worker] = true
		}
		if len(used) != 2 {
			t.Errorf("calls with the tag %q ran on %v", tag, used)
		}
	}

	cli(t, current, control, "apply", project("", "random")).Must(t)
	cli(t, current, control, "rollback", "1").Must(t)
	const marked = `{"format":2,"features":["least_loaded"],`
	for i, want := range []string{marked, `{"format":1,`, marked} {
		text, err := os.ReadFile(filepath.Join(control.StateDir, "store", "releases", fmt.Sprint(i+1, ".json")))
		testbed.Must(t, err)
		if !strings.HasPrefix(string(text), want) {
			t.Errorf("version %d starts with %.50s, want %s", i+1, text, want)
		}
	}
	control.Terminate()
	control.Program = released
	control.Restart()
	control.AwaitLine(0, "in format 2")
}
