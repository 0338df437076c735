package deploys

import (
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"tappet/internal/code/blobs"
	"tappet/internal/pki"
	"tappet/internal/protocol/link"
	"tappet/internal/spec"
	"tappet/internal/testbed"
	"tappet/internal/testbed/consultest"
)

func TestChangesOfCodeFailNoCall(t *testing.T) {
	t.Parallel()
	s := newSite(t, testbed.NewCluster(t).Secured())
	s.deploy("one")
	first := s.mustServe("one", "a", "b")
	load := s.startLoad()

	t.Log("an edit")
	s.deploy("two")
	second := s.mustServe("two", "a", "b")
	if first == second {
		t.Errorf("both revisions are %q", first)
	}
	testbed.Await(t, "the status to name the revision",
		func() bool { return s.control.Member("a").Load.Revisions["f@"+second] > 0 })
	testbed.MustHave(t, s.control.Tappet("status").Must(t), second)
	testbed.MustHave(
		t,
		s.control.Tappet("logs", "f", "--revisions").Must(t),
		first+"  started one",
		second+"  started two",
	)

	t.Log("a release that cannot start in one zone, with a script that would move calls")
	s.script = strings.Replace(script, "workers: [a]", "workers: [b]", 1)
	s.try("crash on b").MustFail(t, 1, "cannot import what this needs: crash on b")
	s.script = script
	s.gateway.MustRunOn("f", "a", "a")
	if version := s.control.Status().StoredVersion; s.mustServe("two", "a", "b") != second || version != 2 {
		t.Errorf("version %d is stored", version)
	}

	t.Log("a rollback")
	s.control.Tappet("rollback").Must(t)
	if revision := s.mustServe("one", "a", "b"); revision != first {
		t.Errorf("the rollback runs %s, and not %s", revision, first)
	}

	t.Log("a restart")
	before := s.gateway.MustCall("f", "a").Body
	testbed.MustHave(t, s.control.Tappet("restart", "f").Must(t), "restarted f on a, b")
	if after := s.gateway.MustCall("f", "a").Body; after == before {
		t.Errorf("the instance %s still serves", after)
	}
	load.AwaitMore(20)
	testbed.MustAllSucceed(t, load.Stop())

	s.mustKeepCodeFrom("out")
	testbed.Await(t, "the replaced code to be removed", func() bool { return s.cachedCode("b") <= 2 })

	t.Log("a worker restarts while no control plane runs")
	s.control.Terminate()
	s.workers["a"].Restart()
	s.workers["a"].AwaitLine(0, "ready: ")
	testbed.Await(t, "it to serve", func() bool { return codeOf(s.gateway.Do(call{Target: "f", Tag: "a"})) == "one" })
}

func (s *site) mustKeepCodeFrom(forbidden string) {
	release, err := s.control.Client.Release(s.Context(), s.control.Status().Version)
	testbed.Must(s, err)
	manifest := release.Functions["f"].Source[spec.AnyArch]
	fetch := func(certificate, claimed string) error {
		own, err := pki.Load(s.workers[certificate].Certs)
		testbed.Must(s, err)
		request := link.CodeRequest{Worker: claimed, Request: blobs.Request{Manifest: manifest, Blobs: []string{manifest}}}
		return link.FetchCode(s.Context(), []string{s.control.Address}, own, request, io.Discard)
	}
	testbed.Must(s, fetch("a", "a"))
	for _, claimed := range []string{forbidden, "a", ""} {
		if err := fetch(forbidden, claimed); !errors.Is(err, blobs.ErrDenied) {
			s.Errorf("%s asked as %q, and got %v", forbidden, claimed, err)
		}
	}
	if count := s.cachedCode(forbidden); count > 0 {
		s.Errorf("%s has %d folders of code", forbidden, count)
	}
}

func TestAZoneThatWasAwayChecksForItself(t *testing.T) {
	t.Parallel()
	s := newSite(t, testbed.NewCluster(t))
	s.deploy("one")
	s.mustServe("one", "a", "b")
	s.workers["b"].Kill()
	testbed.Await(t, "b to be missed", func() bool { return !s.control.Member("b").Connected })
	result := s.try("crash on b")
	testbed.MustHave(t, result.Must(t)+result.Stderr, `was not checked in the zone "b"`)
	s.mustServe("crash on b", "a")

	s.workers["b"].Restart()
	testbed.Await(t, "the status to say why", func() bool {
		return strings.Contains(fmt.Sprint(s.control.Status().Problems), "f on b: the old revision still serves")
	})
	s.control.AwaitHealthy("b")
	s.mustServe("one", "b")
	s.deploy("two")
	s.mustServe("two", "a", "b")

	t.Log("a function that never worked does not hold a release back")
	never := s.project("two")
	for _, missing := range []string{"./missing", "./still-missing"} {
		never["tappet.yaml"] = fmt.Sprintf("{version: 1, functions: {g: {command: [%s]}}}", missing)
		result = s.control.Tappet("apply", never.Dir(t))
		result.Must(t)
	}
	testbed.MustHave(t, result.Stderr, "the old revision cannot start there either")
}

