package e2e

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"

	"tappet/internal/protocol/wire"
	"tappet/internal/testbed"
)

type step struct {
	Step, Worker string
	Waited, Took float64
}

func stepsOf(t testing.TB, reply testbed.Reply) (steps []step) {
	t.Helper()
	if err := json.Unmarshal([]byte(reply.Header.Get(wire.StepsHeader)), &steps); err != nil {
		t.Fatal(err, reply)
	}
	return steps
}

const chainsConfig = `
version: 1
tag_from: [body, header]
workers: {edge: {slots: 1}, cloud: {slots: 1}, spare: {}}
functions:
  a: {url: "%[1]s/step/a", tag: edge}
  b: {url: "%[1]s/step/b"}
  c: {url: "%[1]s/step/c", tag: cloud}
  tagged: {url: "%[1]s/tagged"}
  broken: {url: "%[1]s/broken"}
  stuck: {url: "%[1]s/stuck", tag: cloud}
  homeless: {url: "%[1]s", tag: nowhere}
  abc: {chain: [a, b, c]}
  pinned: {chain: [b], tag: cloud}
  nested: {chain: [b, [a, pinned, tagged], b]}
  fan: {chain: [[a, c]]}
  smuggle: {chain: [tagged, b]}
  fails: {chain: [a, broken, c]}
  stranded: {chain: [a, homeless]}
  stillborn: {chain: [homeless, a]}
  slow: {chain: [a, stuck, b], timeout: 300ms}
  patient: {chain: [a, [stuck, b], c]}
  spoiled: {chain: [[stuck, broken]]}
`

var chainsScript = only("edge", "edge") + only("cloud", "cloud") + only("default", "spare") + only("nowhere", "gone")

// upChains gives a function that lists the steps that a call has run.
func upChains(t *testing.T) (*testbed.System, *testbed.Witness, func(testbed.Reply) string) {
	s, w := upWithWitness(t, chainsConfig, chainsScript)
	w.AllowRepeats = true
	var mu sync.Mutex
	ran := map[string]string{}
	w.HandleFunc("/step/{name}/", func(reply http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		mu.Lock()
		ran[r.Header.Get(testbed.IDHeader)] += r.PathValue("name")
		mu.Unlock()
		fmt.Fprintf(reply, "%s@%s(%s)", r.PathValue("name"), r.Header.Get(wire.WorkerHeader), body)
	})
	w.HandleFunc("/tagged/", func(reply http.ResponseWriter, _ *http.Request) { fmt.Fprint(reply, `{"tag":"cloud"}`) })
	w.HandleFunc("/broken/", func(reply http.ResponseWriter, _ *http.Request) {
		http.Error(reply, "out of ink", http.StatusServiceUnavailable)
	})
	w.HandleFunc("/stuck/", func(_ http.ResponseWriter, r *http.Request) {
		_, _ = io.ReadAll(r.Body)
		<-r.Context().Done()
	})
	return s, w, func(reply testbed.Reply) string {
		mu.Lock()
		defer mu.Unlock()
		return ran[reply.ID]
	}
}

func TestChains(t *testing.T) {
	t.Parallel()
	s, _, _ := upChains(t)
	for _, c := range []struct{ target, tag, want string }{
		{"abc", "", "c@cloud(b@spare(a@edge(in)))"},
		{"abc/path?query", "edge", "c@cloud(b@edge(a@edge(in)))"},
		{"pinned", "", "b@cloud(in)"},
		{"nested", "", `b@spare(["a@edge(b@spare(in))","b@cloud(b@spare(in))",{"tag":"cloud"}])`},
		{"fan", "", `["a@edge(in)","c@cloud(in)"]`},
		{"smuggle", "edge", `b@edge({"tag":"cloud"})`},
	} {
		if reply := s.Do(call{Target: c.target, Tag: c.tag, Body: []byte("in")}); !reply.OK() || reply.Body != c.want {
			t.Errorf("%s should give %s: %s", c.target, c.want, reply)
		}
	}
	steps := stepsOf(t, s.Do(call{Target: "abc", Method: "GET"}))
	if len(steps) != 3 || steps[0].Step != "a" || steps[0].Worker != "edge" || steps[2].Worker != "cloud" {
		t.Errorf("%+v", steps)
	}
	s.MustFailWith(call{Target: "pinned", Tag: "edge"}, wire.TagConflict)
	s.MustFailWith(call{Target: "abc", Tag: "nope"}, wire.UnknownTag)
	// A caller cannot pass for a step, or ask for a mere preparation.
	s.MustFailWith(call{Target: "gone", Header: http.Header{wire.StepHeader: {"0"}}}, wire.UnknownFunction)
	if reply := s.Do(call{Target: "b", Header: http.Header{wire.PrepareHeader: {"0"}}}); !reply.OK() {
		t.Error(reply)
	}
}

