package e2e

import (
	"context"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"tappet/internal/protocol/wire"
	"tappet/internal/spec"
	"tappet/internal/testbed"
	"tappet/internal/testbed/fakefaas"
)

const stickyKeys = 200

func withDevice(target, tag string, key int) call {
	return call{Target: target, Tag: tag, Header: http.Header{"X-Device": {fmt.Sprint("device-", key)}}}
}

// homes has the worker of each key.
type homes []string

func findHomes(t *testing.T, g *testbed.Gateway, callWith func(key int) call) (h homes) {
	t.Helper()
	for key := range stickyKeys {
		reply := g.Do(callWith(key))
		if !reply.OK() {
			t.Fatal(reply)
		}
		h = append(h, reply.Worker)
	}
	return h
}

func deviceHomes(t *testing.T, g *testbed.Gateway, target, tag string) homes {
	t.Helper()
	return findHomes(t, g, func(key int) call { return withDevice(target, tag, key) })
}

// mustUse fails the test unless each of the workers, and no other, has at least a third of an equal share.
func (h homes) mustUse(t *testing.T, what string, workers ...string) {
	t.Helper()
	counts := map[string]int{}
	for _, worker := range h {
		counts[worker]++
	}
	neglected := slices.ContainsFunc(workers, func(w string) bool { return 3*len(workers)*counts[w] < len(h) })
	if neglected || len(counts) != len(workers) {
		t.Errorf("%s: the keys are spread as %v, want them over %v", what, counts, workers)
	}
}

func (h homes) mustEqual(t *testing.T, what string, other homes) {
	t.Helper()
	if moved := h.strays(other, ""); moved > 0 {
		t.Errorf("%s: %d of %d keys went to another worker", what, moved, len(h))
	}
}

// strays counts the keys that have moved, other than to or from the worker.
func (h homes) strays(after homes, worker string) (n int) {
	for key := range h {
		if h[key] != after[key] && h[key] != worker && after[key] != worker {
			n++
		}
	}
	return n
}

// The worker "a" joins later. It sorts first, is alone in its set "late", and doubles the set "left".
const stickyScript = `
- workers: [{workers: [set: ]}]
- list: [{workers: [a, b, c, d]}]
- sets: [{workers: [set: left, set: right], strategy: platform}]
- late-set: [{workers: [set: late, b, set: right], strategy: platform}]
- blocks: [{workers: [a]}, {workers: [b]}, {workers: [set: right]}]
  strategy: platform
- picked:
    - workers: [set: left, set: right]
      strategy: platform
    - workers: [b, c]
      strategy: min_latency
`

func TestStickyKeysKeepTheirWorkers(t *testing.T) {
	t.Parallel()
	testbed.WithoutRaceDetector(t)
	for _, controllers := range [][]string{nil, {"c1", "c2"}} {
		t.Run(fmt.Sprint(len(controllers), " controllers"), func(t *testing.T) {
			w, cluster := testbed.NewWitness(t), testbed.NewCluster(t)
			control := cluster.Control("control")
			one, two := cluster.Gateway("one", ""), cluster.Gateway("two", "")
			for _, label := range controllers {
				cluster.Controller(label, "")
			}
			for label, set := range map[string]string{"b": "left", "c": "right", "d": "right"} {
				cluster.Worker(spec.Profile{Label: label, Sets: []string{set}})
			}
			members := append([]string{"one", "two", "b", "c", "d"}, controllers...)
			control.AwaitHealthy(members...)
			config := fmt.Sprintf("version: 1\nfunctions: {f: {url: %q, sticky: {header: X-Device}}}", w.URL)
			control.Apply(files{"tappet.yaml": config, "policy.yaml": stickyScript})

			before := map[string]homes{}
			for _, tag := range []string{"workers", "list", "sets", "late-set", "blocks", "picked"} {
				before[tag] = deviceHomes(t, one.Gateway, "f", tag)
				before[tag].mustUse(t, tag, "b", "c", "d")
				before[tag].mustEqual(t, tag+" at the other gateway", deviceHomes(t, two.Gateway, "f/other?path", tag))
			}
			if len(controllers) > 0 {
				carriers := map[string]bool{}
				for key := range 30 {
					first, again := one.Do(withDevice("f", "workers", key)), two.Do(withDevice("f", "workers", key))
					carriers[first.Controller] = true
					if first.Controller != again.Controller {
						t.Errorf("one key went through two controllers: %s, %s", first, again)
					}
				}
				if got := slices.Sorted(maps.Keys(carriers)); !slices.Equal(got, controllers) {
					t.Errorf("the keys went through %q", got)
				}
			}

			cluster.Worker(spec.Profile{Label: "a", Sets: []string{"left", "late"}})
			control.AwaitHealthy(append(members, "a")...)
			for tag, old := range before {
				after := deviceHomes(t, one.Gateway, "f", tag)
				after.mustUse(t, tag+" after the join", "a", "b", "c", "d")
				moved, strays := old.strays(after, ""), old.strays(after, "a")
				t.Logf("%s: %d of %d keys moved, %d of them between the others", tag, moved, stickyKeys, strays)
				if moved > stickyKeys*45/100 || strays > stickyKeys*3/100 {
					t.Errorf("%s: too many keys moved", tag)
				}
			}
		})
	}
}

