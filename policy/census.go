package policy

import (
	"slices"

	"tappet/policy/internal/syntax"
)

// selector is the workers that an item means, whatever its rule.
type selector struct {
	isSet bool
	label string
}

// census indexes a topology by set and zone, so that checking a script does not go through every worker for every
// item.
type census struct {
	*Topology
	selected map[selector][]*Worker
}

func newCensus(topology *Topology) census {
	c := census{topology, map[selector][]*Worker{}}
	for i := range topology.Workers {
		w := &topology.Workers[i]
		selectors := []selector{{isSet: true}, {label: w.Label}}
		for _, set := range w.Sets {
			selectors = append(selectors, selector{true, set})
		}
		for _, s := range selectors {
			c.selected[s] = append(c.selected[s], w)
		}
	}
	return c
}

func (c census) of(item syntax.Item) []*Worker { return c.selected[selector{item.IsSet, item.Label}] }

// some reports whether the block has such a worker.
func (c census) some(block syntax.Block, such func(*Worker) bool) bool {
	return slices.ContainsFunc(block.Items, func(item syntax.Item) bool { return slices.ContainsFunc(c.of(item), such) })
}
