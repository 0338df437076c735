// Package journal keeps the last offers that a worker or a proxy saw, and puts them together as calls and traffic.
package journal

import (
	"slices"
	"sync"
	"time"
	"unique"

	"tappet/internal/protocol/wire"
)

const (
	// Kept is how many events a journal holds.
	Kept = 8192
	// MaxID is how much of a request id counts.
	MaxID = 64
)

// Event is one offer with its answer. With no worker or controller, it is a proxy's word on the whole call:
// an error that it gave, a caller's hanging up, a wait, or a chain's reply. Its Time is then the end of its Took.
type Event struct {
	// Call is the request id, and Time is by the clock of whoever saw the event.
	Call       string    `json:"call"`
	Time       time.Time `json:"time"`
	Function   string    `json:"function,omitempty"`
	Revision   string    `json:"revision,omitempty"`
	Tag        string    `json:"tag,omitempty"`
	Worker     string    `json:"worker,omitempty"`
	Controller string    `json:"controller,omitempty"`
	// Proxy is the label of the proxy whose word it is. The first release leaves it out.
	Proxy string `json:"proxy,omitempty"`
	// Chain is the one that the call is a step of. In a chain's own event it equals Function.
	Chain string `json:"chain,omitempty"`
	// AskedTag is the start of what the caller named, if the gateway refused that tag.
	AskedTag string `json:"asked_tag,omitempty"`
	// MayWait says that the offer gave leave to queue, as the second round does.
	MayWait bool `json:"may_wait,omitempty"`

	// Refused is why the call went on. Otherwise Outcome is one of the constants below, or one of Tappet's error codes.
	Refused wire.Reason `json:"refused,omitempty"`
	Outcome string      `json:"outcome,omitempty"`
	Status  int         `json:"status,omitempty"`
	// Took includes Waited. Both are in nanoseconds.
	Waited time.Duration `json:"waited,omitempty"`
	Took   time.Duration `json:"took"`
	// Held is how long the call had been on its way when the waiting room sent it here. It is zero for any other offer.
	Held time.Duration `json:"held,omitempty"`
}

// OwnProxy is the Proxy of a supervisor's events, until a control plane puts the gateway's label there.
const OwnProxy = "-"

// The outcomes that are no error code.
const (
	OK, ClientError, ServerError, HungUp = "ok", "4xx", "5xx", "hung_up"
	// Running and Waiting are for calls that have not ended. Only a query with UnderWay gets those.
	Running, Waiting = "running", "waiting"
	// Requeued is for an asynchronous call that found no worker, and is back in its queue.
	Requeued = "requeued"
	// Unrecorded is for a Call of which only refusals are left.
	Unrecorded = "unrecorded"
)

// IsFromProxy reports whether an event that a control plane has gathered is about a whole call, and not one offer.
func (e *Event) IsFromProxy() bool { return e.Worker == "" && e.Controller == "" && e.Refused == "" }

func (e *Event) isOfWholeChain() bool { return e.Chain != "" && e.Chain == e.Function }

func (e *Event) isOfStep() bool { return e.Chain != "" && e.Chain != e.Function }

// span returns when the call began and ended, as far as the event shows.
func (e *Event) span() (began, ended time.Time) {
	if e.IsFromProxy() {
		return e.Time.Add(-e.Took), e.Time
	}
	return e.Time.Add(-e.Held), e.Time.Add(e.Took)
}

// OutcomeOf is the outcome of a call that its function answered.
func OutcomeOf(status int) string {
	switch {
	case status == 0:
		return HungUp
	case status >= 500:
		return ServerError
	case status >= 400:
		return ClientError
	}
	return OK
}

// kind is what many events have in common.
type kind struct {
	function, revision, tag, worker, controller, outcome string
	proxy, chain, askedTag                               string
	refused                                              wire.Reason
	mayWait                                              bool
}