func TestFailingStepEndsTheChain(t *testing.T) {
	t.Parallel()
	s, w, ran := upChains(t)
	idle := func() bool { running, _ := w.Running("cloud"); return running == 0 }
	for _, c := range []struct {
		target     string
		failure    wire.Failure
		says, runs string
	}{
		{"fails", wire.StepFailed, `out of ink","step":"broken","step_status":503`, "a"},
		{"stranded", wire.StepFailed, `"step":"homeless","step_status":503,"step_error":"no_worker"`, "a"},
		{"stillborn", wire.NoWorker, `"step":"homeless"`, ""},
		{"slow", wire.Timeout, `"step":"stuck"`, "a"},
		{"spoiled", wire.StepFailed, `"step":"broken"`, ""},
	} {
		reply := s.MustFailWith(call{Target: c.target}, c.failure)
		testbed.Await(t, "every step to be stopped", idle)
		if !strings.Contains(reply.Body, c.says) || ran(reply) != c.runs {
			t.Errorf("%s ran %q: %s", c.target, ran(reply), reply)
		}
	}
	ctx, hangUp := context.WithCancel(t.Context())
	done := make(chan testbed.Reply)
	go func() { done <- s.Send(s.Request(ctx, call{Target: "patient"})) }()
	testbed.Await(t, "the step to run", func() bool { return !idle() })
	hangUp()
	testbed.Await(t, "the step to see the caller go", idle)
	if strings.Contains(ran(<-done), "c") {
		t.Error("a step ran after the caller had gone")
	}
}

func TestChainsCannotDeadlockAFullCluster(t *testing.T) {
	t.Parallel()
	s, _, ran := upChains(t)
	replies := s.Burst(100, call{Target: "abc", Tag: "edge"})
	testbed.MustAllSucceed(t, replies)
	if slices.ContainsFunc(replies, func(r testbed.Reply) bool { return ran(r) != "abc" }) {
		t.Error("a step was skipped or repeated")
	}
	if !slices.ContainsFunc(replies, func(r testbed.Reply) bool { return stepsOf(t, r)[0].Waited > 0 }) {
		t.Error("a hundred chains met one slot, and none says that it waited")
	}
}

func TestChainsOutliveReloads(t *testing.T) {
	t.Parallel()
	w := testbed.NewWitness(t)
	w.AllowRepeats = true
	state := func(round int) files {
		worker := []string{"a", "b"}[round%2]
		return files{"policy.yaml": only("default", worker) + only("t", worker), "tappet.yaml": fmt.Sprintf(`
version: 1
workers: {a: {}, b: {}}
functions:
  first: {url: %[1]q}
  second-%[2]d: {url: %[1]q}
  third: {url: %[1]q, tag: %[3]s}
  all: {chain: [first, second-%[2]d, third]}
`, w.URL, round, []string{"t", "default"}[round%2])}
	}
	s := testbed.Up(t, state(0).Dir(t))
	load := s.StartLoad(call{Target: "all?sleep=1ms"}, call{Target: "all?sleep=20ms"}, call{Target: "all?sleep=300ms"})
	for round := range 40 {
		s.Save(state(round + 1))
		load.AwaitMore(4)
	}
	replies := load.Stop()
	testbed.MustAllSucceed(t, replies)
	if i := slices.IndexFunc(replies, func(r testbed.Reply) bool { return len(w.Runs(r.ID)) != 3 }); i >= 0 {
		t.Errorf("ran on %v: %s", w.Runs(replies[i].ID), replies[i])
	}
}

