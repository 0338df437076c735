package journal

import (
	"cmp"
	"slices"
	"time"
)

// Call is the events that share a request id. A chain's steps share their chain's.
type Call struct {
	ID       string    `json:"id"`
	Time     time.Time `json:"time"`
	Function string    `json:"function"`
	Tag      string    `json:"tag"`
	// Offers are in order of time. The last says how the call ended, unless it is still under way.
	Offers []Event `json:"offers"`
}

// Calls puts events together, and returns the newest calls first.
func Calls(events []Event, limit int) []Call {
	events = slices.Clone(events)
	slices.SortStableFunc(events, func(a, b Event) int { return a.Time.Compare(b.Time) })
	calls, places := []Call{}, map[string]int{}
	for _, e := range events {
		i, known := places[e.Call]
		if !known || e.Call == "" {
			i, places[e.Call] = len(calls), len(calls)
			calls = append(calls, Call{ID: e.Call, Time: e.Time.Add(-e.Held)})
		}
		c := &calls[i]
		c.Function = cmp.Or(c.Function, e.Function)
		c.Tag = cmp.Or(c.Tag, e.Tag)
		c.Offers = append(c.Offers, e)
	}
	slices.Reverse(calls)
	return calls[:min(len(calls), limit)]
}
