package admission

import (
	"cmp"
	"context"
	"slices"
	"time"

	"tappet/internal/protocol/wire"
	"tappet/internal/scheduling/schedule"
)

type waiter struct {
	call *Call
	task schedule.Task
	// reason is what last kept it back. A ticket's changed gets a value when that changes, and with its verdict.
	reason  wire.Reason
	changed chan struct{}
	// expired is for a ticket that only keeps its place until the room has sent it again.
	expired bool
	// verdict gets one value when serveQueue admits or refuses the call.
	verdict chan wire.Reason
}

func (g *Gate) now() time.Duration { return time.Since(g.origin) }

// wait queues the call until it has a verdict or the timeout passes. It is entered and left with mu held.
func (g *Gate) wait(ctx context.Context, call *Call, reason wire.Reason, timeout time.Duration) wire.Reason {
	w := g.enqueue(call, reason)
	g.mu.Unlock()
	timer := time.NewTimer(timeout)
	defer timer.Stop()
	select {
	case reason := <-w.verdict:
		g.mu.Lock()
		return reason
	case <-timer.C:
	case <-ctx.Done():
	}
	g.mu.Lock()
	if len(w.verdict) > 0 {
		return <-w.verdict
	}
	g.abandon(w)
	return wire.WaitedOut
}

func (g *Gate) enqueue(call *Call, reason wire.Reason) *waiter {
	_, duration, _ := call.Outlook()
	w := &waiter{call: call, reason: reason, verdict: make(chan wire.Reason, 1)}
	w.task = schedule.Task{Release: g.now() - call.Age, Duration: duration, Work: duration + call.WorkAfter}
	arrived := g.now()
	if call.isTicket {
		// The rooms of all gateways then make one queue, however often their tickets are sent again.
		arrived = w.task.Release
		w.changed = make(chan struct{}, 1)
		g.tickets++
	}
	// The offset keeps a time before the origin in order.
	w.task.Arrival = uint64(arrived) + 1<<63
	g.queue = append(g.queue, w)
	g.queued[call.Function]++
	return w
}

func (g *Gate) abandon(w *waiter) {
	g.dequeue(w)
	if w.reason.LacksRoom() {
		// It may have been keeping others back.
		g.serveQueue()
	}
}

func (g *Gate) dequeue(w *waiter) {
	g.queue = slices.DeleteFunc(g.queue, func(other *waiter) bool { return other == w })
	add(g.queued, w.call.Function, -1)
	if w.call.isTicket {
		g.tickets--
	}
}

func (g *Gate) decide(w *waiter, verdict wire.Reason) {
	g.dequeue(w)
	w.verdict <- verdict
	w.wake()
}

func (w *waiter) wake() {
	select {
	case w.changed <- struct{}{}:
	default:
	}
}

func (w *waiter) keepBack(reason wire.Reason) {
	if reason != w.reason {
		w.reason = reason
		w.wake()
	}
}

// heldBack reports whether room is being saved for a call that has waited too long for it.
func (g *Gate) heldBack(call *Call, task *schedule.Task, now time.Duration) bool {
	return call.TakesRoom && slices.ContainsFunc(g.queue, func(w *waiter) bool {
		return w.reason.LacksRoom() && g.limits.Scheduling.Blocks(&w.task, task, now)
	})
}

// serveQueue gives free slots, in the scheduler's order, to the calls that can use them.
//
// Each rule is checked again, so that it holds when the call starts. Only running calls count then:
// those that came later counted it.
func (g *Gate) serveQueue() {
	if len(g.queue) == 0 || g.running >= g.limits.Slots {
		return
	}
	now := g.now()
	settings := &g.limits.Scheduling
	warm := map[string]bool{}
	order := slices.Clone(g.queue)
	for _, w := range order {
		if _, known := warm[w.call.Function]; !known {
			warm[w.call.Function], _, _ = w.call.Outlook()
		}
		w.task.Warm = warm[w.call.Function]
	}
	slices.SortStableFunc(order, func(a, b *waiter) int { return settings.Compare(&a.task, &b.task, now) })
	var starving *waiter
	ahead := map[string]int{}
	for _, w := range order {
		if g.running >= g.limits.Slots {
			return
		}
		if starving != nil && w.call.TakesRoom && settings.Blocks(&starving.task, &w.task, now) {
			w.keepBack(starving.reason)
			continue
		}
		if w.expired {
			starving = cmp.Or(starving, w)
			continue
		}
		reason := g.try(w.call, g.running, ahead[w.call.Function])
		w.keepBack(reason)
		if reason.LacksRoom() && starving == nil {
			starving = w
		}
		switch {
		case reason == wire.SoonFree, reason.WorthWaiting() && (w.call.Offer.MayWait || w.call.isTicket):
			ahead[w.call.Function]++
		case !w.call.isTicket || !reason.KeepsTicket():
			g.decide(w, reason)
		}
	}
}