func schedulingProject(t *testing.T, scheduling, workers string) files {
	return files{"tappet.yaml": fmt.Sprintf(`
version: 1
scheduling: {%s}
workers: %s
functions:
  quick: &f {command: [%q], concurrency: 1, memory: 1MiB}
  other: *f
  third: *f
  heavy: {<<: *f, env: {SETUP: 1500ms}}
  asks: {<<: *f, placement: warm}
  plain: *f
  both: {chain: [quick, heavy]}
  one: {chain: [other]}
`, scheduling, workers, testbed.Build(t, "e2e/testdata/function"))}
}

func TestWarmPlacementOnlyWhereTheOrderIsThePlatforms(t *testing.T) {
	t.Parallel()
	project := schedulingProject(t, "", "{a: {}, b: {}, c: {}, d: {}}")
	project["policy.yaml"] = only("a", "a") + only("b", "b") + only("c", "c") + only("d", "d") +
		"- ordered: [{workers: [a, b, c, d], strategy: best_first}]\n"
	s := testbed.Up(t, project.Dir(t))
	for function, prefersWarm := range map[string]bool{"one": true, "asks": true, "plain": false} {
		// Learn its home, start afresh, and make it warm on another worker.
		home := s.MustCall(function, "").Worker
		project["tappet.yaml"] = strings.Replace(project["tappet.yaml"], "memory: 1", "memory: 11", 1)
		s.Save(project)
		warm := map[bool]string{false: "d", true: "c"}[home == "d"]
		s.MustRunOn(function, warm, warm)
		s.MustRunOn(function, "", map[bool]string{true: warm, false: home}[prefersWarm])
		s.MustRunOn(function, "ordered", "a")
	}
}

func TestWaitingForABusyInstance(t *testing.T) {
	for wait, instances := range map[string]int{"true": 1, "false": 3} {
		s := testbed.Up(t, schedulingProject(t, "wait: "+wait, "{a: {}}").Dir(t))
		s.MustCall("heavy?sleep=50ms", "")
		testbed.MustAllSucceed(t, s.Burst(3, call{Target: "heavy?sleep=200ms"}))
		if reserved := int(s.Metric("tappet_memory_reserved_bytes")) >> 20; reserved != instances {
			t.Errorf("with wait: %s there are %d instances, want %d", wait, reserved, instances)
		}
	}
}

func TestPreparingTheNextStep(t *testing.T) {
	for prepare, early := range map[string]bool{"none": false, "start": true, "stbr": true} {
		s := testbed.Up(t, schedulingProject(t, "prepare: "+prepare, "{a: {}}").Dir(t))
		ctx, hangUp := context.WithCancel(t.Context())
		go s.Send(s.Request(ctx, call{Target: "both?sleep=1h"}))
		testbed.Await(t, "the instances", func() bool {
			return s.Metric("tappet_instances", `"quick"`) == 1 && (s.Metric("tappet_memory_reserved_bytes") == 2<<20) == early
		})
		hangUp()
		if s.Metric("tappet_calls_total", `"heavy"`) > 0 {
			t.Errorf("%s called the next step", prepare)
		}
	}
}

func TestRemoval(t *testing.T) {
	// The worker holds four: heavy, which is the oldest and the dearest to start, then quick, then two of other.
	for removal, victims := range map[string][]string{
		"lru": {"heavy"}, "min_time": {"quick", "other"}, "min_family": {"other"},
	} {
		s := testbed.Up(t, schedulingProject(t, "wait: false, removal: "+removal, "{a: {memory: 4MiB}}").Dir(t))
		s.MustCall("heavy", "")
		s.MustCall("quick", "")
		s.Burst(2, call{Target: "other?sleep=1s"})
		s.MustCall("third", "")
		for function, had := range map[string]float64{"heavy": 1, "quick": 1, "other": 2} {
			if s.Metric("tappet_instances", `"`+function+`"`) < had && !slices.Contains(victims, function) ||
				s.Metric("tappet_instances") != 4 {
				t.Errorf("%s removed %s", removal, function)
			}
		}
	}
}
