package admission

import (
	"context"
	"slices"
	"time"

	"tappet/internal/protocol/wire"
)

const (
	// pollInterval is how often a ticket is tried again if time alone may end what keeps it back.
	pollInterval = 100 * time.Millisecond
	// renewalTakes allows for a round trip to a distant gateway.
	renewalTakes = 500 * time.Millisecond
)

// Stand queues a ticket until it has a slot, and returns "". Then it must Leave or be claimed.
// Otherwise it returns wire.Renew after the timeout, or says why the ticket is refused.
//
// Unlike a call, a ticket also waits for its rule to hold, and takes no place under the limit on the queue.
// Each new reason for which it waits goes to tell, which is called with no lock held.
func (g *Gate) Stand(ctx context.Context, ticket *Call, timeout time.Duration, tell func(wire.Reason)) wire.Reason {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.draining {
		return wire.Draining
	}
	ticket.isTicket = true
	if former := g.expiredFor(ticket.Function); former != nil {
		g.dequeue(former)
		// Those that it kept back are tried once this one has taken its place.
		go g.RoomChanged()
	}
	reason := g.tryArrival(ticket)
	if !reason.KeepsTicket() {
		return reason
	}
	w := g.enqueue(ticket, reason)
	expired := time.NewTimer(timeout)
	defer expired.Stop()
	for told, over := wire.Reason(""), false; len(w.verdict) == 0; {
		if over {
			g.expire(w, ctx.Err() == nil)
			return wire.Renew
		}
		reason := w.reason
		g.mu.Unlock()
		if reason != told {
			tell(reason)
			told = reason
		}
		var poll <-chan time.Time
		if reason == wire.OverCapacity || reason == wire.SoonFree {
			poll = time.After(pollInterval)
		}
		select {
		case <-w.changed:
		case <-poll:
			g.RoomChanged()
		case <-expired.C:
			over = true
		case <-ctx.Done():
			over = true
		}
		g.mu.Lock()
	}
	return <-w.verdict
}

// expire ends a ticket. If room is being saved for it, that goes on while the next one is on its way.
func (g *Gate) expire(w *waiter, comesBack bool) {
	if !comesBack || !w.reason.LacksRoom() || !g.limits.Scheduling.Overdue(&w.task, g.now()) {
		g.abandon(w)
		return
	}
	w.expired = true
	time.AfterFunc(renewalTakes, func() {
		g.mu.Lock()
		defer g.mu.Unlock()
		if slices.Contains(g.queue, w) {
			g.abandon(w)
		}
	})
}

func (g *Gate) expiredFor(function string) *waiter {
	for _, w := range g.queue {
		if w.expired && w.call.Function == function {
			return w
		}
	}
	return nil
}

// Claim passes a ticket's slot to a call, which must then Leave. If it says why not, the slot is free again.
//
// A ticket has no tag, since a slot that may yet be given back must not satisfy another call's affinity.
// So affinity is checked again here.
func (g *Gate) Claim(ticket, call *Call) wire.Reason {
	g.mu.Lock()
	defer g.mu.Unlock()
	defer g.serveQueue()
	g.running--
	g.charge(ticket, -1)
	if !g.hasAffinity(call) {
		return wire.NoAffinity
	}
	reason := call.Reserve(false, 0)
	if reason == "" {
		g.running++
		g.charge(call, 1)
	}
	return reason
}
