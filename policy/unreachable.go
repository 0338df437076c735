package policy

import (
	"slices"

	"tappet/policy/internal/syntax"
)

// CheckUse warns about each tag that no call can have. The default tag is also a followup, so it always counts as used.
func (s *Script) CheckUse(used func(tag string) bool) Diagnostics {
	var found Diagnostics
	for _, tag := range s.tags {
		if tag.Name != DefaultTag && !used(tag.Name) {
			found.Warnf(tag.Pos, "pin a function to it, or remove it",
				"tag %q: no function is pinned to it, and no caller can choose it", tag.Name)
		}
	}
	return found
}

// checkShadows warns about a block that can never take a call, since an earlier block makes each of its offers under a
// rule that is no stricter. That holds on any topology.
func checkShadows(tag *syntax.Tag, found *Diagnostics) {
	if tag.Strategy != BestFirst || len(tag.Blocks) < 2 {
		return
	}
	type written struct {
		block *syntax.Block
		rule  Rule
	}
	earlier := map[selector][]written{}
	for i := range tag.Blocks {
		block := &tag.Blocks[i]
		covers := func(item syntax.Item, by selector) bool {
			return slices.ContainsFunc(earlier[by], func(e written) bool {
				return carriesAll(e.block, block) && noHarder(e.rule, item.Rule)
			})
		}
		if len(block.Items) > 0 && !slices.ContainsFunc(block.Items, func(item syntax.Item) bool {
			return !covers(item, selector{isSet: true}) && !covers(item, selector{item.IsSet, item.Label})
		}) {
			found.Warnf(block.Pos, `remove it, move it up, or give the blocks above an "invalidate"`,
				"tag %q: block %d is never reached: the blocks above offer the same workers on terms no harder", tag.Name, i+1)
			continue
		}
		for _, item := range block.Items {
			key := selector{item.IsSet, item.Label}
			if n := len(earlier[key]); n == 0 || earlier[key][n-1].block != block {
				earlier[key] = append(earlier[key], written{block, item.Rule})
			}
		}
	}
}

// carriesAll reports whether every controller that can carry the later block can at that moment carry the earlier.
func carriesAll(earlier, later *syntax.Block) bool {
	return earlier.Controller == "" || earlier.Controller == later.Controller &&
		(earlier.Tolerance == later.Tolerance || earlier.Tolerance == syntax.TolerateAll || later.Tolerance == syntax.TolerateNone)
}

// noHarder reports whether a holds whenever b does.
func noHarder(a, b Rule) bool {
	within := func(a, b float64) bool { return a == 0 || b > 0 && b <= a }
	return within(a.CapacityUsed, b.CapacityUsed) && within(float64(a.MaxConcurrent), float64(b.MaxConcurrent)) &&
		within(a.MaxLatency, b.MaxLatency) &&
		!slices.ContainsFunc(a.Affinity, func(tag string) bool { return !slices.Contains(b.Affinity, tag) })
}

// checkCarried warns about a block that has workers, none of which its controllers may use.
func checkCarried(tag *syntax.Tag, block syntax.Block, topology census, found *Diagnostics) {
	_, known := topology.controller(block.Controller)
	if len(topology.Controllers) == 0 || block.Controller != "" && !known {
		return
	}
	isolated := func(w *Worker) bool { return w.Distribution == Isolated }
	if topology.some(block, func(w *Worker) bool { return !isolated(w) }) || !topology.some(block, isolated) {
		return
	}
	for range newPlanner(topology.Topology, "").block(block, anyZone).Offers() {
		return
	}
	found.Warnf(block.Pos, "an isolated worker takes calls only from a controller in its own zone",
		"tag %q: the block is never reached: no controller that may carry it may use its workers", tag.Name)
}
