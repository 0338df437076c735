package chaos

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"tappet/e2e/chaos/history"
)

func tally(faults []history.Fault) string {
	counts := map[string]int{}
	for _, f := range faults {
		counts[f.Name]++
	}
	var text []string
	for _, name := range slices.Sorted(maps.Keys(counts)) {
		text = append(text, fmt.Sprint(name, " ", counts[name]))
	}
	return strings.Join(text, ", ")
}

// report explains the first of each burst of violations, since one cause breaks many calls.
func (s *system) report(record *history.History, verdict history.Verdict) {
	type burst struct {
		why    string
		period history.Time
	}
	sizes, firsts := map[burst]int{}, []history.Violation{}
	burstOf := func(v history.Violation) burst { return burst{v.Why, record.Calls[v.Call].To / (10 * time.Second)} }
	for _, v := range verdict.Violations {
		sizes[burstOf(v)]++
		if sizes[burstOf(v)] == 1 {
			firsts = append(firsts, v)
		}
	}
	for _, v := range firsts[:min(len(firsts), 50)] {
		s.t.Logf("the first of %d: %s", sizes[burstOf(v)], record.Explain(v))
	}
}
