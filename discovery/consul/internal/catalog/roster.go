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
	roles []spec.Role
	grace time.Duration
	feeds map[feed]*feedState
	// fromDisk holds the members from before a restart that no feed has listed yet. They do not say which datacenter
	// they are in, so they stay until every datacenter has been answering for the grace period.
	fromDisk      []candidate
	fromDiskUntil time.Time
	freshness     damper
}

func newRoster(last discovery.Topology, grace time.Duration) *roster {
	r := &roster{roles: memberRoles, grace: grace, feeds: map[feed]*feedState{}}
	for role, members := range map[spec.Role][]discovery.Member{
		spec.RoleWorker: last.Workers, spec.RoleController: last.Controllers,
	} {
		for _, member := range members {
			r.fromDisk = append(r.fromDisk, candidate{instance{Member: member, unconfirmed: true, held: true}, role})
		}
	}
	return r
}

func (r *roster) setDatacenters(names []string) {
	maps.DeleteFunc(r.feeds, func(f feed, _ *feedState) bool { return !slices.Contains(names, f.datacenter) })
	for _, name := range names {
		for _, role := range r.roles {
			if r.feeds[feed{name, role}] == nil {
				r.feeds[feed{name, role}] = newFeedState()
			}
		}
	}
}

func (r *roster) take(update report, now time.Time) {
	state := r.feeds[update.feed]
	if update.failed {
		state.failing = true
		return
	}
	claimed := r.claim(update)
	if !state.answered {
		state.latest = claimed
	}
	state.accept(update.answer, now.Add(r.grace))
}

// claim removes from fromDisk the members that a report covers, and returns them as that feed's previous answer.
func (r *roster) claim(update report) answer {
	claimed := answer{instances: map[instanceID]instance{}}
	if len(r.fromDisk) == 0 {
		return claimed
	}
	byLabel := map[string][]instance{}
	for _, found := range update.answer.instances {
		byLabel[found.Label] = append(byLabel[found.Label], found)
	}
	r.fromDisk = slices.DeleteFunc(r.fromDisk, func(old candidate) (covered bool) {
		if old.role != update.feed.role {
			return false
		}
		for _, found := range byLabel[old.Label] {
			// A critical instance with this label and another address may date from before the member moved.
			covered = covered || found.Healthy || found.Address == old.Address
			if found.Address == old.Address {
				found.Healthy = old.Healthy
				claimed.instances[found.id] = found
			}
		}
		return covered
	})
	return claimed
}

// answered reports whether some feeds have ever answered, and whether all have.
func (r *roster) answered() (some, all bool) {
	all = len(r.feeds) > 0
	for _, state := range r.feeds {
		some, all = some || state.answered, all && state.answered
	}
	return some, all
}

// topology also reports whether time alone may change it.
func (r *roster) topology(now time.Time) (topology discovery.Topology, unsettled bool) {
	var candidates []candidate
	var problems []string
	var holding bool
	current := len(r.feeds) > 0
	for f, state := range r.feeds {
		instances, waiting := state.instances(now)
		for _, found := range instances {
			candidates = append(candidates, candidate{found, f.role})
		}
		problems = append(problems, state.latest.problems...)
		current = current && state.current()
		holding = holding || len(state.holds) > 0
		unsettled = unsettled || waiting
	}
	r.expireFromDisk(current, now)
	topology = normalize(append(candidates, r.fromDisk...))
	topology.Problems = append(topology.Problems, problems...)
	// Without damping, a lone member's flapping check would flap this flag instead.
	topology.Stale = !r.freshness.filter(current && !holding && len(r.fromDisk) == 0, now)
	return topology.Sorted(), unsettled || topology.Stale && current
}

func (r *roster) expireFromDisk(current bool, now time.Time) {
	switch {
	case !current:
		r.fromDiskUntil = time.Time{}
	case r.fromDiskUntil.IsZero():
		r.fromDiskUntil = now.Add(r.grace)
	case !now.Before(r.fromDiskUntil):
		r.fromDisk = nil
	}
}