func TestStickyKeysComeFromHeadersQueriesAndCookies(t *testing.T) {
	t.Parallel()
	testbed.WithoutRaceDetector(t)
	s, w := upWithWitness(t, `
version: 1
controllers: {c: {}}
workers: {a: {}, b: {}, c1: {}}
functions:
  header: {url: %[1]s, sticky: {header: x-device}}
  query: {url: %[1]s, sticky: {query: device}}
  cookie: {url: %[1]s, sticky: {cookie: device}}
  plain: {url: %[1]s}
  chain: {chain: [plain, header]}
  by-query: {chain: [plain, query]}
`, "")
	// The steps of a chain carry one call's number.
	w.AllowRepeats = true
	want := deviceHomes(t, s.Gateway, "header", "")
	want.mustUse(t, "a header", "a", "b", "c1")
	inQuery := func(function string) func(int) call {
		return func(key int) call { return call{Target: fmt.Sprintf("%s?n=1&device=device-%d", function, key)} }
	}
	want.mustEqual(t, "a query", findHomes(t, s.Gateway, inQuery("query")))
	want.mustEqual(t, "a cookie", findHomes(t, s.Gateway, func(key int) call {
		return call{Target: "cookie", Header: http.Header{"Cookie": {fmt.Sprint("n=1; device=device-", key)}}}
	}))
	want.mustEqual(t, "a step with a header", deviceHomes(t, s.Gateway, "chain", ""))
	want.mustEqual(t, "a step with a query", findHomes(t, s.Gateway, inQuery("by-query")))

	for _, function := range []string{"query", "cookie", "plain"} {
		if got := slices.Compact(deviceHomes(t, s.Gateway, function, "")); len(got) != 1 {
			t.Errorf("%s should go by its name when a call has no key for it, and ran on %v", function, got)
		}
	}
	if cookie := s.MustCall("cookie", "").Header.Get("Set-Cookie"); cookie != "" {
		t.Errorf("the gateway set the cookie %q", cookie)
	}
}

func awaitIdle(t *testing.T, s *testbed.System) {
	t.Helper()
	testbed.Await(t, "every slot to be free", func() bool { return s.Metric("tappet_running_calls") == 0 })
}

func TestAStickyCallSpillsAndReturns(t *testing.T) {
	t.Parallel()
	s, w := upWithWitness(t, `
version: 1
wait: 0s
workers: {a: {slots: 1, weight: 100}, b: {slots: 1}, c: {slots: 1}, d: {slots: 1, weight: 7}}
functions: {f: {url: %[1]s, sticky: {query: device}}}
`, "")
	for key := range 20 {
		target := fmt.Sprint("f?device=", key)
		home := s.MustCall(target, "").Worker
		awaitIdle(t, s)
		var held []<-chan testbed.Reply
		for range 4 {
			held = append(held, holdAt(t, s, w, call{Target: target + "&hold"}, "a", "b", "c", "d"))
		}
		s.MustFailWith(call{Target: target}, wire.NoWorker)
		w.Release()
		for i, done := range held {
			if reply := <-done; !reply.OK() || (reply.Worker == home) != (i == 0) {
				t.Errorf("call %d of a key whose home is %s: %s", i+1, home, reply)
			}
		}
		awaitIdle(t, s)
		s.MustRunOn(target, "", home)
		awaitIdle(t, s)
	}
}

