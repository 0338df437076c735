package deploys

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"

	"tappet/internal/protocol/admin"
	"tappet/internal/protocol/wire"
	"tappet/internal/spec"
	"tappet/internal/testbed"
	"tappet/internal/testbed/consultest"
	"tappet/internal/testbed/fakefaas"
)

func wanting(revision, tag string) call {
	return call{Target: "f", Tag: tag, Header: http.Header{wire.WantRevisionHeader: {revision}}}
}

// codeByKey calls once with each of many sticky keys.
func (s *site) codeByKey(tag string) (codes []string) {
	for key := range 60 {
		codes = append(codes, codeOf(s.gateway.MustCall(fmt.Sprint("f?device=", key), tag)))
	}
	return codes
}

func (s *site) rollout() admin.Rollout {
	s.Helper()
	rollouts := s.control.Status().Rollouts
	if len(rollouts) != 1 {
		s.Fatalf("want one rollout, found %+v", rollouts)
	}
	return rollouts[0]
}

// A busy machine makes any call slow now and then.
const onlyErrors = "max_slowdown: 100000%"

func TestStepsThatAnOperatorEnds(t *testing.T) {
	t.Parallel()
	s := newSite(t, testbed.NewCluster(t))
	s.keys = "sticky: {query: device}, rollout: {" + onlyErrors +
		", steps: [{zones: [a], percent: 0}, {zones: [a], percent: 30}, {percent: 70}]}"
	s.deploy("old")
	old := s.mustServe("old", "a", "b")
	load := s.startLoad()

	testbed.MustHave(t, s.deploy("new"), "step 1 of 3: 0% in a", "tappet rollout promote f")
	next := s.rollout().Revision
	for revision, want := range map[string]string{wire.NewRevision: "new", next: "new", old: "old", "": "old"} {
		if reply := s.gateway.Do(wanting(revision, "a")); codeOf(reply) != want {
			t.Errorf("asking for %q: %s", revision, reply)
		}
	}
	testbed.MustHave(
		t,
		s.gateway.MustFailWith(wanting(wire.NewRevision, "b"), wire.NoWorker).Body,
		"it serves revision "+old,
	)
	s.gateway.MustFailWith(wanting("unknown", "a"), wire.NoWorker)

	s.control.Tappet("rollout", "promote", "f").Must(t)
	early := s.codeByKey("a")
	if strings.Contains(fmt.Sprint(s.codeByKey("b")), "new") {
		t.Error("the zone b has the new revision before its step")
	}
	t.Log("an apply of the same revision leaves the rollout where it is")
	s.deploy("new")
	if again := s.codeByKey("a"); s.rollout().Step != 2 || fmt.Sprint(again) != fmt.Sprint(early) {
		t.Errorf("step %d, with %v after %v", s.rollout().Step, again, early)
	}

	s.control.Tappet("rollout", "promote", "f").Must(t)
	late := s.codeByKey("a")
	for key, inB := range s.codeByKey("b") {
		if early[key] == "new" && late[key] != "new" || inB != late[key] {
			t.Errorf("the key %d got %s, then %s in a and %s in b", key, early[key], late[key], inB)
		}
	}
	count := func(codes []string) int { return strings.Count(fmt.Sprint(codes), "new") }
	if count(early) == 0 || count(late) <= count(early) || count(late) == len(late) {
		t.Errorf("of %d keys, %d got the new revision at 30%% and %d at 70%%", len(late), count(early), count(late))
	}

	t.Log("an apply of another revision starts again from the old one")
	s.deploy("newer")
	if r := s.rollout(); r.Step != 1 || r.Previous != old || count(s.codeByKey("a")) > 0 {
		t.Errorf("%+v", r)
	}
	s.control.Tappet("rollout", "abort", "f").Must(t)
	s.control.Tappet("rollout", "status", "f", "--wait").MustFail(t, 1, "aborted in step 1: by an operator")
	s.control.Tappet("rollout", "promote", "f").MustFail(t, 1, "has no rollout under way")

	s.control.Tappet("apply", s.project("newest").Dir(t), "--note", "rollout of the newest code").Must(t)
	s.control.Tappet("rollout", "promote", "f", "--full").Must(t)
	s.mustServe("newest", "a", "b")
	t.Log("a rollback undoes the apply with its steps, at once")
	s.control.Tappet("rollback").Must(t)
	s.mustServe("old", "a", "b")
	testbed.MustAllSucceed(t, load.Stop())

	s.keys += ", idempotent: true"
	s.try("other").MustFail(t, 1, "a rollout with steps cannot also change")
}

