package pool

import (
	"context"
	"errors"
	"math/rand/v2"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"tappet/internal/protocol/wire"
	"tappet/internal/spec"
)

func TestBurstStartsNoMoreThanItCanUse(t *testing.T) {
	for name, test := range map[string]struct {
		concurrency, calls int
		each               time.Duration
		want               int
	}{
		"any number at once":          {0, 1000, time.Minute, 1},
		"three at once":               {3, 7, time.Minute, 3},
		"slow calls":                  {1, 10, time.Minute, 10},
		"served by the first batches": {1, 1000, time.Millisecond, 8},
	} {
		t.Run(name, func(t *testing.T) {
			inWorld(t, functions{"f": {Process: spec.Process{Concurrency: test.concurrency}}}, func(w *world) {
				var callers sync.WaitGroup
				for range test.calls {
					callers.Go(func() {
						defer w.hold("f").Release(Succeeded)
						time.Sleep(test.each)
					})
				}
				callers.Wait()
				time.Sleep(time.Minute)
				w.mustHave("f", test.want)
			})
		})
	}
}

func TestWaitingCallTakesWhicheverIsFreeFirst(t *testing.T) {
	inWorld(t, functions{"f": {Process: spec.Process{Concurrency: 1}}}, func(w *world) {
		first := w.hold("f")
		time.AfterFunc(startTime/10, func() { first.Release(Succeeded) })
		began := time.Now()
		if w.call("f") != on(first) || time.Since(began) != startTime/10 {
			w.t.Errorf("the call waited %s", time.Since(began))
		}
	})
}

func TestLimits(t *testing.T) {
	for want, function := range map[wire.Reason]spec.Function{
		wire.NoInstance: {
			Process: spec.Process{Concurrency: 1},
			Sizing:  spec.Sizing{Max: 2},
		},
		wire.NoMemory: {Process: spec.Process{Concurrency: 1, Memory: 50}},
		wire.NoCPU:    {Process: spec.Process{Container: spec.Container{Contract: spec.ContractLambda}, CPU: 1}},
	} {
		inWorld(t, functions{"f": function, "huge": {Process: spec.Process{Memory: 101}}}, func(w *world) {
			first, second := w.hold("f"), w.hold("f")
			w.mustRefuse("f", want)
			first.Release(Succeeded)
			w.call("f")
			second.Release(Succeeded)
			w.mustRefuse("huge", wire.StartFailed)
			w.mustRefuse("unknown", wire.NoFunction)
		})
	}
}

func TestIdleInstancesExpireDownToTheMinimum(t *testing.T) {
	inWorld(t, functions{"f": {
		Process: spec.Process{Concurrency: 1},
		Sizing:  spec.Sizing{Min: 1},
	}}, func(w *world) {
		time.Sleep(2 * startTime)
		w.mustHave("f", 1)
		for _, lease := range []*Lease{w.hold("f"), w.hold("f"), w.hold("f")} {
			lease.Release(Succeeded)
		}
		time.Sleep(time.Hour - time.Second)
		w.mustHave("f", 3)
		time.Sleep(2 * time.Second)
		w.mustHave("f", 1)
	})
}

func TestEvictionTakesTheLongestIdleAndSparesTheMinimum(t *testing.T) {
	inWorld(t, functions{
		"kept": {
			Process: spec.Process{Memory: 30},
			Sizing:  spec.Sizing{Min: 1},
		}, "old": {Process: spec.Process{Memory: 30}}, "recent": {Process: spec.Process{Memory: 30}}, "new": {Process: spec.Process{Memory: 30}}, "large": {Process: spec.Process{Memory: 80}},
	}, func(w *world) {
		for _, name := range []string{"old", "recent", "new"} {
			w.call(name)
		}
		// Evicting everything that may go would not be enough, so nothing goes.
		w.mustRefuse("large", wire.NoMemory)
		for name, want := range map[string]int{"kept": 1, "old": 0, "recent": 1, "new": 1} {
			w.mustHave(name, want)
		}
	})
}

func TestFailedStartBacksOff(t *testing.T) {
	inWorld(t, functions{"f": {Process: spec.Process{Memory: 10}}}, func(w *world) {
		w.setFailure(errors.New("no such image"))
		for i, pause := range []time.Duration{500 * time.Millisecond, time.Second, 2 * time.Second} {
			w.mustRefuse("f", wire.StartFailed)
			// The jitter is a third either way.
			time.Sleep(pause*2/3 - time.Millisecond)
			w.mustRefuse("f", wire.StartFailed)
			if w.attempts != i+1 || w.Problem("f") != "no such image" {
				w.t.Fatalf("%d attempts in round %d, and the problem is %q", w.attempts, i, w.Problem("f"))
			}
			time.Sleep(pause*2/3 + 2*time.Millisecond)
		}
		w.setFailure(nil)
		w.call("f")
		if len(w.Status().Problems) > 0 {
			w.t.Error(w.Status().Problems)
		}
	})
}

func TestNewVersion(t *testing.T) {
	inWorld(t, functions{"f": {
		Runtime: spec.Runtime{Image: "1"},
		Sizing:  spec.Sizing{Min: 1},
	}}, func(w *world) {
		running := w.hold("f")
		w.deploy(functions{"f": {
			Runtime: spec.Runtime{Image: "1"},
			Sizing:  spec.Sizing{Max: 5},
			Routing: spec.Routing{Tag: "other"},
		}})
		if w.call("f") != on(running) {
			w.t.Error("a change that no instance can see replaced it")
		}
		w.deploy(functions{"f": {Runtime: spec.Runtime{Image: "2"}}})
		if got := w.call("f").definition.Image; got != "2" {
			w.t.Errorf("a new call ran version %s", got)
		}
		time.Sleep(time.Second)
		w.mustHave("f", 2)
		running.Release(Succeeded)
		time.Sleep(time.Second)
		w.mustHave("f", 1)

		w.deploy(functions{})
		w.call("f")
		time.Sleep(removedGrace + time.Second)
		w.mustRefuse("f", wire.NoFunction)
		w.mustHave("f", 0)
	})
}

