package waiting

import (
	"sync"
	"syscall"
	"testing"
	"time"

	"tappet/internal/protocol/wire"
	"tappet/internal/testbed"
)

// These count from the moment at which a member freezes.
const avoidedWithin, endedWithin = 4 * time.Second, 10 * time.Second

// freeze stops a role with all its processes, as when its machine is paused. Its kernel still takes connections.
func freeze(t *testing.T, role *testbed.Role) (thaw func()) {
	descendants := testbed.Descendants(role.Pid())
	thaw = sync.OnceFunc(func() {
		for _, pid := range append(descendants, role.Pid()) {
			_ = syscall.Kill(pid, syscall.SIGCONT)
		}
	})
	t.Cleanup(thaw)
	testbed.Freeze(t, role.Pid(), descendants...)
	return thaw
}

// timed is a call, with when it was sent and ended since the freeze.
type timed struct {
	testbed.Reply
	target      string
	sent, ended time.Duration
}

// callAcross sends calls for 6 s, whether or not earlier ones have ended.
func (s *site) callAcross(targets ...string) []timed {
	const calls, gap = 120, 50 * time.Millisecond
	began := time.Now()
	all := make([]timed, calls)
	var running sync.WaitGroup
	for i := range all {
		running.Go(func() {
			c := timed{target: targets[i%len(targets)], sent: time.Since(began)}
			c.Reply = s.gateway.Do(call{Target: c.target})
			c.ended = time.Since(began)
			all[i] = c
		})
		time.Sleep(gap)
	}
	running.Wait()
	return all
}

func TestFrozenMemberIsAvoidedWithNoControlPlane(t *testing.T) {
	t.Parallel()
	for _, frozen := range []string{"invoker", "invoker behind controllers", "controller"} {
		t.Run(frozen, func(t *testing.T) {
			t.Parallel()
			cluster := testbed.NewCluster(t)
			if frozen == "invoker behind controllers" {
				cluster.Secured()
			}
			s := newSite(t, cluster, 50, 50)
			victim := s.workers[0]
			if frozen != "invoker" {
				controller := cluster.Controller("c0", "z")
				cluster.Controller("c1", "z")
				s.control.AwaitHealthy("c0", "c1")
				if frozen == "controller" {
					victim = controller
				}
			}
			s.apply(anyWorker, "", "again: {url: URL, idempotent: true}")
			testbed.MustAllSucceed(t, s.gateway.Burst(40, call{Target: "f"}))
			s.control.Kill()

			thaw := freeze(t, victim)
			calls := s.callAcross("f", "again")
			thaw()
			testbed.Await(t, "it to be used again", func() bool {
				reply := s.gateway.MustCall("f", "")
				return reply.Worker == victim.Label || reply.Controller == victim.Label
			})
			held := 0
			for _, c := range calls {
				wasHeld := !c.OK() || c.ended-c.sent > 2*time.Second
				if wasHeld {
					held++
				}
				switch runs := s.witness.Runs(c.ID); {
				case wasHeld && c.sent > avoidedWithin:
					t.Errorf("a call that was sent %s after the freeze was held until %s: %s", c.sent, c.ended, c.Reply)
				case c.ended > endedWithin:
					t.Errorf("a call was held until %s after the freeze: %s", c.ended, c.Reply)
				case !c.OK() && (c.target == "again" || c.Code != wire.ConnectionLost.Code):
					t.Errorf("a call to %s failed: %s", c.target, c.Reply)
				case !c.OK() && len(runs) > 0:
					t.Errorf("a call ran on %v after its proxy had given it up: %s", runs, c.Reply)
				}
			}
			if held == 0 {
				t.Error("no call went to the frozen member, so nothing was tested")
			}
		})
	}
}

// A connection's pings begin only when it opens, which may be just before its member is found silent.
func TestConnectionOpenedAfterAFreezeEndsInTime(t *testing.T) {
	t.Parallel()
	s := newSite(t, testbed.NewCluster(t), 1)
	s.apply(anyWorker, "", "")
	s.control.Kill()
	freeze(t, s.workers[0])
	frozen := time.Now()
	time.Sleep(2 * time.Second)
	s.gateway.MustFailWith(call{Target: "f"}, wire.ConnectionLost)
	if held := time.Since(frozen); held > endedWithin {
		t.Errorf("the call was held until %s after the freeze", held)
	}
}

func TestStalledMachineLosesNoCall(t *testing.T) {
	t.Parallel()
	s := newSite(t, testbed.NewCluster(t), 50)
	controller := s.cluster.Controller("c", "z")
	s.control.AwaitHealthy("c")
	s.apply(anyWorker, "", "")
	s.control.Kill()
	held := s.long.Hold(s.gateway.Gateway, "long", "")
	load := s.gateway.StartLoad(call{Target: "f?sleep=50ms"}, call{Target: "f?sleep=50ms"})
	for _, role := range []*testbed.Role{s.workers[0], controller, s.gateway.Role} {
		load.AwaitMore(5)
		thaw := freeze(t, role)
		// It is taken for silent meanwhile, and is still the only way.
		time.Sleep(3500 * time.Millisecond)
		late := start(s.gateway, 2, call{Target: "f"})
		time.Sleep(500 * time.Millisecond)
		thaw()
		testbed.MustAllSucceed(t, late())
	}
	s.long.Release()
	testbed.MustAllSucceed(t, append(load.Stop(), <-held))
}

func TestCallWaitsOutAFreezeOfItsOnlyWorker(t *testing.T) {
	t.Parallel()
	s := newSite(t, testbed.NewCluster(t), 1)
	s.apply(anyWorker, "", "")
	s.gateway.MustCall("f", "")
	s.control.Kill()
	thaw := freeze(t, s.workers[0])
	held := start(s.gateway, 1, call{Target: "f"})
	s.gateway.AwaitLine(0, "does not answer pings")
	time.Sleep(time.Second)
	waiting := start(s.gateway, 3, call{Target: "f"})
	s.awaitInRoom(3)
	if reply := held()[0]; reply.Code != wire.ConnectionLost.Code {
		t.Errorf("the call that the worker held: %s", reply)
	}
	thaw()
	testbed.MustAllSucceed(t, waiting())
}

// The released invoker gets no pings, so only the proxy's time limit ends a call that it holds.
func TestTimeLimitIsTheCallsOwnFunctions(t *testing.T) {
	t.Parallel()
	s := newSite(t, testbed.NewCluster(t))
	released := *s.cluster
	released.Program = testbed.Released(t)
	s.addWorker(&released, 1)
	s.apply(anyWorker, "wait: 0s", "quick: {url: URL, timeout: 1s, start_timeout: 1s}, slow: {url: URL, timeout: 1h}")
	s.control.Kill()
	freeze(t, s.workers[0])
	s.gateway.MustFailWith(call{Target: "quick"}, wire.Timeout)
}
