package compat

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"tappet/internal/spec"
	"tappet/internal/testbed"
)

// buildWithANewKey returns a future Tappet: this tree, with one more function key declared as CONTRIBUTING.md says.
func buildWithANewKey(t *testing.T) string {
	testbed.SkipIfShort(t)
	path := filepath.Join(testbed.Root(), "internal", "spec", "limits.go")
	text, err := os.ReadFile(path)
	testbed.Must(t, err)
	const fields, keys = "type Limits struct {\n", "var limitsKeys = source.Keys[Function]{\n"
	dir := files{"limits.go": strings.NewReplacer(
		fields, fields+"MaxReply int `json:\"max_reply,omitempty\" feature:\"max_reply\"`\n",
		keys, keys+`functionKey[int]{
			Name: "max_reply", Field: func(f *Function) *int { return &f.MaxReply }, Takes: source.Whole(CountRange),
		},`,
	).Replace(string(text))}.Dir(t)
	files{"overlay.json": fmt.Sprintf(`{"Replace": {%q: %q}}`, path, filepath.Join(dir, "limits.go"))}.WriteTo(t, dir)
	program := filepath.Join(dir, "tappet")
	build := exec.Command("go", "build", "-buildvcs=false", "-overlay", filepath.Join(dir, "overlay.json"),
		"-o", program, "./cmd/tappet")
	build.Dir = testbed.Root()
	if output, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	return program
}

func TestANewKeyReachesOnlyThoseThatKnowIt(t *testing.T) {
	t.Parallel()
	released, current, future := testbed.Released(t), testbed.Tappet(t), buildWithANewKey(t)
	url := newWitness(t)
	withKey := func(key string) string {
		return files{"tappet.yaml": fmt.Sprintf("{version: 1, functions: {f: {url: %q, %s}}}", url, key)}.Dir(t)
	}
	cluster := testbed.NewCluster(t)
	cluster.Program = future
	control, gateway := cluster.Control("control"), cluster.Gateway("gateway", "")
	cluster.Worker(spec.Profile{Label: "new"})
	cluster.Program = released
	old := cluster.Worker(spec.Profile{Label: "old"})
	control.AwaitHealthy("gateway", "new", "old")
	storedFormat := func(version int) string {
		text, err := os.ReadFile(filepath.Join(control.StateDir, "store", "releases", fmt.Sprint(version, ".json")))
		testbed.Must(t, err)
		format, _, _ := strings.Cut(string(text), `,"data"`)
		return format
	}

	cli(t, future, control, "apply", withKey("timeout: 5s")).Must(t)
	cli(t, future, control, "apply", withKey("max_reply: -1")).MustFail(t, 1, "tappet.yaml:1:")
	cli(t, future, control, "apply", withKey("max_reply: 1")).
		MustFail(t, 1, `the worker "old" lacks the features ["max_reply"]`)
	old.Terminate()
	cli(t, future, control, "apply", withKey("max_reply: 1")).Must(t)
	if got := storedFormat(1) + storedFormat(2); got != `{"format":1{"format":2,"features":["max_reply"]` {
		t.Errorf("the stored formats: %s", got)
	}

	t.Log("the old worker returns")
	old.Restart()
	testbed.Await(t, "the status to say why it gets no calls", func() bool {
		return strings.Contains(fmt.Sprint(control.Status().Problems), `the worker "old" gets no calls`)
	})
	for range 20 {
		gateway.MustRunOn("f", "", "new")
	}

	t.Log("an older CLI cannot roll back to a release that it would store in part")
	cli(t, future, control, "apply", withKey("timeout: 6s")).Must(t)
	control.AwaitHealthy("old")
	for _, older := range []string{released, current} {
		cli(t, older, control, "rollback", "2").MustFail(t, 1, `version 2 has the features ["max_reply"]`)
	}

	t.Log("older control planes refuse the state")
	control.Terminate()
	for program, want := range map[string]string{released: "in format 2", current: `with the features ["max_reply"]`} {
		control.Program = program
		control.Restart()
		control.AwaitLine(0, want)
	}
}
