package control

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"tappet/internal/control/roster"
	"tappet/internal/protocol/admin"
)

func (p *testPlane) drain(name string, drained bool) {
	p.system.t.Helper()
	_, err := p.Drain(p.system.ctx, admin.Drain{Name: name, Drained: drained})
	must(p.system.t, err)
}

func TestASlowGatewayKeepsItsWorkersOnAnyControlPlane(t *testing.T) {
	inProcess(t, func(t *testing.T, s *system) {
		a, b := s.plane("a", withPeers("a", "b")), s.plane("b", withPeers("a", "b"))
		pass(time.Second)
		worker, gateway := s.worker("w", a), s.gateway("g", b)
		s.worker("other", a)
		a.apply(withRule(1, "f"))
		release := gateway.hang()
		a.drain("w", true)
		a.apply(withRule(2, "f"))
		pass(time.Minute)
		status := a.Status()
		if worker.desired.Load().Drained || status.Settled || !slices.Equal(status.Lagging(2), []string{"gateway g"}) {
			t.Fatalf("while the gateway uses it: %+v", status)
		}
		release()
		if status := a.Status(); !worker.desired.Load().Drained || !status.Settled || !status.Has(2) {
			t.Fatalf("once it does not: %+v", status)
		}
	})
}

// A generation's id is its content, so an ack from before may be for the one that comes back.
func TestAnOldAckDoesNotCountOnceAnotherGenerationWasSent(t *testing.T) {
	inProcess(t, func(t *testing.T, s *system) {
		p := s.plane("p")
		s.worker("w", p)
		gateway := s.gateway("g", p)
		p.apply(contentWith("f"))
		release := gateway.hang()
		defer release()
		p.drain("w", true)
		pass(time.Minute)
		p.drain("w", false)
		pass(time.Minute)
		if p.Status().Settled {
			t.Error("settled, with changes still on their way")
		}
	})
}

func TestAGatewayThatVanishesCountsUntilItCouldHaveMoved(t *testing.T) {
	inProcess(t, func(t *testing.T, s *system) {
		p := s.plane("p")
		worker, gateway := s.worker("w", p), s.gateway("g", p)
		p.apply(contentWith("f"))
		gateway.stop()
		p.drain("w", true)
		p.apply(contentWith("g"))
		pass(roster.RelinkGrace - time.Second)
		if worker.desired.Load().Drained || p.Status().Has(2) {
			t.Fatalf("at once: %+v", p.Status())
		}
		pass(2 * time.Second)
		if !worker.desired.Load().Drained || !p.Status().Has(2) {
			t.Fatalf("later: %+v", p.Status())
		}
	})
}

func TestAControlPlaneThatRestartsDrainsNobodyBeforeTheGatewaysAreBack(t *testing.T) {
	inProcess(t, func(t *testing.T, s *system) {
		p := s.plane("p")
		leaver, drained := s.worker("leaver", p), s.worker("drained", p)
		p.apply(contentWith("f"))
		p.drain("drained", true)
		pass(time.Second)
		p = p.restartOn(s.store)
		s.run(leaver.Leave)
		pass(rejoinTime / 2)
		if !p.member("leaver").Connected || leaver.desired.Load().Drained || !drained.desired.Load().Drained {
			t.Fatalf("at first: %+v, %+v", leaver.desired.Load(), drained.desired.Load())
		}
		pass(rejoinTime)
		if !leaver.desired.Load().Drained {
			t.Fatalf("later: %+v", p.Status())
		}
	})
}

func TestAPeersDiskIsNamedAsTheCauseOfLag(t *testing.T) {
	inProcess(t, func(t *testing.T, s *system) {
		dir := filepath.Join(t.TempDir(), "state")
		must(t, os.Mkdir(dir, 0o700))
		_, useSource := withSource()
		a := s.plane("a", useSource, withPeers("a", "b"))
		b := s.plane("b", useSource, withPeers("a", "b"), withLastGood(t, dir))
		s.gateway("g", b)
		pass(time.Second)
		must(t, os.RemoveAll(dir))
		a.apply(contentWith("f"))
		pass(2 * time.Second)
		status := a.Status()
		const want = "at the control plane b: version 1 is not served until it can be written to disk"
		if status.Has(1) || !strings.Contains(strings.Join(status.Holdups(1), "\n"), want) {
			t.Errorf("%+v", status)
		}
	})
}