func TestBadSourcesChangeNothing(t *testing.T) {
	t.Parallel()
	s := newSite(t, testbed.NewCluster(t))
	s.deploy("one")
	foreign := map[bool]string{true: "amd64", false: "arm64"}[runtime.GOARCH == "arm64"]
	with := func(keys string, change func(dir string)) testbed.Result {
		project := s.project("two")
		project["tappet.yaml"] = "{version: 1, functions: {f: {command: [./app], " + keys + "}}}"
		dir := project.Dir(t)
		if change != nil {
			change(filepath.Join(dir, "f"))
		}
		return s.control.Tappet("apply", dir)
	}
	with("source: absent", nil).MustFail(t, 1, "the source absent: there is no such folder")
	with("source: {amd64: f, linux/amd64: f}", nil).MustFail(t, 1, "mean the same workers")
	with("source: [f]", nil).MustFail(t, 1, "one for each architecture")
	with("source: f, build: [make], rebuild_on: [../x]", nil).MustFail(t, 1, "within the source")
	with("source: f, rollout: {check: false, steps: [{percent: 5}]}", nil).MustFail(t, 1, "one revision at a time")
	with("source: f/code", nil).MustFail(t, 1, "it is not a folder")
	with("source: f, build: [sh, -c, 'echo no compiler; exit 3']", nil).MustFail(t, 1, "no compiler")
	with("source: f, build: [./absent]", nil).MustFail(t, 1, "the build did not start")
	with("source: f", func(dir string) { testbed.Must(t, os.Symlink("../tappet.yaml", dir+"/link")) }).
		MustFail(t, 1, `the link "link" leads out of the source`)
	with("source: {"+foreign+": f}", nil).MustFail(t, 1, "its source is built for "+foreign+", and the worker is")
	with("source: {"+foreign+": f}", func(dir string) {
		testbed.Must(t, os.CopyFS(dir, os.DirFS(filepath.Dir(program(t)))))
		testbed.Must(t, os.Rename(dir+"/function", dir+"/app"))
	}).MustFail(t, 1, "it is listed for "+foreign+", but its program is built for")
	with("source: f", func(dir string) {
		files{"sparse": ""}.WriteTo(t, dir)
		testbed.Must(t, os.Truncate(dir+"/sparse", blobs.MaxSize+1))
	}).MustFail(t, 1, "its files take over 4.0 GiB")
	if version := s.control.Status().StoredVersion; version != 1 {
		t.Errorf("version %d is stored", version)
	}
	s.mustServe("one", "a", "b")
}

// noise does not compress.
func noise(seed byte, size int) string {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{seed}).Read(data)
	return string(data)
}

func TestASiteDownloadsOnceAndCodeOutlivesAControlPlane(t *testing.T) {
	t.Parallel()
	const size = 4 << 20
	cluster := testbed.NewCluster(t, "--consul", consultest.Start(t).Address)
	s := &site{T: t, cluster: cluster, script: script, workers: map[string]*testbed.Role{}, caches: map[string]string{}}
	// Whoever downloads from the far control plane crosses the link.
	far := testbed.FreeAddress(t)
	uplink := testbed.NewLink(t, 0, 0).To(far)
	s.control = cluster.Control("far", "--listen", far, "--advertise", uplink.Address)
	near := cluster.Control("near", "--zone", "plant")
	s.gateway = cluster.Gateway("gateway", "")
	for _, label := range []string{"a", "b"} {
		s.addWorker(spec.Profile{Label: label, Zone: "plant"})
	}
	s.control.AwaitHealthy("gateway", "a", "b")
	for _, plane := range []*testbed.ControlRole{s.control, near} {
		testbed.Await(t, "the control planes to meet", func() bool { return len(plane.Status().ControlPlanes) == 2 })
	}
	// A worker learns where to download with its next heartbeat, which an apply hastens.
	s.deploy("zero")
	project := s.project("one")
	project["f/model"] = noise(1, size)
	before := uplink.Returned.Load()
	s.control.Apply(project)
	s.mustServe("one", "a", "b")
	if crossed := uplink.Returned.Load() - before; crossed < size || crossed > size*3/2 {
		t.Errorf("%d bytes crossed the link for %d of code", crossed, size)
	}

	t.Log("the control plane that took the upload dies as soon as the apply returns")
	s.script = strings.Replace(script, "workers: [a]", "workers: [late]", 1)
	s.deploy("two")
	s.control.Kill()
	s.addWorker(spec.Profile{Label: "late", Zone: "elsewhere"})
	near.AwaitHealthy("late", "gateway")
	s.mustServe("two", "a")
}

func TestBackupAndRestore(t *testing.T) {
	t.Parallel()
	s := newSite(t, testbed.NewCluster(t))
	s.deploy("one")
	s.deploy("two")
	s.control.Tappet("drain", "--worker", "b").Must(t)
	file := filepath.Join(t.TempDir(), "backup.zip")
	testbed.MustHave(t, s.control.Tappet("backup", file).Must(t), "version 2, and 1 before it")
	s.control.Tappet("restore", file).MustFail(t, 1, "--replace")

	s.control.Tappet("backup", file).Must(t)
	s.control.Tappet("backup", s.project("kept").Dir(t)+"/tappet.yaml").MustFail(t, 1, "is not a backup")

	whole, err := os.ReadFile(file)
	testbed.Must(t, err)
	cut := filepath.Join(files{"cut.zip": string(whole[:len(whole)/2])}.Dir(t), "cut.zip")
	s.control.Tappet("restore", cut, "--replace").MustFail(t, 1, "is not a whole backup")

	t.Log("into a new system, which has Consul")
	s = newSite(t, testbed.NewCluster(t, "--consul", consultest.Start(t).Address))
	testbed.MustHave(t, s.control.Tappet("restore", file).Must(t), "applied version 3")
	s.mustServe("two", "a")
	if !s.control.Member("b").Draining {
		t.Error("the drain was lost")
	}
	s.control.Tappet("rollback", "1").Must(t)
	s.mustServe("one", "a")
}
