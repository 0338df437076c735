package rollout

import (
	"slices"

	"tappet/discovery"
	"tappet/internal/control/release"
	"tappet/policy"
	"tappet/xds"
)

// Generation is a release on a topology. Health is no part of it. Nobody changes one.
type Generation struct {
	// ID is a content hash, so control planes with the same inputs agree on it, and can share their members' acks.
	ID      string
	Release *release.Prepared
	Members discovery.Topology
	// Script is the release's, without the members that would break an invariant.
	Script *policy.Script
	Config *xds.Config

	membersHash string
	// workers is by label.
	workers  map[string]*discovery.Member
	catalogs *catalogs
}

// NextGeneration returns the generation of a release on a topology. That is previous, which may be nil,
// if nothing that matters has changed.
func NextGeneration(
	previous *Generation, r *release.Prepared, topology discovery.Topology, revokedGateways ...string,
) (*Generation, error) {
	g := &Generation{Release: r}
	if previous != nil && sameMembers(previous.Members, topology) {
		g.Members = previous.Members
		g.membersHash = previous.membersHash
	} else {
		g.Members = discovery.Topology{Workers: planned(topology.Workers), Controllers: planned(topology.Controllers)}
		g.membersHash = release.Hash(g.Members)
	}
	g.ID = release.Hash(r.ID, g.membersHash)
	if len(revokedGateways) > 0 {
		g.ID = release.Hash(g.ID, revokedGateways)
	}
	if previous != nil && previous.ID == g.ID {
		return previous, nil
	}
	g.indexWorkers(previous)
	g.Script = r.Fences.On(g.Members)
	var err error
	// This only checks. Each xDS stream compiles what it needs, on its own goroutine.
	g.Config, err = xds.NewConfig(xds.Input{
		Generation: g.ID, Version: r.Version,
		Script: g.Script, Functions: r.Functions, Settings: r.Settings, Invariants: r.Invariants, Members: g.Members,
		RevokedGateways: revokedGateways,
	})
	return g, err
}

func planned(members []discovery.Member) []discovery.Member {
	result := slices.Grow([]discovery.Member(nil), len(members))
	for _, m := range members {
		result = append(result, asPlanned(m))
	}
	return result
}

// asPlanned drops what no plan depends on. The first release's control planes do not learn a worker's CPU from Consul,
// so with it they would compute another id.
func asPlanned(m discovery.Member) discovery.Member {
	m.Healthy = true
	m.CPU = 0
	return m
}

func sameMembers(planned, topology discovery.Topology) bool {
	same := func(a, b discovery.Member) bool {
		return a.Address == b.Address && a.Draining == b.Draining && a.Equal(asPlanned(b).Profile)
	}
	return slices.EqualFunc(planned.Workers, topology.Workers, same) &&
		slices.EqualFunc(planned.Controllers, topology.Controllers, same)
}
