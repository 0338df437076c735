package control

import (
	"context"
	"slices"

	"tappet/discovery"
	"tappet/internal/analysis/proof"
	"tappet/internal/control/release"
	"tappet/internal/control/rollout"
	"tappet/internal/control/roster"
	"tappet/internal/control/snapshot"
)

// judgeInvariants keeps the verdicts up to date with the target and with the members' health, until ctx ends.
func (p *Plane) judgeInvariants(ctx context.Context) {
	var judged *rollout.Generation
	var judgedUnhealthy []string
	var verdicts []proof.Result
	isDue := func(s *snapshot.Snapshot) bool {
		// While the plane is held, the topology runs ahead of the target.
		if s.Target == nil || s.Held || len(s.Target.Release.Invariants)+len(verdicts) == 0 {
			return false
		}
		return s.Target != judged || !slices.Equal(unhealthy(s.Topology), judgedUnhealthy)
	}
	for ctx.Err() == nil {
		latest, err := p.loop.await(ctx, isDue)
		if err != nil {
			return
		}
		judged = latest.Target
		judgedUnhealthy = unhealthy(latest.Topology)
		next, exclusions := verdictsOn(judged.Release, latest.Topology)
		p.warnOfBreaches(verdicts, next)
		verdicts = next
		p.loop.post(func(s *state) {
			s.verdicts = next
			s.exclusions = exclusions
		})
	}
}

// verdictsOn also describes each member that an invariant leaves out of a plan.
func verdictsOn(r *release.Prepared, topology discovery.Topology) (verdicts []proof.Result, exclusions []string) {
	system := proof.New(r.Content, r.Parsed, topology).Enforcing(r.Unenforced())
	for _, exclusion := range system.Exclusions(r.Parsed.Tags()...) {
		exclusions = append(exclusions, exclusion.String())
	}
	verdicts = make([]proof.Result, len(r.Invariants))
	for n, i := range r.Invariants {
		// A newer Tappet may have stored a kind of loss that this one does not know.
		if err := i.Check(); err != nil {
			verdicts[n] = proof.Result{Name: i.Name, Verdict: proof.Unknown, Scenario: err.Error()}
			continue
		}
		verdicts[n] = system.Judge(i)
		verdicts[n].Events = nil
	}
	return verdicts, exclusions
}

func (p *Plane) warnOfBreaches(previous, verdicts []proof.Result) {
	// Under "up", every stop would be logged as drift.
	if p.options.Supervised {
		return
	}
	was := map[string]proof.Verdict{}
	for _, v := range previous {
		was[v.Name] = v.Verdict
	}
	for _, v := range verdicts {
		if v.Verdict == proof.Broken && was[v.Name] == proof.Holds {
			p.options.Log.Warn("an invariant is broken", "invariant", v.Name, "scenario", v.Scenario)
		}
	}
}

func unhealthy(topology discovery.Topology) (addresses []string) {
	for _, m := range roster.Members(&topology) {
		if !m.Healthy {
			addresses = append(addresses, m.Address)
		}
	}
	return addresses
}