func TestAStickyCallWaitsForAnyPermittedWorker(t *testing.T) {
	t.Parallel()
	s, w := upWithWitness(t, `
version: 1
wait: 1m
workers: {a: {slots: 1, sets: [pair]}, b: {slots: 1, sets: [pair]}, c: {slots: 1}}
functions: {f: {url: %[1]s, sticky: {header: x-device}}}
`, "- default: [{workers: [set: empty, set: pair, c], strategy: platform}]")
	w.Hold(s.Gateway, "f", "")
	w.Hold(s.Gateway, "f", "")
	// The third call holds the last slot until it hangs up.
	ctx, hangUp := context.WithCancel(t.Context())
	defer hangUp()
	go s.Send(s.Request(ctx, call{Target: "f?hold"}))
	testbed.Await(t, "every slot to be taken", func() bool { return runningOn(w, "a", "b", "c") == 3 })
	const keys = 10
	replies := make(chan testbed.Reply, keys)
	for key := range keys {
		go func() { replies <- s.Do(withDevice("f", "", key)) }()
	}
	testbed.Await(t, "the calls to wait", func() bool { return s.Metric("tappet_waiting_calls") == keys })
	hangUp()
	for range keys {
		if reply := <-replies; !reply.OK() {
			t.Error(reply)
		}
	}
	w.Release()
}

func TestADeathMovesFewOtherKeys(t *testing.T) {
	t.Parallel()
	testbed.WithoutRaceDetector(t)
	w, cluster := testbed.NewWitness(t), testbed.NewCluster(t)
	control, gateway := cluster.Control("control"), cluster.Gateway("gateway", "")
	victim := cluster.Worker(spec.Profile{Label: "a"})
	for _, label := range []string{"b", "c", "d"} {
		cluster.Worker(spec.Profile{Label: label})
	}
	control.AwaitHealthy("gateway", "a", "b", "c", "d")
	config := fmt.Sprintf("version: 1\nfunctions: {f: {url: %q, sticky: {header: x-device}}}", w.URL)
	control.Apply(files{"tappet.yaml": config})
	before := deviceHomes(t, gateway.Gateway, "f", "")
	victim.KillAndAwaitClosed()
	after := deviceHomes(t, gateway.Gateway, "f", "")
	after.mustUse(t, "after the death", "b", "c", "d")
	if strays := before.strays(after, "a"); strays > stickyKeys*3/100 {
		t.Errorf("%d of %d keys moved between the living workers", strays, stickyKeys)
	}
}

// directWorkers returns the lines of tappet.yaml for platforms that run the witness as f.
func directWorkers(t *testing.T, w *testbed.Witness, labels ...string) string {
	var lines strings.Builder
	for _, label := range labels {
		platform := &fakefaas.Platform{Kind: spec.OpenFaaS}
		deploy(platform, w, "f")
		server := httptest.NewServer(platform)
		t.Cleanup(func() {
			w.Release()
			server.Close()
		})
		fmt.Fprintf(&lines, "  %s: {direct: true, platform: {kind: openfaas, url: %q}}\n", label, server.URL)
	}
	return lines.String()
}

func TestStickyKeysAmongDirectWorkers(t *testing.T) {
	t.Parallel()
	testbed.WithoutRaceDetector(t)
	w := testbed.NewWitness(t)
	config := "version: 1\nfunctions: {'*': {sticky: {header: x-device}}}\nworkers:\n" + directWorkers(t, w, "a", "b", "c")
	s := testbed.Up(t, files{"tappet.yaml": config}.Dir(t))
	first := deviceHomes(t, s.Gateway, "f", "")
	first.mustUse(t, "direct workers", "a", "b", "c")
	first.mustEqual(t, "a second call", deviceHomes(t, s.Gateway, "f", ""))
}
