package pool

import (
	"errors"
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"tappet/internal/protocol/wire"
	"tappet/internal/spec"
)

const never = 1000 * time.Hour

// timeOut makes calls at once that all run out of time, and returns their instance.
func (w *world) timeOut(calls int) *fake {
	var leases []*Lease
	for range calls {
		leases = append(leases, w.hold("f"))
	}
	time.Sleep(leases[0].Definition.Timeout)
	for _, lease := range leases {
		lease.Release(Failed)
	}
	return on(leases[0])
}

func (f *fake) stopped() bool {
	synctest.Wait()
	f.world.mu.Lock()
	defer f.world.mu.Unlock()
	return f.stops > 0
}

func TestInstanceThatNoticesNoConnectionIsReplaced(t *testing.T) {
	for name, test := range map[string]struct {
		lag            time.Duration
		busy, replaced bool
	}{
		"one slow call":           {lag: 0},
		"hung":                    {lag: never, replaced: true},
		"late on an idle machine": {lag: 2 * knockPatience, replaced: true},
		"late on a busy machine":  {lag: 2 * knockPatience, busy: true},
		"hung on a busy machine":  {lag: never, busy: true, replaced: true},
	} {
		for _, concurrency := range []int{0, 4} {
			for _, ending := range []string{"timeout", "hang-up"} {
				t.Run(fmt.Sprint(name, "/", concurrency, "/", ending), func(t *testing.T) {
					inWorld(t, functions{"f": {Process: spec.Process{Concurrency: concurrency}}}, func(w *world) {
						first := w.call("f")
						first.lag = test.lag
						w.busy.Store(test.busy)
						if ending == "timeout" {
							w.timeOut(1)
						} else {
							w.hold("f").Release(Unknown)
						}
						if replaced := w.call("f") != first; replaced != test.replaced || first.stopped() != replaced {
							w.t.Errorf("the next call went elsewhere: %v; stopped: %v", replaced, first.stopped())
						}
					})
				})
			}
		}
	}
}

func TestHungInstanceIsStoppedOnlyAfterItsOtherCalls(t *testing.T) {
	inWorld(t, functions{"f": {}}, func(w *world) {
		long := w.hold("f")
		on(long).lag = never
		w.hold("f").Release(Unknown)
		if w.call("f") == on(long) || on(long).stopped() {
			w.t.Fatal("it must get no new call, and keep the one that it has")
		}
		long.Release(Succeeded)
		if !on(long).stopped() {
			w.t.Error("it was kept")
		}
	})
}

func TestFinishingACallClearsAnInstance(t *testing.T) {
	inWorld(t, functions{"f": {}}, func(w *world) {
		other := w.hold("f")
		on(other).lag = never
		w.hold("f").Release(Unknown)
		time.Sleep(knockPatience / 2)
		other.Release(Succeeded)
		if w.call("f") != on(other) {
			w.t.Error("it was replaced")
		}
	})
}

func TestInstanceWhoseCallsKeepTimingOutIsReplaced(t *testing.T) {
	for busy, rounds := range map[bool]int{false: maxStrikes, true: maxStrikes * busyFactor} {
		inWorld(t, functions{"f": {}}, func(w *world) {
			w.busy.Store(busy)
			first := w.call("f")
			for range 2 {
				w.call("f")
				for range rounds - 1 {
					if w.timeOut(10) != first || first.stopped() {
						w.t.Fatal("it was replaced early")
					}
				}
			}
			w.timeOut(1)
			if !first.stopped() {
				w.t.Error("it was kept")
			}
		})
	}
}

func TestProblemsClearWithoutACall(t *testing.T) {
	inWorld(t, functions{"f": {}, "remote": {}}, func(w *world) {
		remote := w.call("remote")
		synctest.Wait()
		remote.done = nil
		remote.deaf.Store(true)
		w.mustRefuse("remote", wire.Unreachable)
		w.setFailure(errors.New("no such file"))
		w.mustRefuse("f", wire.StartFailed)
		time.Sleep(5 * time.Minute)
		synctest.Wait()
		if problems := w.Status().Problems; len(problems) != 2 {
			w.t.Fatalf("while the causes last: %v", problems)
		}
		w.setFailure(nil)
		remote.deaf.Store(false)
		time.Sleep(3 * time.Minute)
		if problems := w.Status().Problems; len(problems) != 0 {
			w.t.Errorf("after they have gone: %v", problems)
		}
	})
}
