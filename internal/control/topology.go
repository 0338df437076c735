package control

import (
	"cmp"
	"fmt"
	"slices"

	"tappet/discovery"
	"tappet/internal/spec"
	"tappet/xds"
)

// compose lays what members and operators have said over what discovery found.
func (p *Plane) compose() discovery.Topology {
	topology := p.discovered.Sorted()
	marks := p.stored.Marks
	drained := map[spec.Role][]string{spec.RoleWorker: marks.DrainedWorkers, spec.RoleController: marks.DrainedControllers}
	for role, members := range byRole(&topology) {
		if p.options.Source == nil || topology.Stale {
			*members = p.withJoined(role, *members, &topology.Problems)
		}
		*members = slices.DeleteFunc(*members, func(m discovery.Member) bool { return p.isDismissed(role, m) })
		for i := range *members {
			m := &(*members)[i]
			s := p.roster.members[keyOf(role, *m)]
			if !p.options.SourceKnowsHealth {
				m.Healthy = p.alive(s)
			}
			m.Draining = m.Draining || s != nil && s.Leaving
		}
	}
	p.withDirect(&topology)
	for role, members := range byRole(&topology) {
		for i, m := range *members {
			(*members)[i].Draining = m.Draining || slices.Contains(drained[role], m.Label) ||
				slices.Contains(marks.DrainedZones, m.Zone)
		}
	}
	// A controller that has gone is down, which is not the same as never having been there.
	for label, zone := range marks.ControllerZones {
		if !p.options.Supervised &&
			!slices.ContainsFunc(topology.Controllers, func(c discovery.Member) bool { return c.Label == label }) {
			topology.Controllers = append(topology.Controllers, discovery.Member{
				Profile: spec.Profile{Label: label, Zone: zone}, Draining: true,
			})
		}
	}
	return topology.Sorted()
}

// isDismissed ends when a later process has the address.
func (p *Plane) isDismissed(role spec.Role, m discovery.Member) bool {
	since, dismissed := p.dismissed[m.Address]
	if !dismissed {
		return false
	}
	if s := p.roster.members[keyOf(role, m)]; s != nil && s.Started.After(since) {
		delete(p.dismissed, m.Address)
		return false
	}
	return true
}

func (p *Plane) alive(s *sighting) bool {
	return s != nil && s.Ready && (s.linked || !p.options.Supervised && s.absence <= relinkGrace)
}

// withJoined adds the members that have a link.
// With no discovery, or none that can be reached, their word is the best there is.
func (p *Plane) withJoined(role spec.Role, members []discovery.Member, problems *[]string) []discovery.Member {
	var joined []*sighting
	for key, s := range p.roster.members {
		if key.role == role && (s.linked || !s.Leaving) {
			joined = append(joined, s)
		}
	}
	// Of those that claim one label or address, the oldest that is there to stay has it.
	rank := func(s *sighting) int { return 2*count(s.Leaving) + count(!s.linked) }
	slices.SortFunc(joined, func(a, b *sighting) int {
		if order := cmp.Or(rank(a)-rank(b), a.Started.Compare(b.Started)); order != 0 {
			return order
		}
		return cmp.Compare(a.Address, b.Address)
	})
	labels, addresses := make(map[string]*sighting, len(joined)), make(map[string]*sighting, len(joined))
	draining := map[string]bool{}
	for _, m := range members {
		draining[m.Label] = m.Draining
	}
	var chosen []*sighting
	for _, s := range joined {
		if other := cmp.Or(labels[s.Profile.Label], addresses[s.Address]); other != nil {
			if s.linked && !s.Leaving {
				*problems = append(
					*problems,
					fmt.Sprintf("the %s %q at %s is left out: %q at %s came first, and has its label or address",
						role, s.Profile.Label, s.Address, other.Profile.Label, other.Address),
				)
			}
			continue
		}
		if _, known := draining[s.Profile.Label]; known && !p.alive(s) {
			continue
		}
		labels[s.Profile.Label], addresses[s.Address] = s, s
		chosen = append(chosen, s)
	}
	slices.SortFunc(chosen, func(a, b *sighting) int { return cmp.Compare(a.Profile.Label, b.Profile.Label) })
	merged := slices.Grow([]discovery.Member(nil), len(chosen))
	for _, s := range chosen {
		merged = append(merged, discovery.Member{
			Profile: s.Profile, Address: s.Address, Healthy: p.alive(s), Draining: draining[s.Profile.Label],
		})
	}
	for _, m := range members {
		if labels[m.Label] == nil && addresses[m.Address] == nil {
			merged = append(merged, m)
		}
	}
	return merged
}

func count(condition bool) int {
	if condition {
		return 1
	}
	return 0
}

// health does not give up a member that we can hear, whatever discovery says:
// its check may only be late, as after a cut link.
func (p *Plane) health() xds.Health {
	health := xds.Health{Failing: map[string]bool{}, Lost: map[string]bool{}}
	for role, members := range byRole(&p.topology) {
		for _, m := range *members {
			if m.Healthy || m.Address == "" {
				continue
			}
			health.Failing[m.Address] = true
			if !p.alive(p.roster.members[keyOf(role, m)]) {
				health.Lost[m.Address] = true
			}
		}
	}
	return health
}