func TestRolloutsEndByThemselves(t *testing.T) {
	t.Parallel()
	s := newSite(t, testbed.NewCluster(t, "--consul", consultest.Start(t).Address))
	const steps = "steps: [{zones: [a], percent: 50, hold: 2s}, {zones: [a, b], percent: 50, hold: 1s}]"
	s.keys = "rollout: {" + onlyErrors + ", " + steps + "}"
	s.deploy("old")

	t.Log("a revision that answers 500")
	load := s.startLoad()
	s.deploy("fail")
	s.control.Tappet("rollout", "status", "f", "--wait").MustFail(t, 1, "aborted in step 1")
	load.AwaitMore(50)
	failed := 0
	for _, reply := range load.Stop() {
		if !reply.OK() && (reply.Zone != "a" || codeOf(reply) != "fail") {
			t.Fatal(reply)
		} else if !reply.OK() {
			failed++
		}
	}
	// The worker stops at min_calls. Two more of the callers' may be under way by then.
	if failed < 20 || failed > 22 {
		t.Errorf("%d calls failed", failed)
	}

	t.Log("a revision that is slow")
	load = s.startLoad()
	s.keys = "rollout: {min_calls: 8, steps: [{zones: [a], percent: 10}]}"
	quick := s.gateway.StartLoad(call{Target: "f", Tag: "a"}, call{Target: "f", Tag: "a"})
	s.deploy("slow")
	s.control.Tappet("rollout", "status", "f", "--wait").MustFail(t, 1, "at p90")
	testbed.MustAllSucceed(t, quick.Stop())

	t.Log("a good one, whose control plane is killed in its first step")
	other := s.cluster.Control("other")
	testbed.Await(t, "the control planes to meet", func() bool { return len(s.control.Status().ControlPlanes) == 2 })
	s.keys = "rollout: {" + onlyErrors + ", " + steps + "}"
	s.deploy("good")
	s.control.Kill()
	s.control = other
	testbed.Await(t, "the rollout to finish", func() bool {
		return strings.Contains(other.Tappet("history").Must(t), ": finished")
	})
	other.Tappet("rollout", "status", "f", "--wait").Must(t)
	other.AwaitHealthy("a", "b", "gateway")
	s.mustServe("good", "a", "b")
	testbed.MustAllSucceed(t, load.Stop())
}

func TestPlatformsSplitByNames(t *testing.T) {
	t.Parallel()
	platform := &fakefaas.Platform{Kind: spec.OpenFaaS}
	for _, name := range []string{"f-v1", "f-v2"} {
		platform.Deploy(name,
			http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, name) }))
	}
	server := httptest.NewServer(platform)
	t.Cleanup(server.Close)
	description := fmt.Sprintf("{kind: openfaas, url: %q}", server.URL)
	cluster := testbed.NewCluster(t)
	s := &site{T: t, control: cluster.Control("control"), gateway: cluster.Gateway("gateway", "")}
	cluster.Worker(spec.Profile{Label: "a"}, "--platform", filepath.Join(files{"p.yaml": description}.Dir(t), "p.yaml"))
	s.control.AwaitHealthy("gateway", "a")
	apply := func(name string) {
		s.control.Apply(files{"policy.yaml": script, "tappet.yaml": fmt.Sprintf(`{version: 1,
workers: {a: {platform: %s}, b: {direct: true, platform: %[1]s}},
functions: {f: {names: {openfaas: %s}, rollout: {%s, steps: [{percent: 50}]}}}}`, description, name, onlyErrors)})
	}
	apply("f-v1")
	apply("f-v2")
	testbed.MustHave(t, fmt.Sprint(s.codeByKey("a")), "f-v1", "f-v2")
	if direct := fmt.Sprint(s.codeByKey("b")); strings.Contains(direct, "f-v2") {
		t.Errorf("a direct worker got the new name before the rollout's end: %s", direct)
	}
	s.control.Tappet("rollout", "promote", "f").Must(t)
	s.mustServe("f-v2", "a", "b")
}
