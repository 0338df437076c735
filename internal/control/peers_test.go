package control

import (
	"context"
	"fmt"
	"net"
	"slices"
	"sync"
	"syscall"
	"testing"
	"time"

	"tappet/discovery"
	"tappet/internal/control/rollout"
	"tappet/internal/observe/logs"
	"tappet/internal/protocol/link"
	"tappet/internal/store"
)

func TestAGatewayWaitsForAWorkerOnAnotherControlPlane(t *testing.T) {
	inProcess(t, func(t *testing.T, s *system) {
		a, b := s.plane("a", withPeers("a", "b")), s.plane("b", withPeers("a", "b"))
		pass(time.Second)
		worker := s.worker("w", b)
		s.gateway("g", a)
		release := worker.hang()
		a.apply(contentWith("f"))
		pass(rollout.LinkedTimeout + time.Second)
		a.wantVersions("while the worker hangs", "w=0 g=0")
		release()
		// No time has passed, so the ack did not wait for a heartbeat.
		a.wantVersions("on the gateway's control plane", "w=1 g=1")
		b.wantVersions("on the worker's", "w=1 g=1")

		worker.stop()
		if a.member("w").Connected {
			t.Error("the peer did not hear that the worker has gone")
		}
	})
}

func TestAQuestionReachesWorkersOnEveryControlPlane(t *testing.T) {
	inProcess(t, func(t *testing.T, s *system) {
		a, b := s.plane("a", withPeers("a", "b")), s.plane("b", withPeers("a", "b"))
		pass(time.Second)
		s.worker("mute", a)
		s.worker("far", b).Answer = func(*link.Question) link.Answer {
			return link.Answer{Lines: []logs.Line{{Worker: "an impostor", Text: "hello"}}}
		}
		a.apply(contentWith("f"))
		answer, err := a.Logs(s.ctx, logs.Query{Function: "f", Tail: 10})
		must(t, err)
		if len(answer.Lines) != 1 || answer.Lines[0].Worker != "far" || !slices.Equal(answer.Silent, []string{"mute"}) {
			t.Errorf("%+v", answer)
		}
	})
}

func TestAControlPlaneThatIsStuckHandsItsMembersToAPeer(t *testing.T) {
	inProcess(t, func(t *testing.T, s *system) {
		// Its store never has the release, as when that is in a format which it cannot read.
		stuck := s.plane("stuck", withPeers("stuck", "good"), func(o *Options) { o.Store = store.NewMemory() })
		worker := s.worker("w", stuck, &testPlane{address: "good"})
		pass(time.Second)
		s.plane("good", withPeers("stuck", "good")).apply(contentWith("f"))
		pass(behindGrace - time.Second)
		if worker.desired.Load().Version != 0 {
			t.Fatal("it was handed over at once")
		}
		pass(5 * time.Second)
		if worker.desired.Load().Version != 1 {
			t.Error("it was not handed over")
		}
		stuck.wantProblem("stuck at version 0")
	})
}

func TestAControlPlaneThatIsCutOffTakesNobodyBack(t *testing.T) {
	inProcess(t, func(t *testing.T, s *system) {
		good := s.plane("good")
		good.apply(contentWith("f"))
		source, useSource := withSource()
		source.Set(discovery.Topology{Stale: true})
		worker := s.worker("w", good, &testPlane{address: "cut off"})
		pass(time.Second)
		s.plane("cut off", useSource, func(o *Options) { o.Store = store.NewMemory() })
		good.stop()
		pass(time.Minute)
		if version := worker.desired.Load().Version; version != 1 {
			t.Errorf("the worker went back to version %d", version)
		}
	})
}

func TestMembersThatLostAControlPlaneTogetherRetryApart(t *testing.T) {
	inProcess(t, func(t *testing.T, s *system) {
		const members, outage = 20, 10 * time.Second
		var mu sync.Mutex
		moments := map[time.Time]int{}
		s.ctx = link.WithDialer(s.ctx, func(context.Context, string, string) (net.Conn, error) {
			mu.Lock()
			defer mu.Unlock()
			moments[time.Now()]++
			return nil, syscall.ECONNREFUSED
		})
		began := time.Now()
		for n := range members {
			s.worker(fmt.Sprint("w", n), &testPlane{address: "gone"})
		}
		pass(outage)
		mu.Lock()
		defer mu.Unlock()
		delete(moments, began)
		for moment, together := range moments {
			if together > 2 {
				t.Errorf("%d members retried after %s", together, moment.Sub(began))
			}
		}
		if tries := len(moments) / members; tries < 10 || tries > 18 {
			t.Errorf("each tried %d times in %s", tries, outage)
		}
	})
}
