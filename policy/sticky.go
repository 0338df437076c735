package policy

import (
	"slices"

	"tappet/policy/internal/syntax"
)

// StickyPlan is Plan for calls that Platform orders by a key of their own. It has the same offers in the same orders.
//
// But where Platform orders a block's items apart, each item keeps its position, as an empty node if it has no offer,
// and is never an offer or a controller itself. So the groups that a key chooses among stay the same
// whoever joins or leaves.
func (s *Script) StickyPlan(name string, topology *Topology, gatewayZone string) Plan {
	p := s.plannerFor(name, topology, gatewayZone)
	p.keepsPositions = true
	return s.plan(name, p)
}

// inPosition groups the items' nodes as StickyPlan says. An empty one gets the others' mean weight,
// so that equal weights stay equal.
func inPosition(items []Node) Node {
	total, present := 0, 0
	for _, item := range items {
		if !item.empty() {
			total += max(item.Weight, 1)
			present++
		}
	}
	positions := make([]Node, len(items))
	for i, item := range items {
		positions[i] = Node{Order: BestFirst, Weight: total / max(present, 1)}
		if !item.empty() {
			positions[i] = Node{Order: BestFirst, Weight: item.Weight, Children: []Node{item}}
		}
	}
	return Node{Order: Platform, Children: positions}
}

// ChoosesBy reports whether a tag, or its followup, leaves a choice among blocks, items or a set's workers
// to the strategy.
func (s *Script) ChoosesBy(name string, strategy Strategy) bool {
	tag := s.tagOrDefault(name)
	if tag == nil {
		return false
	}
	if tag.Strategy == strategy && len(tag.Blocks) > 1 {
		return true
	}
	for _, block := range tag.Blocks {
		if block.Strategy == strategy && len(block.Items) > 1 || anItemHas(block, strategy) {
			return true
		}
	}
	return tag.FollowsDefault && s.byName[DefaultTag] != nil && s.ChoosesBy(DefaultTag, strategy)
}

func anItemHas(block syntax.Block, strategy Strategy) bool {
	return slices.ContainsFunc(block.Items, func(item syntax.Item) bool { return item.Strategy == strategy })
}