// entry shares no memory with its request, and is small, since a journal is always being written.
type entry struct {
	kind         unique.Handle[kind]
	time         int64
	waited, took time.Duration
	held         time.Duration
	status       uint16
	idLength     uint8
	id           [MaxID]byte
}

// Journal is safe for concurrent use. The zero Journal is ready to use.
type Journal struct {
	mu sync.Mutex
	// entries grows to Kept. From then on, the oldest is at next.
	entries []entry
	next    int
	// underWay is the head of a list.
	underWay *UnderWay
	// skips are oldest first. One that goes on has no Until.
	skips []*Skip
}

// Add keeps an event, in place of the oldest.
func (j *Journal) Add(e *Event) { j.Finish(nil, e) }

// Finish is End and Add in one step, so that no query finds the call twice or not at all.
func (j *Journal) Finish(call *UnderWay, e *Event) {
	kept := entry{
		kind: unique.Make(kind{
			e.Function, e.Revision, e.Tag, e.Worker, e.Controller, e.Outcome,
			e.Proxy, e.Chain, e.AskedTag, e.Refused, e.MayWait,
		}),
		time: e.Time.UnixNano(), waited: e.Waited, took: e.Took, held: e.Held, status: uint16(e.Status),
	}
	kept.idLength = uint8(copy(kept.id[:], e.Call))
	j.mu.Lock()
	defer j.mu.Unlock()
	j.unlist(call)
	if len(j.entries) < Kept {
		j.entries = append(j.entries, kept)
		if len(j.entries) == Kept {
			// This frees the spare capacity, which would never be used.
			j.entries = slices.Clone(j.entries)
		}
		return
	}
	j.entries[j.next], j.next = kept, (j.next+1)%Kept
}

// Query asks for the events of one call, or for the last ones of any, or for traffic.
type Query struct {
	Call    string `json:"call,omitempty"`
	Last    int    `json:"last,omitempty"`
	Traffic bool   `json:"traffic,omitempty"`
	// UnderWay also asks for up to Last calls that have not ended.
	UnderWay bool `json:"under_way,omitempty"`
}

// Answer is that of one journal, or of several appended.
type Answer struct {
	Events []Event `json:"events,omitempty"`
	Rates  []Rate  `json:"rates,omitempty"`
}

// Append adds another journal's answer.
func (a *Answer) Append(other Answer) {
	a.Events = append(a.Events, other.Events...)
	a.Rates = append(a.Rates, other.Rates...)
}

// Answer answers a query.
func (j *Journal) Answer(q Query, now time.Time) (answer Answer) {
	j.mu.Lock()
	defer j.mu.Unlock()
	id := q.Call[:min(len(q.Call), MaxID)]
	for e := range j.newestFirst {
		if len(answer.Events) >= q.Last {
			break
		}
		if id == "" || id == string(e.id[:e.idLength]) {
			answer.Events = append(answer.Events, e.event())
		}
	}
	slices.Reverse(answer.Events)
	if q.UnderWay {
		answer.Events = append(answer.Events, j.listUnderWay(id, q.Last, now)...)
	}
	if q.Traffic {
		answer.Rates = j.rates(now)
	}
	return answer
}

func (j *Journal) newestFirst(yield func(*entry) bool) {
	for i := len(j.entries) - 1; i >= 0 && yield(&j.entries[(j.next+i)%len(j.entries)]); {
		i--
	}
}

func (e *entry) event() Event {
	k := e.kind.Value()
	return Event{
		Call:       string(e.id[:e.idLength]),
		Time:       time.Unix(0, e.time).UTC(),
		Function:   k.function,
		Revision:   k.revision,
		Tag:        k.tag,
		Worker:     k.worker,
		Controller: k.controller,
		Proxy:      k.proxy,
		Chain:      k.chain,
		AskedTag:   k.askedTag,
		MayWait:    k.mayWait,
		Refused:    k.refused,
		Outcome:    k.outcome,
		Status:     int(e.status),
		Waited:     e.waited,
		Took:       e.took,
		Held:       e.held,
	}
}
