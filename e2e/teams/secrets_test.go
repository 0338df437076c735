package teams

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"tappet/internal/testbed"
)

func TestAChangedSecretFailsNoCall(t *testing.T) {
	t.Parallel()
	s := newSite(t, testbed.NewCluster(t).Secured())
	file := filepath.Join(t.TempDir(), "secret")
	set := map[string]func(value string){
		"stored": func(value string) { s.admin.pipe(value, "secret", "set", "db").Must(t) },
		"file":   func(value string) { testbed.Must(t, os.WriteFile(file, []byte(value), 0o600)) },
	}
	for name, to := range set {
		to(name + "-value-1")
	}
	inFile := "file: " + function(t, fmt.Sprintf("tag: a, secrets: {s: %q}", file))
	s.admin.apply(mainProject(inFile+", stored: "+function(t, "tag: a, secrets: {s: {stored: db}}"), "")).Must(t)
	load := s.gateway.StartLoad(call{Target: "stored?sleep=20ms"}, call{Target: "file?sleep=20ms"})
	for n := 1; n <= 3; n++ {
		for name, to := range set {
			to(fmt.Sprintf("%s-value-%d", name, n))
		}
		for name := range set {
			s.awaitBody(name, fmt.Sprintf("%s-value-%d", name, n))
		}
	}

	t.Log("no value shows, not even an earlier one that a new instance prints")
	for name := range set {
		s.gateway.MustCall(name+"?say=old:"+name+"-value-1", "")
		testbed.Await(t, "its output", func() bool {
			return strings.Contains(s.admin.must("logs", name, "--tail", "10000"), "called with [secret] old:[secret]")
		})
	}
	testbed.MustLack(t, strings.Join(s.workers["a"].Lines(), "\n"), "-value-")

	t.Log("a value with which it cannot start leaves the instances, and is reported")
	set["stored"]("broken")
	testbed.Await(t, "the problem", func() bool {
		return strings.Contains(strings.Join(s.control.Status().Problems, "\n"), "keep an old secret")
	})
	testbed.MustHave(t, s.gateway.MustCall("stored", "").Body, "stored-value-3")
	set["stored"]("stored-value-4")
	s.awaitBody("stored", "stored-value-4")
	testbed.MustAllSucceed(t, load.Stop())

	t.Log("a new revision is checked with a secret that no worker had")
	s.admin.pipe("broken", "secret", "set", "other").Must(t)
	other := mainProject(inFile+", stored: "+function(t, "tag: a, secrets: {s: {stored: other}}"), "")
	s.admin.apply(other).MustFail(t, 1, "cannot log in")
	s.admin.pipe("other-value", "secret", "set", "other").Must(t)
	s.admin.run("secret", "delete", "db").MustFail(t, 1, "is used by stored")
	s.admin.apply(other).Must(t)
	testbed.MustHave(t, s.gateway.MustCall("stored", "").Body, "other-value")
	s.admin.must("secret", "delete", "db")
	s.admin.run("rollback").MustFail(t, 1, "tappet secret set db")

	t.Log("only the workers that may run the function keep it")
	has := func(worker string) bool {
		_, err := os.Stat(filepath.Join(s.workers[worker].StateDir, "secrets.age"))
		return err == nil
	}
	if !has("a") || has("b") {
		t.Errorf("a has secrets: %v; b has: %v", has("a"), has("b"))
	}
	s.admin.apply(mainProject(inFile+", stored: "+function(t, "tag: b, secrets: {s: {stored: other}}"), "")).Must(t)
	testbed.MustHave(t, s.gateway.MustRunOn("stored", "", "b").Body, "other-value")
	testbed.Await(t, "a to drop it", func() bool { return !has("a") })

	s.admin.pipe("", "secret", "set", "empty").MustFail(t, 1, "from 1 byte to 32 KiB")
	s.admin.pipe(strings.Repeat("x", 1<<20), "secret", "set", "large").MustFail(t, 1, "from 1 byte to 32 KiB")
	s.admin.pipe("x", "secret", "set", "x", "--project", "nobody").MustFail(t, 1, `there is no project "nobody"`)
}
