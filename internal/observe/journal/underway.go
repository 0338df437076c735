package journal

import (
	"strings"
	"time"
)

// UnderWay is a call that has begun. Its owner provides the memory, since every call has one.
type UnderWay struct {
	// Event must not change between Begin and End. Its Time is when the call began here.
	Event
	previous, next *UnderWay
	isListed       bool
}

// Begin lists the call until End or Finish.
func (j *Journal) Begin(call *UnderWay) {
	j.mu.Lock()
	defer j.mu.Unlock()
	call.isListed = true
	call.next = j.underWay
	if call.next != nil {
		call.next.previous = call
	}
	j.underWay = call
}

// End does nothing for a call that is not listed.
func (j *Journal) End(call *UnderWay) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.unlist(call)
}

// unlist needs mu to be held. The call may be nil.
func (j *Journal) unlist(call *UnderWay) {
	if call == nil || !call.isListed {
		return
	}
	if call.previous == nil {
		j.underWay = call.next
	} else {
		call.previous.next = call.next
	}
	if call.next != nil {
		call.next.previous = call.previous
	}
	call.previous, call.next, call.isListed = nil, nil, false
}

// listUnderWay needs mu to be held. Of too many calls it gives the oldest, which nothing else would show.
func (j *Journal) listUnderWay(id string, most int, now time.Time) (events []Event) {
	oldest := j.underWay
	for oldest != nil && oldest.next != nil {
		oldest = oldest.next
	}
	for call := oldest; call != nil && len(events) < most; call = call.previous {
		e := call.Event
		e.Call = strings.Clone(e.Call[:min(len(e.Call), MaxID)])
		e.Took = now.Sub(e.Time)
		if e.Proxy != "" {
			e.Time = now
		}
		e.Time = e.Time.UTC()
		if id == "" || id == e.Call {
			events = append(events, e)
		}
	}
	return events
}
