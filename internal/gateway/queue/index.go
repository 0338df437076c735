package queue

import (
	"cmp"
	"container/heap"
	"slices"
	"strings"
	"time"
	"unique"

	"tappet/internal/gateway/queue/callstore"
	"tappet/internal/protocol/queued"
)

// index has the calls for which something is left to do. The queue's mutex guards it.
type index struct {
	entries map[string]*entry
	lanes   map[laneKey]*lane
	// later has the calls that are not due yet, by that time.
	later waiting
	// orders has the calls of each ordering key, first to last.
	orders map[string][]*entry
	// unsorted are ordered calls that came while the index was behind the store. An earlier one may be still to come.
	unsorted []*entry
	// takeOver is how long to leave a call to the process that wrote it.
	takeOver func(owner string) time.Duration
}

func newIndex() index {
	return index{entries: map[string]*entry{}, lanes: map[laneKey]*lane{}, orders: map[string][]*entry{}}
}

// entry is small, since a backlog has one for each call.
type entry struct {
	key, order         string
	lane               *lane
	sequence, position uint64
	// due and expires are in Unix milliseconds.
	due, expires int64
	shared       unique.Handle[shared]
	// written is the sequence of this process's last write, which the index may not have heard of yet.
	written uint64
	// ticket tells the entry's place in a heap from those that it had before.
	ticket uint32
	// isTaken says that a goroutine has the call.
	isTaken bool
}

// shared is what many entries have in common.
type shared struct {
	state          queued.State
	owner, trigger string
}

func (e *entry) state() queued.State { return e.shared.Value().state }

// isFree reports whether a goroutine may be given the call.
func (e *entry) isFree() bool { return !e.isTaken && e.sequence >= e.written }

func (x *index) apply(change callstore.Change) {
	e := x.entries[change.Key]
	switch {
	case e != nil && e.sequence >= change.Sequence:
		return
	case change.IsSettled():
		x.remove(change.Key)
		return
	case e == nil:
		e = &entry{key: strings.Clone(change.Key), position: change.Position, lane: x.lane(change.Function, change.Tag)}
		e.lane.calls++
		x.entries[e.key] = e
	}
	e.sequence = change.Sequence
	e.due = change.Due.UnixMilli()
	e.expires = change.Expires.UnixMilli()
	e.shared = unique.Make(shared{change.State, change.Owner, change.Trigger})
	e.ticket++
	switch {
	case change.State.IsFinal():
		x.leaveOrder(e)
	case change.Order != "" && e.order == "":
		x.joinOrder(e, change.Order)
	default:
		x.schedule(e)
	}
}

func (x *index) remove(key string) {
	if e := x.entries[key]; e != nil {
		delete(x.entries, key)
		e.ticket++
		e.lane.calls--
		x.leaveOrder(e)
	}
}

func byPosition(e *entry, position uint64) int { return cmp.Compare(e.position, position) }

func (x *index) joinOrder(e *entry, order string) {
	e.order = order
	calls := x.orders[order]
	place, _ := slices.BinarySearchFunc(calls, e.position, byPosition)
	x.orders[order] = slices.Insert(calls, place, e)
	x.unsorted = append(x.unsorted, e)
}

func (x *index) leaveOrder(e *entry) {
	if e.order == "" {
		return
	}
	calls := x.orders[e.order]
	switch place, _ := slices.BinarySearchFunc(calls, e.position, byPosition); {
	case len(calls) == 1:
		delete(x.orders, e.order)
	case place == 0:
		calls[0] = nil
		x.orders[e.order] = calls[1:]
		x.unsorted = append(x.unsorted, calls[1])
	default:
		x.orders[e.order] = slices.Delete(calls, place, place+1)
	}
	e.order = ""
}

// caughtUp lets the first call of each ordering key go.
func (x *index) caughtUp() {
	unsorted := x.unsorted
	x.unsorted = nil
	for _, e := range unsorted {
		x.schedule(e)
	}
}

// mayRun reports whether the call waits only for its time and for a worker.
func (x *index) mayRun(e *entry) bool {
	return x.entries[e.key] == e && e.isFree() && e.state() == queued.Queued &&
		(e.order == "" || x.orders[e.order][0] == e)
}

// schedule gives the entry one place in a heap, if it may run.
func (x *index) schedule(e *entry) {
	e.ticket++
	if !x.mayRun(e) {
		return
	}
	due := e.due + x.takeOver(e.shared.Value().owner).Milliseconds()
	if due > time.Now().UnixMilli() {
		heap.Push(&x.later, place{due, e, e.ticket})
	} else {
		heap.Push(&e.lane.ready, place{int64(e.position), e, e.ticket})
	}
}

// release moves the calls that are due to their lanes, and returns when the next is, or zero.
func (x *index) release(now time.Time) (next time.Time) {
	for len(x.later) > 0 {
		if x.later[0].isCurrent() && x.later[0].rank > now.UnixMilli() {
			return time.UnixMilli(x.later[0].rank)
		}
		if p := heap.Pop(&x.later).(place); p.isCurrent() {
			heap.Push(&p.entry.lane.ready, place{int64(p.entry.position), p.entry, p.ticket})
		}
	}
	return next
}

// place is an entry's in a heap. One that is outdated is left there until it comes up.
type place struct {
	rank   int64
	entry  *entry
	ticket uint32
}

func (p place) isCurrent() bool { return p.entry.ticket == p.ticket }

// waiting implements heap.Interface.
type waiting []place

func (w waiting) Len() int           { return len(w) }
func (w waiting) Less(i, j int) bool { return w[i].rank < w[j].rank }
func (w waiting) Swap(i, j int)      { w[i], w[j] = w[j], w[i] }
func (w *waiting) Push(p any)        { *w = append(*w, p.(place)) }

func (w *waiting) Pop() any {
	last := len(*w) - 1
	p := (*w)[last]
	(*w)[last] = place{}
	*w = (*w)[:last]
	return p
}

// tidy drops outdated places, once they are most of the heap.
func (w *waiting) tidy(current int) {
	if len(*w) > 2*current+100 {
		*w = slices.Clone(slices.DeleteFunc(*w, func(p place) bool { return !p.isCurrent() }))
		heap.Init(w)
	}
}
