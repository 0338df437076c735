package admission

import (
	"context"
	"slices"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"tappet/internal/protocol/wire"
	"tappet/internal/scheduling/schedule"
)

// stand returns once the ticket has its verdict or its place. The channel gets each state, and then the verdict.
func stand(ctx context.Context, g *Gate, offer wire.Offer, age time.Duration) (*Call, <-chan wire.Reason) {
	ticket := callWith(offer)
	ticket.Tag = ""
	ticket.Age = age
	states := make(chan wire.Reason, 10)
	go func() { states <- g.Stand(ctx, ticket, time.Minute, func(r wire.Reason) { states <- r }) }()
	synctest.Wait()
	return ticket, states
}

func mustHaveSaid(t *testing.T, what string, states <-chan wire.Reason, want ...wire.Reason) {
	t.Helper()
	synctest.Wait()
	var got []wire.Reason
	for len(states) > 0 {
		got = append(got, <-states)
	}
	if !slices.Equal(got, want) {
		t.Fatalf("%s: got %q, want %q", what, got, want)
	}
}

func fill(t *testing.T, g *Gate, n int) (running []*Call) {
	for range n {
		call := callWith(wire.Offer{})
		if reason := g.Enter(t.Context(), call); reason != "" {
			t.Fatal(reason)
		}
		running = append(running, call)
	}
	return running
}

func TestOldestTicketGetsTheSlotAndKeepsIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := newGate(0)
		running := fill(t, g, 3)
		_, young := stand(t.Context(), g, wire.Offer{}, time.Second)
		ticket, old := stand(t.Context(), g, wire.Offer{}, 2*time.Second)
		g.Leave(running[0])
		mustHaveSaid(t, "the older", old, wire.NoSlot, "")
		if reason := g.Enter(t.Context(), callWith(wire.Offer{})); reason != wire.NoSlot {
			t.Errorf("a new call got %q while the slot was reserved", reason)
		}
		if reason := g.Claim(ticket, callWith(wire.Offer{})); reason != "" {
			t.Errorf("the claim got %q", reason)
		}
		time.Sleep(time.Minute)
		mustHaveSaid(t, "the younger", young, wire.NoSlot, wire.Renew)
		if running, queued := g.Counts(); running != 3 || queued != 0 {
			t.Errorf("%d run and %d are queued", running, queued)
		}
	})
}

func TestTicketIsNotACall(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := newGate(0)
		fill(t, g, 1)
		var all []<-chan wire.Reason
		for range 5 {
			_, states := stand(t.Context(), g, wire.Offer{MaxConcurrent: 1}, 0)
			all = append(all, states)
		}
		if reason := g.Enter(t.Context(), callWith(wire.Offer{MaxConcurrent: 2})); reason != "" {
			t.Errorf("with one call running and five tickets, a call got %q", reason)
		}
		g.SetDraining(true)
		for _, states := range all {
			mustHaveSaid(t, "a ticket past the limit on the queue", states, wire.OverConcurrency, wire.Draining)
		}
	})
}

func TestAffinityIsCheckedForTheTicketAndAgainForItsCall(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := newGate(0)
		offer := wire.Offer{Affinity: []string{"t"}}
		ticket, states := stand(t.Context(), g, offer, 0)
		companion := fill(t, g, 1)[0]
		mustHaveSaid(t, "once a call with the tag runs", states, wire.NoAffinity, "")
		g.Leave(companion)
		if reason := g.Claim(ticket, callWith(offer)); reason != wire.NoAffinity {
			t.Errorf("the claim got %q after that call had ended", reason)
		}
		if running, _ := g.Counts(); running != 0 {
			t.Errorf("%d slots are still taken", running)
		}
	})
}

func TestRoomIsSavedForAnOverdueTicketWhileItIsRenewed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := newGate(0)
		large := callWith(wire.Offer{})
		large.Function = "large"
		large.Age = time.Minute
		large.Reserve = func(bool, int) wire.Reason { return wire.NoMemory }
		if reason := g.Stand(t.Context(), large, time.Second, func(wire.Reason) {}); reason != wire.Renew {
			t.Fatal(reason)
		}
		small := callWith(wire.Offer{})
		small.TakesRoom = true
		if reason := g.Enter(t.Context(), small); reason == "" {
			t.Error("a small call took the room between two tickets")
		}
		time.Sleep(2 * renewalTakes)
		if reason := g.Enter(t.Context(), small); reason != "" {
			t.Errorf("it got %q although no ticket came back", reason)
		}
	})
}

func TestTicketSeesTheLoadFall(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var cpu atomic.Int64
		cpu.Store(90)
		g := NewGate(func() float64 { return float64(cpu.Load()) })
		g.SetLimits(Limits{Slots: 1, Scheduling: schedule.Default()})
		_, states := stand(t.Context(), g, wire.Offer{CapacityUsed: 50}, 0)
		cpu.Store(10)
		time.Sleep(pollInterval)
		mustHaveSaid(t, "the ticket", states, wire.OverCapacity, "")
	})
}
