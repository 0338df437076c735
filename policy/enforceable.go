package policy

import "tappet/policy/internal/syntax"

// unenforceable names a condition of the rule that nothing on the worker can check. Such a worker gets no offer.
func unenforceable(rule Rule, w Worker) string {
	switch {
	case rule.CapacityUsed > 0 && (w.Direct || w.Unmetered):
		return "capacity_used"
	case !w.Direct:
	case rule.MaxConcurrent > 0:
		return "max_concurrent_invocations"
	case rule.MaxLatency > 0:
		return "max_latency"
	case len(rule.Affinity) > 0:
		return "affinity"
	}
	return ""
}

func checkEnforceable(tag *syntax.Tag, block syntax.Block, topology census, found *Diagnostics) {
	for _, item := range block.Items {
		for _, w := range topology.of(item) {
			switch condition := unenforceable(item.Rule, *w); {
			case condition != "" && w.Direct:
				found.Errorf(item.Pos, `remove the condition, or the worker's "direct: true"`,
					"tag %q: %s needs an invoker, and the worker %q is direct", tag.Name, condition, w.Label)
			case condition != "":
				found.Errorf(item.Pos, `give its platform a "load"`,
					"tag %q: %s needs a figure, and the worker %q has none", tag.Name, condition, w.Label)
			case w.Direct && len(topology.Controllers) > 0 && (w.Distribution == MinMemory || w.Distribution == EqualShares):
				found.Errorf(item.Pos, `give the worker "distribution: shared" or isolated`,
					"tag %q: the distribution %s needs an invoker, and the worker %q is direct", tag.Name, w.Distribution, w.Label)
			}
		}
	}
}
