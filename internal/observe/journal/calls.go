package journal

import (
	"cmp"
	"slices"
	"time"

	"tappet/internal/protocol/wire"
)

// Call is the events of one request. A chain's has those of its steps.
type Call struct {
	ID       string    `json:"id"`
	Time     time.Time `json:"time"`
	Function string    `json:"function"`
	Tag      string    `json:"tag"`
	AskedTag string    `json:"asked_tag,omitempty"`
	// Outcome, Status and Took are what the caller has had so far. Took is in nanoseconds.
	Outcome string        `json:"outcome"`
	Status  int           `json:"status,omitempty"`
	Took    time.Duration `json:"took"`
	// Offers are in order of time.
	Offers []Event `json:"offers"`
	// Skipped are the members that would have come first, had they been there.
	Skipped []Absence `json:"skipped,omitempty"`
}

// Absence is why a worker or a controller got no offer.
type Absence struct {
	Role  string `json:"role"`
	Label string `json:"label"`
	// Why is down, drained, gone or recently full.
	Why string `json:"why"`
}

// IsUnderWay reports whether the call has yet to end.
func (c Call) IsUnderWay() bool { return c.Outcome == Running || c.Outcome == Waiting }

// WorkersAsked returns those that were offered the call of which end is an event. In a chain, that is one step.
func (c Call) WorkersAsked(end Event) map[string]bool {
	asked := map[string]bool{}
	for _, e := range c.Offers {
		if sameFunction(e, end) && (e.Refused != "" || !e.isOfStep()) {
			asked[e.Worker] = true
		}
	}
	return asked
}

// Calls puts events together, and returns the newest calls first.
func Calls(events []Event) []Call {
	events = slices.Clone(events)
	slices.SortStableFunc(events, func(a, b Event) int { return a.Time.Compare(b.Time) })
	calls, byID := []Call{}, map[string][]Event{}
	for _, e := range events {
		if e.Call == "" {
			calls = append(calls, (&draft{e, []Event{e}}).call())
		} else {
			byID[e.Call] = append(byID[e.Call], e)
		}
	}
	for _, sharing := range byID {
		for _, d := range tellApart(sharing) {
			calls = append(calls, d.call())
		}
	}
	slices.SortStableFunc(calls, func(a, b Call) int { return cmp.Or(b.Time.Compare(a.Time), cmp.Compare(a.ID, b.ID)) })
	return calls
}

// draft is a call that is being put together around the event that says how it ended, or how it stands.
type draft struct {
	end    Event
	events []Event
}

// skew is how far the clocks of two machines are taken to differ at most.
const skew = 2 * time.Second

// tellApart takes the events of one request id, which a caller may have used many times. Each end makes a call.
// Nothing says which of two like calls at the same moment a refusal belongs to, so they share the refusals evenly.
func tellApart(events []Event) []*draft {
	var drafts []*draft
	var refusals, breaks []Event
	for _, e := range events {
		switch {
		case e.Refused != "":
			refusals = append(refusals, e)
		case e.breaksOff():
			breaks = append(breaks, e)
		default:
			drafts = append(drafts, &draft{e, []Event{e}})
		}
	}
	drafts = addBreaks(drafts, breaks)
	return joinChains(addRefusals(drafts, refusals))
}

// breaksOff reports whether a proxy has ended a call that a worker or a chain may have its own end for.
func (e *Event) breaksOff() bool {
	return e.IsFromProxy() && !e.isOfWholeChain() &&
		(e.Outcome == HungUp || e.Outcome == wire.ConnectionLost.Code || e.Outcome == wire.Timeout.Code)
}

func addBreaks(drafts []*draft, breaks []Event) []*draft {
	var alone []*draft
	isOnlyCall := len(drafts) == 1 && len(breaks) == 1
	for _, e := range breaks {
		began, ended := e.span()
		d := firstNear(drafts, began, func(d *draft) bool {
			from, _ := d.end.span()
			isCutShort := d.end.Outcome == HungUp || d.end.Outcome == Running || d.end.Outcome == Waiting
			isDuring := from.After(began.Add(-skew)) && from.Before(ended.Add(skew))
			return len(d.events) == 1 && sameFunction(d.end, e) && isDuring &&
				(isCutShort || isOnlyCall && d.end.Time.After(began))
		})
		if d == nil {
			alone = append(alone, &draft{e, []Event{e}})
			continue
		}
		d.end.Outcome, d.end.Status = e.Outcome, e.Status
		d.events = append(d.events, e)
	}
	drafts = append(drafts, alone...)
	slices.SortStableFunc(drafts, func(a, b *draft) int { return a.end.Time.Compare(b.end.Time) })
	return drafts
}

