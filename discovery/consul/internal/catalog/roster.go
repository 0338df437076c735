package catalog

import (
	"maps"
	"slices"
	"time"

	"tappet/discovery"
	"tappet/internal/spec"
)

var memberRoles = []spec.Role{spec.RoleWorker, spec.RoleController}

// roster merges the feeds into a topology. It does no I/O and reads no clock.
type roster struct {
	roles   []spec.Role
	grace   time.Duration
	beliefs map[feed]*belief
	// inherited holds the members from disk that no feed has mentioned yet. They do not say which datacenter
	// they are in, so they stay until every datacenter has been answering for the grace period.
	inherited      []contender
	inheritedUntil time.Time
	freshness      damper
}

func newRoster(last discovery.Topology, grace time.Duration) *roster {
	r := &roster{roles: memberRoles, grace: grace, beliefs: map[feed]*belief{}}
	for role, members := range map[spec.Role][]discovery.Member{
		spec.RoleWorker: last.Workers, spec.RoleController: last.Controllers,
	} {
		for _, member := range members {
			r.inherited = append(r.inherited, contender{instance{Member: member, unconfirmed: true, held: true}, role})
		}
	}
	return r
}

func (r *roster) setDatacenters(names []string) {
	maps.DeleteFunc(r.beliefs, func(f feed, _ *belief) bool { return !slices.Contains(names, f.datacenter) })
	for _, name := range names {
		for _, role := range r.roles {
			if r.beliefs[feed{name, role}] == nil {
				r.beliefs[feed{name, role}] = newBelief()
			}
		}
	}
}

func (r *roster) take(news report, now time.Time) {
	b := r.beliefs[news.feed]
	if news.failed {
		b.failing = true
		return
	}
	claimed := r.claim(news)
	if !b.answered {
		b.latest = claimed
	}
	b.accept(news.answer, now.Add(r.grace))
}

// claim takes the members that a report speaks for out of the inheritance, and returns them as its feed would have.
func (r *roster) claim(news report) answer {
	claimed := answer{instances: map[instanceID]instance{}}
	if len(r.inherited) == 0 {
		return claimed
	}
	byLabel := map[string][]instance{}
	for _, found := range news.answer.instances {
		byLabel[found.Label] = append(byLabel[found.Label], found)
	}
	r.inherited = slices.DeleteFunc(r.inherited, func(old contender) (spokenFor bool) {
		if old.role != news.feed.role {
			return false
		}
		for _, found := range byLabel[old.Label] {
			// A dead namesake elsewhere may be a leftover from before the member moved.
			spokenFor = spokenFor || found.Healthy || found.Address == old.Address
			if found.Address == old.Address {
				found.Healthy = old.Healthy
				claimed.instances[found.id] = found
			}
		}
		return spokenFor
	})
	return claimed
}

// heard reports whether some feeds have ever answered, and whether all have.
func (r *roster) heard() (some, all bool) {
	all = len(r.beliefs) > 0
	for _, b := range r.beliefs {
		some, all = some || b.answered, all && b.answered
	}
	return some, all
}

// topology also reports whether time alone may change it.
func (r *roster) topology(now time.Time) (topology discovery.Topology, unsettled bool) {
	var contenders []contender
	var problems []string
	current, holding := len(r.beliefs) > 0, false
	for f, b := range r.beliefs {
		instances, waiting := b.instances(now)
		for _, found := range instances {
			contenders = append(contenders, contender{found, f.role})
		}
		problems = append(problems, b.latest.problems...)
		current, holding, unsettled = current && b.current(), holding || len(b.holds) > 0, unsettled || waiting
	}
	r.ageInheritance(current, now)
	topology = withoutDuplicates(append(contenders, r.inherited...))
	topology.Problems = append(topology.Problems, problems...)
	// Without damping, a lone member's flapping check would flap this flag instead.
	topology.Stale = !r.freshness.filter(current && !holding && len(r.inherited) == 0, now)
	return topology.Sorted(), unsettled || topology.Stale && current
}

func (r *roster) ageInheritance(current bool, now time.Time) {
	switch {
	case !current:
		r.inheritedUntil = time.Time{}
	case r.inheritedUntil.IsZero():
		r.inheritedUntil = now.Add(r.grace)
	case !now.Before(r.inheritedUntil):
		r.inherited = nil
	}
}
