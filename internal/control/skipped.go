package control

import (
	"slices"

	"tappet/internal/control/roster"
	"tappet/internal/control/snapshot"
	"tappet/internal/observe/journal"
	"tappet/internal/protocol/wire"
	"tappet/internal/spec"
	"tappet/internal/spec/topologies"
	"tappet/policy"
)

// mostSkipped bounds the members that are listed for one call.
const mostSkipped = 100

// explain fills in whom each call has skipped. It has nothing to say of calls under an earlier release.
func (a *absences) explain(calls []journal.Call, skips []journal.Skip, latest *snapshot.Snapshot) {
	if latest.Target == nil || len(calls) == 0 {
		return
	}
	members, anyAbsent := a.whole(calls[len(calls)-1].Time)
	if !anyAbsent && len(skips) == 0 {
		return
	}
	plans := plansOf(latest.Target.Script, topologies.ForScript(members, latest.Target.Release.Settings))
	for i := range calls {
		call := &calls[i]
		for _, e := range call.Offers {
			lacksWorker := e.Outcome == wire.NoWorker.Code || e.Outcome == journal.Waiting || e.Outcome == journal.Requeued
			if e.Refused != "" || e.Worker == "" && !lacksWorker || e.Time.Before(latest.Target.Release.Time) {
				continue
			}
			fullTags := tagsSkipped(skips, e)
			if !anyAbsent && len(fullTags) == 0 {
				continue
			}
			offered := call.WorkersAsked(e)
			for _, name := range plans.ahead(placement{e.Tag, e.Worker, e.Controller}) {
				if len(call.Skipped) == mostSkipped {
					break
				}
				absence := journal.Absence{Role: string(name.Role), Label: name.Label, Why: a.whyAbsentAt(name, e.Time)}
				if absence.Why == "" && name.Role == spec.RoleWorker && !offered[name.Label] && plans.anyHas(fullTags, name) {
					absence.Why = "recently full"
				}
				if absence.Why != "" && !slices.Contains(call.Skipped, absence) {
					call.Skipped = append(call.Skipped, absence)
				}
			}
		}
	}
}

// tagsSkipped lists the tags whose workers a gateway took for full while the call was on its way to the event.
func tagsSkipped(skips []journal.Skip, e journal.Event) (tags []string) {
	for _, skip := range skips {
		if skip.Covers(e) && !slices.Contains(tags, skip.Tag) {
			tags = append(tags, skip.Tag)
		}
	}
	return tags
}

// placement is where a call ran. With only a tag, it ran nowhere.
type placement struct{ tag, worker, controller string }

// plans remembers its answers, since many calls ask the same.
type plans struct {
	script   *policy.Script
	topology policy.Topology
	passed   map[placement][]roster.Name
	members  map[string]map[roster.Name]bool
}

func plansOf(script *policy.Script, topology policy.Topology) *plans {
	return &plans{script, topology, map[placement][]roster.Name{}, map[string]map[roster.Name]bool{}}
}

func (p *plans) ahead(where placement) []roster.Name {
	if _, known := p.passed[where]; !known {
		p.passed[where] = membersAhead(p.script.Plan(where.tag, &p.topology, ""), where.worker, where.controller)
	}
	return p.passed[where]
}

// anyHas reports whether the member is in the plan of any of the tags.
func (p *plans) anyHas(tags []string, name roster.Name) bool {
	return slices.ContainsFunc(tags, func(tag string) bool {
		if p.members[tag] == nil {
			p.members[tag] = map[roster.Name]bool{}
			for _, member := range p.ahead(placement{tag: tag}) {
				p.members[tag][member] = true
			}
		}
		return p.members[tag][name]
	})
}

// membersAhead lists those that a plan puts before a worker and its controller. For no worker, that is all of them.
func membersAhead(plan policy.Plan, worker, controller string) (ahead []roster.Name) {
	passed := map[roster.Name]bool{}
	pass := func(role spec.Role, label string) {
		if name := (roster.Name{Role: role, Label: label}); label != "" && !passed[name] {
			passed[name] = true
			ahead = append(ahead, name)
		}
	}
	accepts := func(o policy.Offer) bool { return !passed[roster.Name{Role: spec.RoleWorker, Label: o.Worker}] }
	for {
		offers := plan.Candidates(policy.State{Accepts: accepts})
		own := slices.DeleteFunc(slices.Clone(offers), func(o policy.Offer) bool { return o.Worker != worker })
		if len(offers) == 0 || slices.ContainsFunc(own, func(o policy.Offer) bool { return o.Controller == controller }) {
			return ahead
		}
		for _, o := range own {
			pass(spec.RoleController, o.Controller)
		}
		if len(own) > 0 {
			return ahead
		}
		for _, o := range offers {
			pass(spec.RoleController, o.Controller)
			pass(spec.RoleWorker, o.Worker)
		}
	}
}
