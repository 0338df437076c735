package control

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"tappet/internal/control/rollout"
	"tappet/internal/protocol/admin"
	"tappet/internal/spec"
)

// withRule changes what controllers and gateways are sent, as well as the catalog.
func withRule(limit int, functions ...string) spec.Content {
	content := contentWith(functions...)
	content.Script[0].Text = fmt.Sprintf(
		"- t:\n    - workers: [set: ]\n      invalidate: max_concurrent_invocations %d\n  followup: fail\n", limit)
	return content
}

func TestAChangeGoesToWorkersThenControllersThenGateways(t *testing.T) {
	inProcess(t, func(t *testing.T, s *system) {
		p := s.plane("p")
		worker, controller := s.worker("w", p), s.controller("c", p)
		s.gateway("g", p)
		p.apply(withRule(1, "f"))
		p.wantVersions("at first", "w=1 c=1 g=1")

		releaseWorker, releaseController := worker.hang(), controller.hang()
		p.apply(withRule(2, "f", "new"))
		pass(rollout.LinkedTimeout - time.Second)
		p.wantVersions("while the worker hangs", "w=1 c=1 g=1")
		releaseWorker()
		p.wantVersions("while the controller hangs", "w=2 c=1 g=1")
		if p.Status().Settled {
			t.Error("settled too soon")
		}
		releaseController()
		p.wantVersions("at last", "w=2 c=2 g=2")
		if !p.Status().Settled || len(worker.catalog.Load().Catalog.Functions) != 2 {
			t.Errorf("%+v", p.Status())
		}
	})
}

func TestAWorkerThatHangsDelaysOneChangeOnly(t *testing.T) {
	inProcess(t, func(t *testing.T, s *system) {
		p := s.plane("p")
		worker := s.worker("w", p)
		s.gateway("g", p)
		defer worker.hang()()
		p.apply(contentWith("a"))
		pass(rollout.LinkedTimeout - time.Second)
		p.wantVersions("before the timeout", "g=0")
		pass(2 * time.Second)
		p.wantVersions("after the timeout", "w=0 g=1")
		p.apply(contentWith("b"))
		p.wantVersions("at the next change", "w=0 g=2")
		if lagging := p.Status().Lagging(2); !slices.Equal(lagging, []string{"worker w"}) {
			t.Errorf("lagging: %q", lagging)
		}
	})
}

func TestAWorkerIsReleasedOnlyWhenNoGatewayUsesIt(t *testing.T) {
	for name, takeOut := range map[string]func(*system, *testPlane, *testMember){
		"drained": func(s *system, p *testPlane, _ *testMember) {
			_, err := p.Drain(s.ctx, admin.Drain{Name: "w", Drained: true})
			must(s.t, err)
		},
		"leaving": func(s *system, _ *testPlane, worker *testMember) { s.run(worker.Leave) },
	} {
		t.Run(name, func(t *testing.T) {
			inProcess(t, func(t *testing.T, s *system) {
				p := s.plane("p")
				worker, gateway := s.worker("w", p), s.gateway("g", p)
				s.worker("other", p)
				p.apply(contentWith("f"))
				release := gateway.hang()
				takeOut(s, p, worker)
				pass(rollout.LinkedTimeout - time.Second)
				if m := p.member("w"); !m.Draining || m.Drained || worker.desired.Load().Drained {
					t.Fatalf("while the gateway still uses it: %+v", m)
				}
				release()
				if !p.member("w").Drained || !worker.desired.Load().Drained {
					t.Fatalf("once it does not: %+v", p.member("w"))
				}
			})
		})
	}
}

func TestHeldChangesGoOutAsOne(t *testing.T) {
	inProcess(t, func(t *testing.T, s *system) {
		p := s.plane("p", func(o *Options) { o.Supervised = true })
		worker := s.worker("w", p)
		s.gateway("g", p)
		resume := p.Supervisor().Hold(s.ctx)
		if p.Status().Settled {
			t.Error("settled while held")
		}
		p.apply(contentWith("f"))
		p.Supervisor().Dismiss(s.ctx, []string{worker.address})
		pass(time.Minute)
		if _, _, topology := p.InPlace(); len(topology.Workers) != 1 || p.Status().Version != 0 {
			t.Fatalf("while held: %+v", p.Status())
		}
		resume()
		if _, _, topology := p.InPlace(); len(topology.Workers) != 0 || p.Status().Version != 1 {
			t.Fatalf("afterwards: %+v", p.Status())
		}
	})
}

func TestAGatewayGetsNewPicksWithoutItsFunctions(t *testing.T) {
	inProcess(t, func(t *testing.T, s *system) {
		p := s.plane("p")
		s.worker("first", p)
		s.worker("second", p)
		gateway := s.gateway("g", p)
		content := contentWith("f")
		content.Script[0].Text = "- t:\n    - workers: [{set: , strategy: min_latency}]\n"
		p.apply(content)
		before := gateway.catalog.Load()
		s.worker("third", p)
		after := gateway.catalog.Load()
		picks, _ := json.Marshal(after.Picks)
		if !strings.Contains(string(picks), "third") {
			t.Fatalf("the picks are %s", picks)
		}
		// A function that had been sent again would have been decoded again.
		if &before.Catalog.Functions["f"].Command[0] != &after.Catalog.Functions["f"].Command[0] {
			t.Error("the functions were sent again")
		}
	})
}

func TestAJoinSendsOtherWorkersNothing(t *testing.T) {
	inProcess(t, func(t *testing.T, s *system) {
		p := s.plane("p")
		first := s.worker("first", p)
		s.gateway("g", p)
		p.apply(contentWith("f"))
		before := first.desired.Load()
		s.worker("second", p)
		if first.desired.Load() != before || !p.Status().Settled || !p.member("first").Current {
			t.Errorf("it was sent %+v; the status is %+v", first.desired.Load(), p.Status())
		}
	})
}
