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
	const mostOfABreach = 12
	type burst struct {
		history.Breach
		tag    string
		period history.Time
	}
	burstOf := func(v history.Violation) burst {
		call := record.Calls[v.Call]
		return burst{v.Breach, call.Tag, call.To / (10 * time.Second)}
	}
	sizes, firsts := map[burst]int{}, []history.Violation{}
	for _, v := range verdict.Violations {
		sizes[burstOf(v)]++
		if sizes[burstOf(v)] == 1 {
			firsts = append(firsts, v)
		}
	}
	told := map[history.Breach]int{}
	for _, v := range firsts {
		told[v.Breach]++
		if told[v.Breach] <= mostOfABreach {
			s.t.Logf("%s, the first of %d: %s", v.Name, sizes[burstOf(v)], record.Explain(v))
		}
	}
}
