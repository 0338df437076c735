package e2e

import (
	"fmt"
	"net/http"
	"testing"

	"tappet/internal/protocol/wire"
	"tappet/internal/testbed"
)

func runningOn(w *testbed.Witness, workers ...string) (total int) {
	for _, worker := range workers {
		running, _ := w.Running(worker)
		total += running
	}
	return total
}

// holdAt makes a call that holds its slot, and returns once it runs on one of the workers.
func holdAt(t *testing.T, s *testbed.System, w *testbed.Witness, c call, workers ...string) <-chan testbed.Reply {
	t.Helper()
	before, done := runningOn(w, workers...), make(chan testbed.Reply, 1)
	go func() { done <- s.Do(c) }()
	testbed.Await(t, "a call to be held", func() bool {
		if len(done) > 0 {
			t.Fatalf("the call that should hold a slot ended: %s", <-done)
		}
		return runningOn(w, workers...) > before
	})
	return done
}

const leastLoadedScript = `
- default: [{workers: [{set: , strategy: least_loaded}]}]
- list: [{workers: [a, b, c, slow], strategy: least_loaded}]
  followup: fail
- only-a: [{workers: [a]}]
  followup: fail
`

// stuckOn makes the witness's path /stuck hold its calls on one worker, and answer at once on the others.
// The channel gets a value for each call that is held.
func stuckOn(t *testing.T, w *testbed.Witness, worker string) <-chan struct{} {
	stuck := make(chan struct{})
	w.HandleFunc("/stuck", func(_ http.ResponseWriter, r *http.Request) {
		if r.Header.Get(wire.WorkerHeader) == worker {
			stuck <- struct{}{}
			<-t.Context().Done()
		}
	})
	return stuck
}

// countStuck makes each call once the one before has ended or is stuck.
func countStuck(t *testing.T, s *testbed.System, stuck <-chan struct{}, tag string, calls int) (n int) {
	for range calls {
		done := make(chan testbed.Reply, 1)
		go func() { done <- s.Do(call{Target: "f/stuck", Tag: tag}) }()
		select {
		case <-stuck:
			n++
		case reply := <-done:
			if !reply.OK() {
				t.Fatal(reply)
			}
		}
	}
	return n
}

func TestLeastLoadedLeavesASlowWorkerAlone(t *testing.T) {
	t.Parallel()
	const invokers = "  a: {slots: 1}\n  b: {}\n  c: {}\n  slow: {slots: 200}\n"
	for name, config := range map[string]func(*testing.T, *testbed.Witness) string{
		"invokers":    func(*testing.T, *testbed.Witness) string { return invokers },
		"controllers": func(*testing.T, *testbed.Witness) string { return invokers + "controllers: {c1: {}, c2: {}}\n" },
		"direct":      func(t *testing.T, w *testbed.Witness) string { return directWorkers(t, w, "a", "b", "c", "slow") },
	} {
		for _, tag := range []string{"default", "list"} {
			t.Run(name+" "+tag, func(t *testing.T) {
				w := testbed.NewWitness(t)
				stuck := stuckOn(t, w, "slow")
				head := fmt.Sprintf("version: 1\nfunctions: {f: {url: %q, platform: true}}\nworkers:\n", w.URL)
				s := testbed.Up(t, files{"tappet.yaml": head + config(t, w), "policy.yaml": leastLoadedScript}.Dir(t))
				// The worker "a" is now full where it has an invoker, and looks idle to the tag that is tested.
				w.Hold(s.Gateway, "f", "only-a")
				// At random it would get 50 or more. Each proxy sends it one, and then about one in 256 at most.
				if n := countStuck(t, s, stuck, tag, 200); n == 0 || n > 10 {
					t.Errorf("the slow worker got %d of 200 calls", n)
				}
				w.Release()
			})
		}
	}
}

func TestLeastLoadedFollowsWeights(t *testing.T) {
	t.Parallel()
	s, w := upWithWitness(t, `
version: 1
workers: {a: {weight: 1}, b: {weight: 3}, c: {weight: 6}, slow: {weight: 10, slots: 200}}
functions: {f: {url: %[1]s}}
`, leastLoadedScript)
	counts := map[string]int{}
	for range 400 {
		counts[s.MustCall("f", "").Worker]++
	}
	for worker, want := range map[string]int{"a": 20, "b": 60, "c": 120, "slow": 200} {
		if got := counts[worker]; got < want*7/10 || got > want*13/10 {
			t.Errorf("idle workers got %v, want about %d on %s", counts, want, worker)
		}
	}
	// By weight alone it would get 200. With k calls stuck its share is 1/(k+2), which comes to about 27.
	if n := countStuck(t, s, stuckOn(t, w, "slow"), "", 400); n > 45 {
		t.Errorf("the slow worker got %d of 400 calls", n)
	}
}

// The last worker with room is the most loaded by far, so Envoy's balancer alone would never draw it.
// A call that missed it would run in the next block.
func TestLeastLoadedReachesTheBusiestWorker(t *testing.T) {
	t.Parallel()
	const small, bigSlots = 7, 40
	for name, extra := range map[string]struct{ top, weight string }{
		"equal weights":        {"wait: 0s", "1"},
		"unequal weights":      {"wait: 0s", "100"},
		"through a controller": {"wait: 0s\ncontrollers: {c: {}}", "1"},
		"with a waiting room":  {"wait: 1m", "1"},
	} {
		t.Run(name, func(t *testing.T) {
			config := "version: 1\nfunctions: {f: {url: %[1]s}}\n" + extra.top
			config += fmt.Sprintf("\nworkers:\n  spare: {slots: 1}\n  big: {slots: %d, sets: [s]}\n", bigSlots)
			for i := range small {
				config += fmt.Sprintf("  w%d: {slots: 1, weight: %s, sets: [s]}\n", i, extra.weight)
			}
			s, w := upWithWitness(t, config, "- default: [{workers: [{set: s, strategy: least_loaded}]}, {workers: [spare]}]")
			var held []<-chan testbed.Reply
			for range small + bigSlots {
				held = append(held, w.Hold(s.Gateway, "f", ""))
			}
			if runningOn(w, "spare") > 0 {
				t.Fatal("a call spilled while its block had room")
			}
			held = append(held, w.Hold(s.Gateway, "f", ""))
			if extra.top == "wait: 1m" {
				waiter := make(chan testbed.Reply, 1)
				go func() { waiter <- s.Do(call{Target: "f"}) }()
				testbed.Await(t, "a call to wait", func() bool { return s.Metric("tappet_room_tickets_total") > 0 })
				held = append(held, waiter)
			} else {
				s.MustFailWith(call{Target: "f"}, wire.NoWorker)
			}
			w.Release()
			for _, done := range held {
				if reply := <-done; !reply.OK() {
					t.Error(reply)
				}
			}
		})
	}
}
