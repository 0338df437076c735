package control

import (
	"strings"
	"testing"
	"time"

	"tappet/discovery"
	"tappet/internal/control/roster"
	"tappet/internal/protocol/admin"
	"tappet/internal/protocol/link"
	"tappet/internal/spec"
)

func (p *testPlane) mustNotForget(role spec.Role, label, why string) {
	p.system.t.Helper()
	if err := p.Forget(p.system.ctx, role, label); err == nil || !strings.Contains(err.Error(), why) {
		p.system.t.Fatalf("forgetting the %s %s: got %v, want %q", role, label, err, why)
	}
}

func TestForgetWithoutDiscoveryStoresNothing(t *testing.T) {
	inProcess(t, func(t *testing.T, s *system) {
		p := s.plane("p")
		members := []*testMember{s.worker("edge", p), s.gateway("g", p)}
		p.mustNotForget(spec.RoleWorker, "edge", "is running")
		p.mustNotForget(spec.RoleGateway, "g", "is running")
		p.mustNotForget(spec.RoleWorker, "egde", `did you mean "edge"`)
		for _, m := range members {
			m.stop()
		}
		pass(roster.RelinkGrace)
		wantKinds(t, []*testPlane{p}, "down: gateway g", "down: worker edge")
		_, err := p.Drain(s.ctx, admin.Drain{Name: "edge", Drained: true})
		must(t, err)
		must(t, p.Forget(s.ctx, spec.RoleWorker, "edge"))
		must(t, p.Forget(s.ctx, spec.RoleGateway, "g"))
		wantKinds(t, []*testPlane{p})
		status := p.Status()
		if len(status.Workers)+len(status.Gateways)+len(status.Marks.Forgotten)+len(status.Marks.DrainedWorkers) > 0 {
			t.Errorf("%+v", status)
		}
	})
}

func TestForgottenWorkerStaysOutWhileDiscoveryListsIt(t *testing.T) {
	inProcess(t, func(t *testing.T, s *system) {
		found, withIt := withSource()
		planes := s.twoPlanes(withIt)
		want := func(when string, workers, marks int) {
			t.Helper()
			pass(2 * link.Heartbeat)
			for _, p := range planes {
				if status := p.Status(); len(status.Workers) != workers || len(status.Marks.Forgotten) != marks {
					t.Fatalf("%s: %s has %+v and %+v", when, p.address, status.Workers, status.Marks)
				}
			}
		}
		worker := s.worker("w", planes[0])
		listed := worker.listed("w")
		list := func(healthy, stale bool) {
			listed.Healthy = healthy
			found.Set(discovery.Topology{Workers: []discovery.Member{listed}, Stale: stale})
			pass(time.Second)
		}
		list(true, false)
		worker.stop()
		pass(roster.RelinkGrace + time.Second)
		planes[0].mustNotForget(spec.RoleWorker, "w", "is running")

		list(true, true)
		must(t, planes[0].Forget(s.ctx, spec.RoleWorker, "w"))
		want("while Consul holds it", 0, 1)
		list(false, false)
		planes[1].stop()
		planes[1] = s.plane("q", withIt, withPeers("p", "q"))
		pass(2 * time.Minute)
		want("after a restart", 0, 1)

		worker = s.join(spec.RoleWorker, "w", func(r *link.Report) { r.Address = listed.Address }, planes[1])
		want("once it is back", 1, 0)
		worker.stop()
		pass(time.Second)
		must(t, planes[0].Forget(s.ctx, spec.RoleWorker, "w"))
		found.Set(discovery.Topology{})
		pass(2 * time.Minute)
		want("once Consul has dropped it", 0, 0)
	})
}

func TestForgottenGatewayGoesFromEveryControlPlane(t *testing.T) {
	inProcess(t, func(t *testing.T, s *system) {
		planes := s.twoPlanes()
		gateway := s.gateway("g", planes[0])
		wantKinds(t, planes)
		gateway.stop()
		pass(roster.RelinkGrace)
		wantKinds(t, planes, "down: gateway g")
		must(t, planes[1].Forget(s.ctx, spec.RoleGateway, "g"))
		wantKinds(t, planes)
	})
}
