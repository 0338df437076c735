package deploys

import (
	"fmt"
	"strings"
	"testing"

	"tappet/internal/spec"
	"tappet/internal/testbed"
)

// newSmallSite has only the worker a.
func newSmallSite(t *testing.T) *site {
	cluster := testbed.NewCluster(t)
	s := &site{T: t, cluster: cluster, script: script, workers: map[string]*testbed.Role{}, caches: map[string]string{}}
	s.control, s.gateway = cluster.Control("control"), cluster.Gateway("gateway", "")
	s.addWorker(spec.Profile{Label: "a", Zone: "a", Memory: 100 << 20})
	s.control.AwaitHealthy("gateway", "a")
	return s
}

func TestARolloutFailsNoCallOnAWorkerWithLittleRoom(t *testing.T) {
	t.Parallel()
	s := newSmallSite(t)
	const rollout = "rollout: {" + onlyErrors + ", steps: [{percent: 50}]}"
	s.keys = "memory: 80MiB, " + rollout
	s.deploy("old")
	testbed.MustHave(t, s.deploy("new"), "no room for both revisions")
	if codes := fmt.Sprint(s.codeByKey("a")); strings.Contains(codes, "new") {
		t.Error(codes)
	}
	s.control.Tappet("rollout", "promote", "f").Must(t)
	s.mustServe("new", "a")

	t.Log("both revisions would fit, but another function keeps the room")
	beside := func(code string) files {
		s.keys = "memory: 40MiB, " + rollout +
			fmt.Sprintf("}, g: {source: g, command: [%q], memory: 40MiB, min: 1", program(t))
		project := s.project(code)
		project["g/code"] = "other"
		return project
	}
	s.control.Apply(beside("small"))
	s.control.Tappet("rollout", "promote", "f").Must(t)
	s.gateway.MustCall("g", "a")
	s.control.Apply(beside("smaller"))
	s.codeByKey("a")
	busy := call{Target: "f?sleep=50ms", Tag: "a"}
	load := s.gateway.StartLoad(busy, busy, busy, busy)
	load.AwaitMore(100)
	testbed.MustAllSucceed(t, load.Stop())
}

func TestAFunctionThatCannotRunTwiceIsReplacedInTurn(t *testing.T) {
	t.Parallel()
	s := newSmallSite(t)
	s.keys = fmt.Sprintf("max: 1, env: {DEVICE: %q}, rollout: {check: false}", t.TempDir())
	s.deploy("one")
	load := s.gateway.StartLoad(call{Target: "f?sleep=100ms", Tag: "a"}, call{Target: "f?sleep=30ms", Tag: "a"})
	load.AwaitMore(5)
	s.deploy("two")
	s.mustServe("two", "a")
	before := s.gateway.MustCall("f", "a").Body
	s.control.Tappet("restart", "f").Must(t)
	testbed.Await(t, "a new instance", func() bool { return s.gateway.MustCall("f", "a").Body != before })
	load.AwaitMore(5)
	testbed.MustAllSucceed(t, load.Stop())
}

func TestTwoAppliesAtOnceAndARestartAfterThem(t *testing.T) {
	t.Parallel()
	s := newSmallSite(t)
	s.deploy("one")
	s.mustServe("one", "a")
	other := testbed.Start(t, testbed.Command(t, "apply", s.project("late too").Dir(t), "--admin", s.control.AdminAddress))
	s.deploy("late")
	other.AwaitLine(0, "applied version")

	t.Log("the instance of the last check has had no call, and is from before the restart")
	s.deploy("two")
	testbed.MustHave(t, s.control.Tappet("restart", "f").Must(t), "no instance was running on a")
	s.mustServe("two", "a")
	testbed.Await(t, "a second start", func() bool {
		return strings.Count(strings.Join(s.workers["a"].Lines(), "\n"), "started two") == 2
	})
}
