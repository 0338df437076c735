package deploys

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"tappet/internal/testbed"
)

func TestUpAppliesEachSave(t *testing.T) {
	t.Parallel()
	builds := filepath.Join(t.TempDir(), "builds")
	dir := files{
		"tappet.yaml": fmt.Sprintf(
			`{version: 1, workers: {a: {}, b: {}}, functions: {f: {source: ., command: [%q], start_timeout: 1h,
build: [sh, -c, 'echo >>%s; test -s text && cp text code']}}}`,
			program(t),
			builds,
		),
		"text":          "one",
		".tappetignore": "*.log\n",
	}.Dir(t)
	s := testbed.UpWith(t, dir, "TAPPET_IMAGE_CACHE="+t.TempDir())
	mustServe := func(code string) {
		t.Helper()
		if reply := s.MustCall("f", ""); codeOf(reply) != code {
			t.Fatalf("want %q: %s", code, reply)
		}
	}
	mustServe("one")
	load := s.StartLoad(call{Target: "f?sleep=10ms"})
	s.Save(files{"text": "two"})
	mustServe("two")

	for text, shown := range map[string]string{"crash": "cannot import what this needs", "": "the build failed"} {
		seen := len(s.Lines())
		files{"text": text}.WriteTo(t, dir)
		s.AwaitLine(seen, shown)
		s.AwaitLine(seen, "not reloaded: version 2 keeps serving")
		mustServe("two")
	}

	t.Log("an edit that hangs as it starts does not hold up the next")
	seen := len(s.Lines())
	files{"text": "hang"}.WriteTo(t, dir)
	s.AwaitLine(seen, "started hang")
	files{"debug.log": "ignored"}.WriteTo(t, dir)
	testbed.Must(t, os.WriteFile(filepath.Join(dir, "text"), []byte("three"), 0o644))
	s.AwaitLine(seen, "reloaded: version 3,")
	mustServe("three")
	revision := fmt.Sprintf("revision=%q", revisionOf(s.MustCall("f", "")))
	testbed.Await(t, "the metrics to have "+revision, func() bool {
		return s.Metric("tappet_revision_calls_total", revision) > 0
	})
	load.AwaitMore(100)
	testbed.MustAllSucceed(t, load.Stop())
	// Each of the six texts may take two runs. Any more mean that the build's own output sets it off.
	if runs, _ := os.ReadFile(builds); len(runs) > 12 {
		t.Errorf("the build ran %d times", len(runs))
	}
}

// The project is gone before the first call, and the workers have folders of their own.
func TestTemplatesRunInAnotherZone(t *testing.T) {
	t.Parallel()
	for _, program := range []string{"python3", "npm", "go"} {
		testbed.Need(t, program)
	}
	s := newSite(t, testbed.NewCluster(t).Secured())
	dir := filepath.Join(t.TempDir(), "project")
	testbed.Run(t, testbed.Command(t, "init", dir)).Must(t)
	files{"policy.yaml": script, "tests.yaml": "version: 1"}.WriteTo(t, dir)
	languages := []string{"python", "node", "go"}
	for _, language := range languages {
		testbed.Run(t, testbed.Command(t, "new", "in-"+language, "--template", language, "--dir", dir, "--tag", "b")).Must(t)
	}
	testbed.Run(t, testbed.Command(t, "new", "In-Go", "--dir", dir)).MustFail(t, 1, `has a function "in-go"`)
	testbed.RunWithin(t, 3*testbed.Patience, testbed.Command(t, "apply", dir, "--admin", s.control.AdminAddress)).Must(t)
	testbed.Must(t, os.RemoveAll(dir))
	for _, language := range languages {
		body := s.gateway.MustRunOn("in-"+language+"?name=plant", "b", "b").Body
		testbed.MustHave(t, strings.ReplaceAll(body, " ", ""), `"hello":"plant"`, `"from":"b"`)
	}
	if count := s.cachedCode("a") + s.cachedCode("out"); count > 0 {
		t.Errorf("workers that may not run them have %d folders of code", count)
	}
}
