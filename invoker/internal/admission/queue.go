package admission

import (
	"container/list"
	"context"
	"time"

	"tappet/internal/wire"
)

func (g *Gate) wait(ctx context.Context, place *list.Element) wire.Reason {
	w := place.Value.(*waiter)
	timer := time.NewTimer(w.call.Patience)
	defer timer.Stop()
	select {
	case reason := <-w.verdict:
		return reason
	case <-timer.C:
	case <-ctx.Done():
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	select {
	case reason := <-w.verdict:
		return reason
	default:
		g.queue.Remove(place)
		return wire.WaitedOut
	}
}

// serveQueue gives free slots to the oldest calls that can use them. A call that cannot holds nobody up.
//
// Each rule is checked again, so that it holds when the call starts. Only running calls count then:
// those behind it in the queue came later, and counted it.
func (g *Gate) serveQueue() {
	for place := g.queue.Front(); place != nil && g.running < g.limits.Slots; {
		w, next := place.Value.(*waiter), place.Next()
		if reason := g.try(w.call, g.running); !reason.WorthWaiting() {
			g.queue.Remove(place)
			w.verdict <- reason
		}
		place = next
	}
}
