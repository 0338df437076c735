package catalog

import (
	"cmp"
	"fmt"
	"slices"

	"tappet/discovery"
	"tappet/internal/spec"
	"tappet/internal/util/sorting"
)

// contender is an instance that wants a label and an address to itself.
type contender struct {
	instance
	role spec.Role
}

// withoutDuplicates gives each label of a role, and each address, to one instance.
// Live instances that lose are reported. What a dead process left behind is not.
func withoutDuplicates(contenders []contender) (topology discovery.Topology) {
	type name struct {
		role  spec.Role
		label string
	}
	slices.SortFunc(contenders, byPrecedence)
	labels, addresses := map[name]*contender{}, map[string]*contender{}
	for i := range contenders {
		c := &contenders[i]
		if winner := cmp.Or(labels[name{c.role, c.Label}], addresses[c.Address]); winner != nil {
			if c.Healthy && !c.held {
				topology.Problems = append(topology.Problems, describeClash(c, winner))
			}
			continue
		}
		labels[name{c.role, c.Label}], addresses[c.Address] = c, c
		if c.role == spec.RoleWorker {
			topology.Workers = append(topology.Workers, c.Member)
		} else {
			topology.Controllers = append(topology.Controllers, c.Member)
		}
	}
	return topology
}

// byPrecedence puts the oldest live instance first, so that a newcomer cannot displace a member that works.
// Among the dead, the newest says best where the member will return.
func byPrecedence(a, b contender) int {
	age := cmp.Compare(a.created, b.created)
	if !a.Healthy {
		age = -age
	}
	return cmp.Or(
		sorting.TrueFirst(
			a.Healthy,
			b.Healthy,
		),
		sorting.TrueFirst(!a.unconfirmed, !b.unconfirmed),
		sorting.TrueFirst(!a.held, !b.held),
		age,
		cmp.Compare(a.id.datacenter, b.id.datacenter),
		cmp.Compare(a.id.node, b.id.node),
		cmp.Compare(a.id.service,
			b.id.service),
		cmp.Compare(a.role, b.role),
		cmp.Compare(a.Label, b.Label),
	)
}

func describeClash(loser, winner *contender) string {
	what := "address"
	if loser.role == winner.role && loser.Label == winner.Label {
		what = "label"
	}
	return fmt.Sprintf("%s %q at %s (%s) is left out: %s %q at %s has the same %s",
		loser.role, loser.Label, loser.Address, loser.id, winner.role, winner.Label, winner.Address, what)
}
