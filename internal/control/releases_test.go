package control

import (
	"context"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"tappet/discovery"
	"tappet/internal/analysis/proof"
	"tappet/internal/control/lastgood"
	"tappet/internal/protocol/admin"
	"tappet/internal/protocol/link"
	"tappet/internal/spec"
	"tappet/internal/store"
)

func TestAReleaseIsNotServedUntilItIsOnDisk(t *testing.T) {
	inProcess(t, func(t *testing.T, s *system) {
		dir := filepath.Join(t.TempDir(), "state")
		must(t, os.Mkdir(dir, 0o700))
		_, useSource := withSource()
		var log strings.Builder
		p := s.plane("p", useSource, withLastGood(t, dir),
			func(o *Options) { o.Log = slog.New(slog.NewTextHandler(&log, nil)) })
		s.gateway("g", p)
		p.apply(contentWith("a"))
		p.wantVersions("with a good disk", "g=1")

		must(t, os.Rename(dir, dir+".away"))
		p.apply(contentWith("b"))
		pass(time.Minute)
		p.wantVersions("with a bad disk", "g=1")
		p.wantProblem("version 2 is not served until it can be written to disk: no such file")
		if times := strings.Count(log.String(), "cannot keep the last good state"); times != 1 {
			t.Errorf("the failure was logged %d times", times)
		}

		must(t, os.Rename(dir+".away", dir))
		pass(time.Second)
		p.wantVersions("with the disk back", "g=2")
		file, err := lastgood.Open(filepath.Join(dir, "last-good.json"))
		if err != nil || file.AtStart.Stored.Version() != 2 || len(p.Status().Problems) > 0 {
			t.Errorf("%v, %q", err, p.Status().Problems)
		}
	})
}

func TestTheLastGoodReleaseOutlastsABadOneAndARestart(t *testing.T) {
	inProcess(t, func(t *testing.T, s *system) {
		dir := t.TempDir()
		p := s.plane("p", withLastGood(t, dir))
		worker := s.worker("w", p)
		p.apply(contentWith("f"))
		bad := contentWith("f")
		bad.Script[0].Text = "- t: [{workers: [w], strategy: from_the_future}]"
		_, err := s.store.Commit(s.ctx, store.Release{Content: bad}, store.AnyVersion)
		must(t, err)
		for _, when := range []string{"before", "after"} {
			pass(time.Second)
			p.wantProblem("version 2 cannot be served")
			if status := p.Status(); status.Version != 1 || status.StoredVersion != 2 || !p.member("w").Healthy {
				t.Errorf("%s the restart: %+v", when, status)
			}
			p.stop()
			worker.stop()
			p = s.plane("p", withLastGood(t, dir))
		}
	})
}

// stuckStore is a store whose writes never return, as Consul's do while it has no leader.
type stuckStore struct{ store.Store }

func (stuckStore) Mark(ctx context.Context, _ func(*store.Marks)) error {
	<-ctx.Done()
	return ctx.Err()
}

func TestAStuckStoreHoldsUpNoRollout(t *testing.T) {
	inProcess(t, func(t *testing.T, s *system) {
		p := s.plane("p", func(o *Options) { o.Store = stuckStore{s.store} })
		s.controller("c", p)
		s.gateway("g", p)
		pass(saveEvery)
		p.apply(contentWith("f"))
		p.wantVersions("at once", "c=1 g=1")
	})
}

func TestAReleaseWaitsBrieflyForItsService(t *testing.T) {
	inProcess(t, func(t *testing.T, s *system) {
		service := &discovery.Static{}
		p := s.plane("p", func(o *Options) {
			o.Service = func(string, discovery.Topology) discovery.Source { return service }
		})
		content := contentWith()
		content.Settings.Direct = []spec.Profile{{
			Label: "faas", Sets: []string{"faas"}, Platform: &spec.Platform{Kind: "openfaas", Direct: true, Service: "openfaas"},
		}}
		p.apply(content)
		pass(serviceTimeout - time.Second)
		if p.Status().Version != 0 {
			t.Error("it did not wait")
		}
		pass(2 * time.Second)
		if p.Status().Version != 1 {
			t.Error("it waited too long")
		}
		instance := discovery.Member{Profile: spec.Profile{Label: "i"}, Address: "10.0.0.9:80", Healthy: true}
		service.Set(discovery.Topology{Workers: []discovery.Member{instance}})
		synctest.Wait()
		if m := p.member("faas@10.0.0.9:80"); m.Address != "http://10.0.0.9:80" {
			t.Errorf("%+v", p.Status().Workers)
		}
	})
}

func TestInvariantsRefuseAnApplyAndFollowTheTopology(t *testing.T) {
	inProcess(t, func(t *testing.T, s *system) {
		p := s.plane("p")
		s.join(spec.RoleWorker, "inside", func(r *link.Report) { r.Profile.Zone = "plant" }, p)
		confinedTo := func(zone string) spec.Content {
			content := contentWith("f")
			content.Invariants = []spec.Invariant{{Name: "stays", Tag: "t", OnlyIn: &spec.Places{Zones: []string{zone}}}}
			return content
		}
		_, err := p.Apply(s.ctx, admin.Apply{Content: confinedTo("cloud")})
		if err == nil || !strings.Contains(err.Error(), "nothing was stored") {
			t.Fatalf("got %v", err)
		}
		p.apply(confinedTo("plant"))
		if verdict := p.Status().Invariants[0].Verdict; verdict != proof.Holds {
			t.Errorf("at first: %s", verdict)
		}
		s.worker("outside", p)
		if verdict := p.Status().Invariants[0].Verdict; verdict != proof.Holds {
			t.Errorf("with a worker outside: %s", verdict)
		}
		p.wantProblem(`the worker "outside" gets no calls tagged "t"`)
	})
}
