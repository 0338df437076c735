package control

import (
	"slices"

	"tappet/discovery"
	"tappet/xds"
)

// generation is a release on a topology. Health is no part of it.
type generation struct {
	id        string
	release   *release
	members   discovery.Topology
	membersID string
	config    *xds.Config
}

func (p *Plane) retarget() {
	if p.release == nil {
		return
	}
	var members discovery.Topology
	var membersID string
	last := p.target
	if last != nil && sameMembers(last.members.Workers, p.topology.Workers) &&
		sameMembers(last.members.Controllers, p.topology.Controllers) {
		members, membersID = last.members, last.membersID
	} else {
		members = discovery.Topology{
			Workers: withoutHealth(p.topology.Workers), Controllers: withoutHealth(p.topology.Controllers),
		}
		membersID = digest(members)
	}
	id := digest(p.release.id, membersID)
	if p.target != nil && p.target.id == id {
		return
	}
	config, err := xds.NewConfig(xds.Input{
		Generation: id, Version: p.release.Version,
		Script: p.release.script, Functions: p.release.Functions, Settings: p.release.Settings, Members: members,
	})
	if err != nil {
		p.refused = err.Error()
		return
	}
	previous := p.target
	p.target = (&generation{id, p.release, members, membersID, config})
	if previous == nil || previous.release != p.release {
		p.writeAhead()
	}
}

func withoutHealth(members []discovery.Member) []discovery.Member {
	members = slices.Clone(members)
	for i := range members {
		members[i].Healthy = true
	}
	return members
}

// sameMembers disregards health.
func sameMembers(a, b []discovery.Member) bool {
	return slices.EqualFunc(a, b, func(a, b discovery.Member) bool {
		return a.Address == b.Address && a.Draining == b.Draining && a.Equal(b.Profile)
	})
}
