package allocate

import (
	"slices"

	"tappet/policy"
)

// tiersOf lists the workers that a tag permits, the most preferred first.
// Those that the script leaves unordered share a tier.
func (a *Allocator) tiersOf(in Input, tag string) [][]string {
	if a.generation != in.Generation || a.tiers == nil {
		a.generation, a.tiers = in.Generation, map[string][][]string{}
	}
	if _, known := a.tiers[tag]; !known {
		var tiers [][]string
		for _, stage := range in.Script.Plan(tag, &in.Topology, "").Stages {
			tiers = append(tiers, tiersBelow(policy.Node{Order: stage.Order, Children: stage.Blocks})...)
		}
		seen := map[string]bool{}
		for i := range tiers {
			tiers[i] = slices.DeleteFunc(tiers[i], func(worker string) bool {
				repeated := seen[worker]
				seen[worker] = true
				return repeated
			})
		}
		a.tiers[tag] = slices.DeleteFunc(tiers, func(tier []string) bool { return len(tier) == 0 })
	}
	return a.tiers[tag]
}

func tiersBelow(n policy.Node) (tiers [][]string) {
	if n.Offer != nil {
		return [][]string{{n.Offer.Worker}}
	}
	for _, child := range n.Children {
		for i, tier := range tiersBelow(child) {
			if n.Order == policy.BestFirst || i >= len(tiers) {
				tiers = append(tiers, tier)
			} else {
				tiers[i] = append(tiers[i], tier...)
			}
		}
	}
	return tiers
}
