package control

import (
	"fmt"
	"maps"
	"testing"
	"testing/synctest"
	"time"

	"tappet/discovery"
	"tappet/internal/control/rollout"
	"tappet/internal/control/roster"
	"tappet/internal/protocol/link"
	"tappet/internal/spec"
	"tappet/internal/store"
)

func TestAMemberCannotDisplaceAnotherByClaimingToBeOlder(t *testing.T) {
	inProcess(t, func(t *testing.T, s *system) {
		p := s.plane("p")
		first := s.worker("victim", p)
		s.join(spec.RoleWorker, "impostor", func(r *link.Report) {
			r.Address = first.address
			r.Started = r.Started.Add(-time.Hour)
		}, p)
		if workers := p.Status().Workers; len(workers) != 1 || workers[0].Label != "victim" {
			t.Errorf("%+v", workers)
		}
		p.wantProblem(`worker "impostor" at ` + first.address + " is left out")
	})
}

func TestAnySourcesBadMembersAreLeftOut(t *testing.T) {
	inProcess(t, func(t *testing.T, s *system) {
		member := func(label, address string) discovery.Member {
			return discovery.Member{Profile: spec.Profile{Label: label}, Address: address, Healthy: true}
		}
		_, useSource := withSource(
			member("good", "10.0.0.1:80"), member("named", "worker.example:80"), member("twin", "10.0.0.1:80"))
		p := s.plane("p", useSource)
		s.gateway("g", p)
		p.apply(contentWith("f"))
		pass(rollout.UnlinkedTimeout + time.Second)
		p.wantVersions("with the good one", "g=1")
		if workers := p.Status().Workers; len(workers) != 1 || workers[0].Label != "good" {
			t.Errorf("%+v", workers)
		}
		p.wantProblem(`"worker.example:80" is not an IP address and port`)
		p.wantProblem("has the same address")
	})
}

func TestAnOutageOfDiscoveryMakesNoNewGeneration(t *testing.T) {
	inProcess(t, func(t *testing.T, s *system) {
		source, useSource := withSource()
		p := s.plane("p", useSource)
		worker := s.join(spec.RoleWorker, "w", func(r *link.Report) {
			r.Profile.CPU = 2
			r.Profile.Platform = &spec.Platform{Kind: "knative", URL: "http://10.0.0.2"}
		}, p)
		// As the first release registers it: with no platform and no CPU.
		listed := []discovery.Member{worker.listed("w")}
		source.Set(discovery.Topology{Workers: listed})
		synctest.Wait()
		before := p.loop.Snapshot().Target.ID
		if _, _, topology := p.InPlace(); !topology.Workers[0].Unmetered {
			t.Error("the plan does not know that the worker stands for a platform")
		}
		source.Set(discovery.Topology{Workers: listed, Stale: true})
		pass(2 * time.Second)
		if p.loop.Snapshot().Target.ID != before {
			t.Error("the generation changed")
		}
	})
}

func TestAnInvalidReportIsRejectedAndShown(t *testing.T) {
	inProcess(t, func(t *testing.T, s *system) {
		p := s.plane("p")
		worker := s.join(spec.RoleWorker, "w", func(r *link.Report) { r.Address = "worker.example:80" }, p)
		p.wantProblem(`the worker "w" was turned away: its address is not an IP address`)
		worker.stop()
		pass(time.Minute)
		if status := p.Status(); len(status.Problems)+len(status.Workers) > 0 {
			t.Errorf("%+v", status)
		}
	})
}

func TestOneWorkersBadLoadFailsNobodyElsesAllocation(t *testing.T) {
	inProcess(t, func(t *testing.T, s *system) {
		p := s.plane("p")
		good := s.join(spec.RoleWorker, "good", func(r *link.Report) { r.Load = &spec.Load{CPUs: 2, Memory: 1 << 30} }, p)
		s.join(spec.RoleWorker, "bad", func(r *link.Report) { r.Load = &spec.Load{CPUs: -1} }, p)
		content := contentWith("f")
		f := content.Functions["f"]
		f.Weight = 2
		content.Functions["f"] = f
		p.apply(content)
		pass(5 * allocateEvery)
		if good.desired.Load().Allocation == nil {
			t.Error("the good worker has no allocation")
		}
		p.wantProblem(`the worker "bad" is allocated no instances: it reports a CPU capacity of -1`)
	})
}

func TestForgetDropsOnlyTheController(t *testing.T) {
	inProcess(t, func(t *testing.T, s *system) {
		p := s.plane("p")
		members := []*testMember{s.worker("x", p), s.controller("x", p), s.gateway("x", p)}
		pass(time.Second)
		if err := p.Forget(s.ctx, spec.RoleController, "x"); err == nil {
			t.Error("a running controller was forgotten")
		}
		for _, m := range members {
			m.stop()
		}
		pass(roster.RelinkGrace + time.Second)
		must(t, p.Forget(s.ctx, spec.RoleController, "x"))
		pass(time.Second)
		if status := p.Status(); len(status.Controllers) != 0 || len(status.Workers) != 1 || len(status.Gateways) != 1 {
			t.Errorf("%+v", status)
		}
	})
}

func TestAbsentControllersDoNotPileUp(t *testing.T) {
	inProcess(t, func(t *testing.T, s *system) {
		content := contentWith("f")
		content.Script[0].Text = "- t:\n    - {controller: a-named, workers: [set: ]}\n"
		_, err := s.store.Commit(s.ctx, store.Release{Content: content}, store.AnyVersion)
		must(t, err)
		must(t, s.store.Mark(s.ctx, func(marks *store.Marks) {
			for n := range 3 * maxAbsentControllers {
				marks.ControllerZones[fmt.Sprint("pod-", n)] = "cloud"
			}
			maps.Copy(marks.ControllerZones, map[string]string{"a-named": "cloud", "a-drained": "cloud", "a-lone": "plant"})
			marks.DrainedControllers = []string{"a-drained"}
		}))
		p := s.plane("p")
		s.controller("a-running", p)
		pass(time.Second)
		zones := p.Status().Marks.ControllerZones
		if len(zones) != maxAbsentControllers+1 {
			t.Errorf("%d controllers are remembered", len(zones))
		}
		for _, label := range []string{"a-named", "a-drained", "a-lone", "a-running"} {
			if _, kept := zones[label]; !kept {
				t.Errorf("%s was dropped", label)
			}
		}
	})
}
