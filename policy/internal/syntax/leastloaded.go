package syntax

import (
	"slices"

	"tappet/internal/source"
)

// Only a proxy's load balancer knows the loads, and it chooses among distinct workers.
// So least_loaded cannot order anything else, and must not pass for a strategy that does.

func (p *parser) tagStrategy(n *source.Node) option[Strategy] {
	if n != nil && Strategy(keyword(n.Text)) == LeastLoaded {
		p.errorf(n.Pos, `for the order among a block's workers, line it up with "workers"`,
			"%s orders workers, not a tag's blocks", LeastLoaded)
		return option[Strategy]{}
	}
	return p.strategyAmong(n, BestFirst, Random, Platform, MinLatency)
}

func (p *parser) checkBlockStrategy(block writtenBlock) {
	if block.strategy.value != LeastLoaded || len(block.items) < 2 {
		return
	}
	if slices.ContainsFunc(block.items, func(item writtenItem) bool { return item.isSet }) {
		p.errorf(block.strategy.pos, `give it to each set, lined up with "set", or put all these workers in one set`,
			"%s orders workers, and this block lists a set among other items", LeastLoaded)
		return
	}
	first := map[string]writtenItem{}
	for _, item := range block.items {
		if earlier, repeated := first[item.label]; repeated {
			p.errorf(item.pos, "it is first given at "+earlier.pos.String()+"; to offer it again, add a block",
				"%s orders each worker once, and %q is listed twice", LeastLoaded, item.label)
			continue
		}
		first[item.label] = item
	}
}
