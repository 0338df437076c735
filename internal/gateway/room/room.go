// Package room is a gateway's waiting room. It holds the calls that no worker accepted,
// and sends each to the first worker that has room for it.
//
// The calls stay in Envoy, which waits for our answer by ext_proc. Those that need the same thing form a line,
// and a line keeps a ticket at each place of its plan. One mutex guards it all, and nothing blocks under it.
package room

import (
	"context"
	"crypto/rand"
	"maps"
	"net/http"
	"slices"
	"sync"
	"time"

	"tappet/internal/observe/journal"
	"tappet/internal/protocol/node"
)

// Options connect a Room to its gateway.
type Options struct {
	// MaxBytes bounds what the calls take of Envoy's memory.
	MaxBytes int64
	// Tickets leads to Envoy's listener for them.
	Tickets http.RoundTripper
	// Skip has new calls skip these legs, until undo is called.
	Skip func(legs []string) (undo func())
	// Silent reports whether the member at an address has stopped answering.
	Silent func(address string) bool
	// Journal lists the calls while they wait, and the skips. It may be nil.
	Journal *journal.Journal
}

// Room is safe for concurrent use.
type Room struct {
	id      string
	options Options
	metrics *metrics

	mu      sync.Mutex
	plans   map[string]*node.RoomPlan
	queues  map[queueKey]*queue
	indexes []node.RoomIndex
	// pinsSince is when the routes last changed some function's pin.
	pinsSince time.Time
	lines     map[need]*line
	calls     int
	bytes     int64
}

// queue is a plan under one route's rules. Tags that share a plan with other rules do not share its limit.
type queue struct {
	*node.RoomPlan
	rules string
	calls int
	full  saturation
}

type queueKey struct{ room, rules string }

// New returns a room that knows no plan.
func New(options Options) *Room {
	return &Room{
		id: rand.Text(), options: options, metrics: newMetrics(),
		plans: map[string]*node.RoomPlan{}, queues: map[queueKey]*queue{}, lines: map[need]*line{},
	}
}

// Waiting returns how many calls the room holds.
func (r *Room) Waiting() int {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.calls
}

// SetPlan adds the plan of a cluster that leads here, or with nil removes it.
func (r *Room) SetPlan(name string, content *node.RoomPlan) {
	r.mu.Lock()
	defer r.mu.Unlock()
	switch known := r.plans[name] != nil; {
	case content != nil && !known:
		r.plans[name] = content
	case content == nil && known:
		delete(r.plans, name)
		r.replanOutdated()
	}
}

// SetIndexes takes those of the routes that Envoy holds, first, or is about to.
// The calls that none of them would lead to their room go back to the routes.
func (r *Room) SetIndexes(indexes []node.RoomIndex) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(indexes) > 0 && len(r.indexes) > 0 && indexes[0].Pins != r.indexes[0].Pins {
		r.pinsSince = time.Now()
	}
	r.indexes = indexes
	r.replanOutdated()
}

func (r *Room) replanOutdated() {
	for _, l := range r.lines {
		for _, c := range slices.Clone(l.calls) {
			if r.outdated(c) {
				l.dismiss(c, verdict{outcome: replanned})
			}
		}
		l.settle()
	}
	maps.DeleteFunc(r.queues, func(_ queueKey, q *queue) bool { return q.calls == 0 && !q.full.skipping() })
}

// outdated reports whether the routes would now send the call elsewhere, or with other rules.
func (r *Room) outdated(c *call) bool {
	leadsHere := func(index node.RoomIndex) bool {
		return slices.Contains(index.Rooms[c.tag], c.room) && (c.rules == "" || slices.Contains(index.Rules[c.tag], c.rules))
	}
	return r.plans[c.room] == nil || c.routed.Before(r.pinsSince) || !slices.ContainsFunc(r.indexes, leadsHere)
}

const (
	// mostHops bounds how often a call goes back to the routes, since each time takes Envoy more memory.
	mostHops = 100
	// leastWait lets tickets reach the workers that the first round skipped, however long that round took.
	leastWait = 100 * time.Millisecond
)

// hold returns when the call may go on, must fail, or has lost its caller.
func (r *Room) hold(ctx context.Context, c *call) verdict {
	l, limit := r.admit(c)
	if l != nil {
		if calls := r.options.Journal; calls != nil {
			calls.Begin(&c.underWay)
			defer calls.End(&c.underWay)
		}
		timer := time.NewTimer(limit)
		defer timer.Stop()
		select {
		case <-c.decided:
		case <-timer.C:
			r.giveUp(l, c, l.outOfTime)
		case <-ctx.Done():
			r.giveUp(l, c, func(*call) verdict { return verdict{outcome: hungUp} })
		}
	}
	r.metrics.left(c)
	return c.verdict
}

// admit returns the call's line and how long it may stay, or nil if the call has its verdict.
func (r *Room) admit(c *call) (*line, time.Duration) {
	r.mu.Lock()
	defer r.mu.Unlock()
	plan := r.plans[c.room]
	if plan != nil && len(plan.Citing) == 0 {
		// They are left over from an earlier route.
		c.rules = ""
	}
	switch {
	case c.prepares || c.background:
		c.verdict = c.failure(refused, "")
	case c.hops > mostHops:
		c.verdict = c.failure(refused, "; it was planned again too often")
	case r.outdated(c):
		c.verdict = verdict{outcome: replanned}
	case r.queueOf(c).calls >= plan.Calls:
		c.verdict = c.failure(full, "; as many calls are waiting as the queue setting allows")
	case r.calls > 0 && r.bytes+c.footprint() > r.options.MaxBytes:
		c.verdict = c.failure(full, "; the calls that are waiting take all the memory that the gateway allows them")
	default:
		q, l := r.queueOf(c), r.lines[c.need]
		if l == nil {
			l = newLine(r, c, q)
			r.lines[c.need] = l
		}
		l.add(c)
		r.noteArrival(q, c)
		l.settle()
		return l, l.limitFor(c)
	}
	return nil, 0
}

func (r *Room) queueOf(c *call) *queue {
	key := queueKey{c.room, c.rules}
	if r.queues[key] == nil {
		r.queues[key] = &queue{RoomPlan: r.plans[c.room], rules: c.rules}
	}
	return r.queues[key]
}

func (r *Room) giveUp(l *line, c *call, decide func(*call) verdict) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if c.verdict.outcome == "" {
		l.dismiss(c, decide(c))
		l.settle()
	}
}