func TestDeadInstanceIsReplaced(t *testing.T) {
	inWorld(t, functions{"f": {Process: spec.Process{Memory: 100}}}, func(w *world) {
		lease := w.hold("f")
		close(on(lease).done)
		if why := lease.Ended(); why != "crashed" {
			w.t.Errorf("it ended with %q", why)
		}
		lease.Release(Failed)
		w.mustHave("f", 0)
		unnoticed := w.call("f")
		unnoticed.deaf.Store(true)
		if w.call("f") == unnoticed {
			w.t.Error("an instance that takes no connections was kept")
		}
	})
}

func TestDeadInstanceKeepsItsRoomUntilItsLastCall(t *testing.T) {
	inWorld(t, functions{"f": {Process: spec.Process{Memory: 100}}}, func(w *world) {
		w.call("f").deaf.Store(true)
		var first, second Lease
		w.Reserve("f", Ask{}, &first)
		w.Reserve("f", Ask{}, &second)
		if _, reason, _ := first.Connect(w.t.Context(), false); reason != wire.NoMemory {
			w.t.Errorf("the first call got %q", reason)
		}
		first.Release(Unknown)
		if _, reason, _ := second.Connect(w.t.Context(), false); reason != "" {
			w.t.Errorf("the second call got %q", reason)
		}
		second.Release(Succeeded)
	})
}

func TestInstanceThatMayStillBeBusyIsRetired(t *testing.T) {
	for name, test := range map[string]struct {
		concurrency int
		lasts       time.Duration
		outcome     Outcome
		left        int
	}{
		"hung up": {1, 0, Unknown, 0}, "timed out": {1, time.Minute, Failed, 0}, "answered 500": {1, time.Second, Failed, 1}, "shared": {2, 0, Unknown, 1},
	} {
		t.Run(name, func(t *testing.T) {
			inWorld(t, functions{"f": {Process: spec.Process{Concurrency: test.concurrency}}}, func(w *world) {
				lease := w.hold("f")
				time.Sleep(test.lasts)
				lease.Release(test.outcome)
				w.mustHave("f", test.left)
			})
		})
	}
}

func TestEjection(t *testing.T) {
	inWorld(t, functions{"f": {Limits: spec.Limits{EjectAfter: 2}}}, func(w *world) {
		for _, outcome := range []Outcome{Failed, Succeeded, Failed, Failed} {
			w.hold("f").Release(outcome)
		}
		w.mustRefuse("f", wire.Ejected)
		if !strings.Contains(w.Problem("f"), "2 failures") {
			w.t.Error(w.Problem("f"))
		}
		time.Sleep(time.Minute)
		w.call("f")
	})
}

// Whatever happens, no instance has more calls than it takes, no limit is passed, and every call ends.
func TestRandomHistories(t *testing.T) {
	for seed := range uint64(100) {
		random := rand.New(rand.NewPCG(seed, 1))
		catalog := func() functions {
			all := functions{}
			for _, name := range []string{"a", "b", "c"} {
				all[name] = spec.Function{
					Process: spec.Process{Concurrency: 1 + random.IntN(2), Memory: 20},
					Sizing:  spec.Sizing{Min: random.IntN(2), Max: 3},
				}
			}
			return all
		}
		inWorld(t, catalog(), func(w *world) {
			var callers sync.WaitGroup
			busy, ran := map[*fake]int{}, 0
			count := func(lease *Lease, by int) {
				w.mu.Lock()
				defer w.mu.Unlock()
				ran++
				busy[on(lease)] += by
				if busy[on(lease)] > lease.Definition.Concurrency {
					w.t.Errorf("seed %d: an instance has %d calls", seed, busy[on(lease)])
				}
			}
			for range 200 {
				name := string(rune('a' + random.IntN(3)))
				lasts := time.Duration(random.IntN(900)) * time.Millisecond
				maxWait := time.Duration(random.IntN(4)) * startTime
				switch random.IntN(30) {
				case 0:
					w.deploy(catalog())
				case 1:
					w.setFailure(errors.New("failed"))
				case 2, 3, 4:
					w.setFailure(nil)
				}
				callers.Go(func() {
					ctx, cancel := context.WithTimeout(w.t.Context(), maxWait)
					defer cancel()
					if lease, reason := w.try(ctx, name); reason == "" {
						count(lease, 1)
						time.Sleep(lasts)
						count(lease, -1)
						lease.Release(Outcome(lasts / time.Millisecond % 3))
					}
				})
				time.Sleep(time.Duration(random.IntN(200)) * time.Millisecond)
				synctest.Wait()
				status := w.Status()
				if status.Used.Memory > room.Memory ||
					status.Used.Memory < 20*int64(status.Instances["a"]+status.Instances["b"]+status.Instances["c"]) {
					w.t.Fatalf("seed %d: %+v", seed, status)
				}
			}
			callers.Wait()
			if ran == 0 {
				w.t.Errorf("seed %d: no call ran", seed)
			}
		})
	}
}
