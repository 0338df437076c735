// Package admission decides whether a worker takes a call: it checks the offer's rule and takes a slot in one step.
package admission

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"sync"
	"time"

	"tappet/internal/protocol/wire"
	"tappet/internal/scheduling/schedule"
)

// Limits is the worker's capacity.
type Limits struct {
	Slots      int
	Queue      int
	Memory     int64
	Scheduling schedule.Settings
}

// Call is one request for a slot.
type Call struct {
	Offer wire.Offer
	// Memory is what the call counts for in its controller's share.
	Memory int64
	// MaxWait is how long it may wait, if its offer has MayWait.
	MaxWait time.Duration

	Function, Tag string
	// TakesRoom says that its function states memory or CPU.
	TakesRoom bool
	// Age is how long it has been on its way, and WorkAfter how long the rest of its chain should take.
	Age, WorkAfter time.Duration

	// These two run under the gate's lock, so they must not block.
	// Reserve takes room for the call's function, or says why not.
	// It may say wire.SoonFree only if patient is true, which lets the call wait for a busy instance.
	Reserve func(patient bool, ahead int) wire.Reason
	Outlook func() (warm bool, duration, maxWait time.Duration)

	impatient, isTicket bool
}

// Gate is safe for concurrent use.
type Gate struct {
	cpuPercent func() float64
	origin     time.Time

	mu       sync.Mutex
	limits   Limits
	draining bool
	running  int
	// queue has the calls and the tickets. queued counts it by function, and tags the running calls by tag.
	queue        []*waiter
	tickets      int
	queued, tags map[string]int
	shares       map[string]usage
}

// usage is what the running calls of one controller take.
type usage struct {
	calls  int
	memory int64
}

// NewGate returns a gate with no slots.
func NewGate(cpuPercent func() float64) *Gate {
	return &Gate{
		cpuPercent: cpuPercent,
		origin:     time.Now(),
		queued:     map[string]int{},
		tags:       map[string]int{},
		shares:     map[string]usage{},
	}
}

// SetLimits applies to calls from now on. Those that are running or queued stay.
func (g *Gate) SetLimits(limits Limits) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.limits = limits
	g.serveQueue()
}

// SetDraining refuses new calls, and every ticket. Calls that are queued keep their place.
func (g *Gate) SetDraining(draining bool) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.draining = draining
	for _, w := range slices.Clone(g.queue) {
		if draining && w.call.isTicket {
			g.decide(w, wire.Draining)
		}
	}
}

// Counts returns how many calls are running and queued.
func (g *Gate) Counts() (running, queued int) {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.running, g.queuedCalls()
}

func (g *Gate) queuedCalls() int { return len(g.queue) - g.tickets }

// Enter admits the call, or says why not. An admitted call must Leave.
func (g *Gate) Enter(ctx context.Context, call *Call) wire.Reason {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.draining {
		return wire.Draining
	}
	call.impatient = g.queuedCalls() >= g.limits.Queue
	reason := g.tryArrival(call)
	if reason == wire.SoonFree {
		// Waiting for an instance that should soon be free replaces a cold start, so it does not need MayWait.
		_, _, maxWait := call.Outlook()
		began := time.Now()
		reason = g.wait(ctx, call, reason, maxWait)
		if reason != wire.WaitedOut || ctx.Err() != nil {
			return reason
		}
		call.impatient = true
		call.MaxWait -= time.Since(began)
		reason = g.tryArrival(call)
	}
	if verdict, waits := g.verdictOn(call, reason); !waits {
		return verdict
	}
	return g.wait(ctx, call, reason, call.MaxWait)
}

// Foresee says why Enter would refuse the call at once, or returns "" if it would admit or queue it.
// It takes nothing. Room stands for the call's Reserve, and must take nothing either.
func (g *Gate) Foresee(call *Call, room func(patient bool, ahead int) wire.Reason) wire.Reason {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.draining {
		return wire.Draining
	}
	reason := cmp.Or(g.yields(call), g.obstacle(call, g.running+g.queuedCalls()))
	if reason == "" {
		reason = room(g.queuedCalls() < g.limits.Queue, g.queued[call.Function])
	}
	if reason == wire.SoonFree {
		return ""
	}
	verdict, _ := g.verdictOn(call, reason)
	return verdict
}