func addRefusals(drafts []*draft, refusals []Event) []*draft {
	var left []Event
	for _, e := range refusals {
		fits := func(d *draft) bool {
			return sameFunction(d.end, e) && !d.end.isOfWholeChain() && d.end.Time.After(e.Time.Add(-skew))
		}
		isRepeat := func(other Event) bool { return other.Refused == e.Refused && other.Worker == e.Worker }
		if d := bestNear(drafts, e.Time, fits, isRepeat); d != nil {
			d.events = append(d.events, e)
		} else {
			left = append(left, e)
		}
	}
	if left != nil {
		drafts = append(drafts, &draft{left[len(left)-1], left})
	}
	return drafts
}

func joinChains(drafts []*draft) (joined []*draft) {
	chains := slices.DeleteFunc(slices.Clone(drafts), func(d *draft) bool { return !d.end.isOfWholeChain() })
	for _, step := range drafts {
		fits := func(chain *draft) bool {
			began, ended := chain.end.span()
			if step.end.Chain == "" {
				// A direct worker's event, or an older worker's, names neither its chain nor its revision.
				return step.end.Worker != "" && step.end.Revision == "" &&
					!step.end.Time.Before(began) && step.end.Time.Before(ended)
			}
			return chain.end.Function != step.end.Function && step.end.Chain == chain.end.Chain &&
				step.end.Time.After(began.Add(-skew)) && step.end.Time.Before(ended.Add(skew))
		}
		isRepeat := func(other Event) bool { return other.Function == step.end.Function }
		if chain := bestNear(chains, step.end.Time, fits, isRepeat); chain != nil {
			chain.events = append(chain.events, step.events...)
		} else {
			joined = append(joined, step)
		}
	}
	return joined
}

// sameFunction allows for a worker that lacks the function, or knows it only as the wildcard.
func sameFunction(a, b Event) bool {
	isUnnamed := func(e Event) bool { return e.Function == "" || e.Function == "*" }
	return a.Function == b.Function || isUnnamed(a) || isUnnamed(b)
}

// bestNear prefers a draft that ends after t and has no such event yet.
func bestNear(drafts []*draft, t time.Time, fits func(*draft) bool, isRepeat func(Event) bool) *draft {
	isFresh := func(d *draft) bool {
		return fits(d) && !d.end.Time.Before(t) && !slices.ContainsFunc(d.events, isRepeat)
	}
	return cmp.Or(firstNear(drafts, t, isFresh), firstNear(drafts, t, fits))
}

// firstNear looks through the drafts that end soon after t, and then those just before, since clocks differ.
func firstNear(drafts []*draft, t time.Time, fits func(*draft) bool) *draft {
	const reach = 64
	at, _ := slices.BinarySearchFunc(drafts, t, func(d *draft, t time.Time) int { return d.end.Time.Compare(t) })
	for _, d := range drafts[at:min(at+reach, len(drafts))] {
		if fits(d) {
			return d
		}
	}
	for _, d := range slices.Backward(drafts[max(at-reach, 0):at]) {
		if fits(d) {
			return d
		}
	}
	return nil
}

func (d *draft) call() Call {
	slices.SortStableFunc(d.events, func(a, b Event) int { return a.Time.Compare(b.Time) })
	c := Call{
		ID: d.end.Call, Function: d.end.Function, Tag: d.end.Tag, AskedTag: d.end.AskedTag,
		Outcome: cmp.Or(d.end.Outcome, Unrecorded), Status: d.end.Status, Offers: d.events,
	}
	began, ended := d.end.span()
	for _, e := range d.events {
		c.Function = cmp.Or(c.Function, e.Function)
		c.Tag = cmp.Or(c.Tag, e.Tag)
		from, until := e.span()
		if e.breaksOff() && sameFunction(e, d.end) {
			// The worker may have gone on, but the caller has not.
			ended = until
		}
		if from.Before(began) {
			began = from
		}
	}
	c.Time = began
	c.Took = max(ended.Sub(began), 0)
	return c
}
