// Package admission decides whether a worker takes a call: it checks the offer's rule and takes a slot in one step.
package admission

import (
	"container/list"
	"context"
	"sync"
	"time"

	"tappet/internal/wire"
)

// Limits is what the worker has to give.
type Limits struct {
	Slots  int
	Queue  int
	Memory int64
}

// Call is one request for a slot.
type Call struct {
	Offer wire.Offer
	// Memory is what the call counts for in its controller's share.
	Memory int64
	// Patience is how long it may wait, if its offer gives leave.
	Patience time.Duration
	// Reserve takes room for the call's function, or says why not. It runs under the gate's lock, so it must not block.
	Reserve func() wire.Reason
}

// Gate is safe for concurrent use.
type Gate struct {
	cpuPercent func() float64

	mu       sync.Mutex
	limits   Limits
	draining bool
	running  int
	// queue holds *waiter, oldest first.
	queue  list.List
	shares map[string]usage
}

// usage is what the running calls of one controller take.
type usage struct {
	calls  int
	memory int64
}

type waiter struct {
	call *Call
	// verdict gets one value, when the waiter is taken out of the queue by somebody else.
	verdict chan wire.Reason
}

// NewGate returns a gate with no slots.
func NewGate(cpuPercent func() float64) *Gate {
	return &Gate{cpuPercent: cpuPercent, shares: map[string]usage{}}
}

// SetLimits applies to calls from now on. Those that are running or queued stay.
func (g *Gate) SetLimits(limits Limits) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.limits = limits
	g.serveQueue()
}

// SetDraining refuses new calls. Those that are queued keep their place.
func (g *Gate) SetDraining(draining bool) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.draining = draining
}

// Counts returns how many calls are running and queued.
func (g *Gate) Counts() (running, queued int) {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.running, g.queue.Len()
}

// Enter admits the call, or says why not. An admitted call must Leave.
func (g *Gate) Enter(ctx context.Context, call *Call) wire.Reason {
	g.mu.Lock()
	reason := wire.Draining
	if !g.draining {
		reason = g.try(call, g.running+g.queue.Len())
	}
	if !reason.WorthWaiting() || !call.Offer.MayWait || call.Patience <= 0 {
		g.mu.Unlock()
		return reason
	}
	if g.queue.Len() >= g.limits.Queue {
		g.mu.Unlock()
		return wire.QueueFull
	}
	place := g.queue.PushBack(&waiter{call, make(chan wire.Reason, 1)})
	g.mu.Unlock()
	return g.wait(ctx, place)
}

// Leave frees the call's slot.
func (g *Gate) Leave(call *Call) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.running--
	g.charge(call, -1)
	g.serveQueue()
}

// RoomChanged has the queued calls try again, since Reserve may now give another answer.
func (g *Gate) RoomChanged() {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.serveQueue()
}

// try admits the call if its rule holds with so many others on the worker, and there is room.
func (g *Gate) try(call *Call, others int) wire.Reason {
	offer := &call.Offer
	switch {
	case offer.MaxConcurrent > 0 && others >= offer.MaxConcurrent:
		return wire.OverConcurrency
	case offer.CapacityUsed > 0 && g.cpuPercent() >= offer.CapacityUsed:
		return wire.OverCapacity
	case g.running >= g.limits.Slots:
		return wire.NoSlot
	case !g.withinShare(call):
		return wire.OverShare
	}
	reason := call.Reserve()
	if reason == "" {
		g.running++
		g.charge(call, 1)
	}
	return reason
}

// withinShare always lets one call in, so that no function is too large for every controller.
func (g *Gate) withinShare(call *Call) bool {
	offer := &call.Offer
	used := g.shares[offer.Controller]
	if used.calls == 0 {
		return true
	}
	return !offer.OneCall && (offer.MemoryParts == 0 || used.memory+call.Memory <= g.limits.Memory/int64(offer.MemoryParts))
}

func (g *Gate) charge(call *Call, sign int) {
	controller := call.Offer.Controller
	if controller == "" {
		return
	}
	used := g.shares[controller]
	g.shares[controller] = usage{used.calls + sign, used.memory + int64(sign)*call.Memory}
	if used.calls+sign == 0 {
		delete(g.shares, controller)
	}
}