// verdictOn gives the answer to a call whose arrival has met the reason, unless the call is to wait.
func (g *Gate) verdictOn(call *Call, reason wire.Reason) (verdict wire.Reason, waits bool) {
	switch {
	case !reason.WorthWaiting() || !call.Offer.MayWait || call.MaxWait <= 0:
		return reason, false
	case g.queuedCalls() >= g.limits.Queue:
		return wire.QueueFull, false
	}
	return "", true
}

// yields gives the reason for an arrival that must leave its room to a queued call, or returns "".
func (g *Gate) yields(call *Call) wire.Reason {
	if len(g.queue) == 0 {
		return ""
	}
	if now := g.now(); g.heldBack(call, &schedule.Task{Release: now - call.Age}, now) {
		lacking := wire.NoSlot
		if call.isTicket {
			// The room takes NoSlot to mean that no function has room.
			lacking = wire.NoMemory
		}
		return cmp.Or(g.broken(call, g.running+g.queuedCalls()), lacking)
	}
	return ""
}

func (g *Gate) tryArrival(call *Call) wire.Reason {
	if reason := g.yields(call); reason != "" {
		return reason
	}
	reason := g.try(call, g.running+g.queuedCalls(), g.queued[call.Function])
	if reason == "" && g.tickets > 0 && g.tags[call.Tag] == 1 {
		// Some ticket's affinity may hold now.
		g.serveQueue()
	}
	return reason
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

// try admits the call if its rule holds with this many other calls on the worker, and there is room.
func (g *Gate) try(call *Call, others, ahead int) wire.Reason {
	if reason := g.obstacle(call, others); reason != "" {
		return reason
	}
	reason := call.Reserve(!call.impatient, ahead)
	if reason == "" {
		g.running++
		g.charge(call, 1)
	}
	return reason
}

// obstacle returns what keeps the call out whatever room its function has.
func (g *Gate) obstacle(call *Call, others int) wire.Reason {
	switch reason := g.broken(call, others); {
	case reason != "":
		return reason
	case g.running >= g.limits.Slots:
		return wire.NoSlot
	case !g.withinShare(call):
		return wire.OverShare
	}
	return ""
}

// broken returns the first condition of the call's rule that does not hold.
func (g *Gate) broken(call *Call, others int) wire.Reason {
	switch offer := &call.Offer; {
	case offer.MaxConcurrent > 0 && others >= offer.MaxConcurrent:
		return wire.OverConcurrency
	case offer.CapacityUsed > 0 && g.cpuPercent() >= offer.CapacityUsed:
		return wire.OverCapacity
	case !g.hasAffinity(call):
		return wire.NoAffinity
	}
	return ""
}

func (g *Gate) hasAffinity(call *Call) bool {
	return !slices.ContainsFunc(call.Offer.Affinity, func(entry string) bool {
		tag, shunned := strings.CutPrefix(entry, "!")
		return shunned == (g.tags[tag] > 0)
	})
}

// AffinityHolds is for a call that has been admitted, which does not count itself.
func (g *Gate) AffinityHolds(call *Call) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	add(g.tags, call.Tag, -1)
	defer add(g.tags, call.Tag, 1)
	return g.hasAffinity(call)
}

func add(counts map[string]int, key string, change int) {
	counts[key] += change
	if counts[key] == 0 {
		delete(counts, key)
	}
}

// withinShare always lets one call in, so that no function is too large for every controller.
func (g *Gate) withinShare(call *Call) bool {
	offer := &call.Offer
	used := g.shares[offer.Controller]
	if used.calls == 0 {
		return true
	}
	return !offer.OneCall &&
		(offer.MemoryParts == 0 || used.memory+call.Memory <= g.limits.Memory/int64(offer.MemoryParts))
}

func (g *Gate) charge(call *Call, sign int) {
	add(g.tags, call.Tag, sign)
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
