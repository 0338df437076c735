package history

import (
	"slices"
	"strings"
)

// checkRules holds runs to affinity and capacity_used. A witness does not see when a call was admitted,
// so a rule counts as broken only if it was so from the call's arrival to its start.
func (c *circumstances) checkRules(report reporter) {
	for _, run := range c.runs {
		kept := func(r route) bool {
			return r.worker.Label == run.Worker && !c.breaks(r.rule, run.Worker, Span{c.From, run.At})
		}
		if !c.anyRoute(kept) && c.anyRoute(to(run.Worker)) {
			report(OverRule, "it ran on %s, where its rule did not hold", run.Worker)
		}
	}
}

func (c *circumstances) breaks(rule Rule, worker string, admitted Span) bool {
	// While a worker or its instance is paused, what it counts is older than what its witness knows.
	if rule.Affinity == "" && rule.Capacity == 0 || slices.ContainsFunc(c.recent, func(f *Fault) bool {
		paused := f.Effect == Freezes && f.touches(worker) || f.touchesInstanceOn(worker)
		return paused && admitted.overlaps(Span{f.From, f.To + lag})
	}) {
		return false
	}
	if rule.Capacity > 0 &&
		c.readings(worker, func(percent int) bool { return percent >= rule.Capacity }).cover(admitted) {
		return true
	}
	tag, shunned := strings.CutPrefix(rule.Affinity, "!")
	if shunned {
		return c.presence(worker, tag).certain.cover(admitted)
	}
	return tag != "" && len(c.presence(worker, tag).possible.within(admitted)) == 0
}
