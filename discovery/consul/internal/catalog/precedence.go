package catalog

import (
	"cmp"
	"slices"

	"tappet/discovery"
	"tappet/internal/spec"
	"tappet/internal/util/sorting"
)

// candidate is an instance that may share its label or address with another.
type candidate struct {
	instance
	role spec.Role
}

// normalize gives each label of a role, and each address, to one instance. It reports the live instances that lose.
func normalize(candidates []candidate) discovery.Topology {
	slices.SortFunc(candidates, byPrecedence)
	ordered := make([]discovery.Candidate, len(candidates))
	for i, c := range candidates {
		ordered[i] = discovery.Candidate{Member: c.Member, Role: c.role, Leftover: !c.Healthy || c.held}
		if c.id != (instanceID{}) {
			ordered[i].Origin = c.id.String()
		}
	}
	return discovery.Normalize(ordered)
}

// byPrecedence puts the oldest live instance first, so that a newcomer cannot displace a member that works.
// Among critical instances the newest comes first, since the member most likely returns at that address.
func byPrecedence(a, b candidate) int {
	age := cmp.Compare(a.created, b.created)
	if !a.Healthy {
		age = -age
	}
	return cmp.Or(
		sorting.TrueFirst(a.Healthy, b.Healthy),
		sorting.TrueFirst(!a.unconfirmed, !b.unconfirmed),
		sorting.TrueFirst(!a.held, !b.held),
		age,
		cmp.Compare(a.id.datacenter, b.id.datacenter),
		cmp.Compare(a.id.node, b.id.node),
		cmp.Compare(a.id.service, b.id.service),
		cmp.Compare(a.role, b.role),
		cmp.Compare(a.Label, b.Label),
	)
}
