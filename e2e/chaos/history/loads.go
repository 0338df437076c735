package history

import (
	"cmp"
	"fmt"
	"slices"
)

// load is a time in which a served call certainly held a slot.
type load struct {
	Span
	call   int
	worker string
	// limit is the loosest max_concurrent_invocations that it can have been admitted under, or zero for none.
	limit int
}

func (c *circumstances) limit() (loosest int) {
	for _, p := range c.plans {
		for _, r := range p.routes {
			if r.worker.Label != c.Worker {
				continue
			}
			if r.rule.Limit == 0 {
				return 0
			}
			loosest = max(loosest, r.rule.Limit)
		}
	}
	return loosest
}

// checkLoads holds runs to their rules. Functions do not see in which order calls were admitted,
// but whichever of several came last must have found the others there.
func (h *History) checkLoads(loads []load) (violations []Violation) {
	slices.SortFunc(loads, func(a, b load) int { return cmp.Compare(a.From, b.From) })
	running := map[string][]load{}
	for _, next := range loads {
		now := append(slices.DeleteFunc(running[next.worker], func(l load) bool { return l.To <= next.From }), next)
		running[next.worker] = now
		limited, loosest := 0, 0
		for _, l := range now {
			if l.limit > 0 {
				limited, loosest = limited+1, max(loosest, l.limit)
			}
		}
		if slots := find(h.Layout.Workers, next.worker).Slots; len(now) > slots {
			violations = append(violations, Violation{
				OverRule, next.call, fmt.Sprintf("%s ran %d calls in %d slots", next.worker, len(now), slots),
			})
		} else if next.limit > 0 && limited > loosest {
			violations = append(violations, Violation{
				OverRule, next.call,
				fmt.Sprintf("%s ran %d calls that were limited to %d", next.worker, limited, loosest),
			})
		}
	}
	return violations
}
