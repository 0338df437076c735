package control

import (
	"context"
	"fmt"
	"slices"

	"tappet/discovery"
	"tappet/internal/analysis/proof"
	"tappet/internal/protocol/admin"
)

// judge keeps the verdicts up to date with the target and with the members' health, until ctx ends.
func (p *Plane) judge(ctx context.Context) {
	var judged *generation
	var judgedOut []string
	for {
		p.mu.Lock()
		changed, target, topology, previous := p.progress.wait(), p.target, p.topology, p.verdicts
		// While the plane is held, the topology runs ahead of the target.
		due := target != nil && p.holds == 0 && len(target.release.Invariants)+len(previous) > 0
		p.mu.Unlock()
		if due {
			if out := unhealthy(topology); target != judged || !slices.Equal(out, judgedOut) {
				judged, judgedOut = target, out
				p.publish(previous, verdictsOn(target.release, topology))
			}
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return
		}
	}
}

func verdictsOn(r *release, site proof.Site) []proof.Result {
	system, verdicts := proof.New(r.Content, r.script, site), make([]proof.Result, len(r.Invariants))
	for n, i := range r.Invariants {
		// A newer Tappet may have stored a kind that this one cannot read.
		if err := i.Check(); err != nil {
			verdicts[n] = proof.Result{Name: i.Name, Verdict: proof.Unknown, Scenario: err.Error()}
			continue
		}
		verdicts[n] = system.Judge(i)
		verdicts[n].Steps = nil
	}
	return verdicts
}

func (p *Plane) publish(previous, verdicts []proof.Result) {
	was := map[string]proof.Verdict{}
	for _, v := range previous {
		was[v.Name] = v.Verdict
	}
	for _, v := range verdicts {
		// Under "up", every stop would be logged as drift.
		if v.Verdict == proof.Broken && was[v.Name] == proof.Holds && !p.options.Supervised {
			p.options.Log.Warn("an invariant is broken", "invariant", v.Name, "scenario", v.Scenario)
		}
	}
	p.change(func() { p.verdicts = verdicts })
}

func unhealthy(topology discovery.Topology) (addresses []string) {
	for _, members := range [][]discovery.Member{topology.Workers, topology.Controllers} {
		for _, m := range members {
			if !m.Healthy {
				addresses = append(addresses, m.Address)
			}
		}
	}
	return addresses
}

// knownSite waits for discovery's first word, since with no workers every call stays where it should.
func (p *Plane) knownSite(ctx context.Context) (site proof.Site, err error) {
	_, err = p.Await(ctx, func(admin.Status) bool {
		p.mu.Lock()
		defer p.mu.Unlock()
		site = p.topology
		return p.stepped != nil
	})
	if err != nil {
		return site, fmt.Errorf("invariants cannot be judged until the topology is known: %w", err)
	}
	return site, nil
}
