package admission

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"tappet/internal/protocol/wire"
	"tappet/internal/scheduling/schedule"
)

func newGate(cpu float64) *Gate {
	g := NewGate(func() float64 { return cpu })
	g.SetLimits(Limits{Slots: 3, Queue: 2, Memory: 400, Scheduling: schedule.Default()})
	return g
}

func callWith(offer wire.Offer) *Call {
	return &Call{
		Offer:   offer,
		Memory:  100,
		MaxWait: time.Second,
		Tag:     "t",
		Reserve: func(bool, int) wire.Reason { return "" },
		Outlook: func() (bool, time.Duration, time.Duration) { return false, 0, 0 },
	}
}

func TestRules(t *testing.T) {
	for _, c := range []struct {
		running int
		offer   wire.Offer
		want    wire.Reason
	}{
		{2, wire.Offer{}, ""},
		{3, wire.Offer{}, wire.NoSlot},
		{1, wire.Offer{MaxConcurrent: 2}, ""},
		{2, wire.Offer{MaxConcurrent: 2}, wire.OverConcurrency},
		{3, wire.Offer{MaxConcurrent: 3, MayWait: true}, wire.OverConcurrency},
		{0, wire.Offer{CapacityUsed: 50.1}, ""},
		{0, wire.Offer{CapacityUsed: 50}, wire.OverCapacity},
		{1, wire.Offer{Affinity: []string{"t", "!u"}}, ""},
		{0, wire.Offer{Affinity: []string{"t"}}, wire.NoAffinity},
		{1, wire.Offer{Affinity: []string{"!t"}}, wire.NoAffinity},
		{1, wire.Offer{Controller: "other", OneCall: true}, ""},
		{1, wire.Offer{Controller: "c", OneCall: true}, wire.OverShare},
		{1, wire.Offer{Controller: "c", MemoryParts: 2}, ""},
		{2, wire.Offer{Controller: "c", MemoryParts: 2}, wire.OverShare},
		{0, wire.Offer{Controller: "c", MemoryParts: 9}, ""},
	} {
		g := newGate(50)
		for range c.running {
			g.Enter(t.Context(), callWith(wire.Offer{Controller: "c"}))
		}
		if got := foresee(g, c.offer, ""); got != c.want {
			t.Errorf("%+v with %d running: foresaw %q, want %q", c.offer, c.running, got, c.want)
		}
		if got := g.Enter(t.Context(), callWith(c.offer)); got != c.want {
			t.Errorf("%+v with %d running: got %q, want %q", c.offer, c.running, got, c.want)
		}
	}
}

func foresee(g *Gate, offer wire.Offer, room wire.Reason) wire.Reason {
	return g.Foresee(callWith(offer), func(bool, int) wire.Reason { return room })
}

func TestCallThatWouldWaitIsNotRefusedAhead(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := newGate(0)
		expect := func(mayWait bool, room, want wire.Reason) {
			t.Helper()
			if got := foresee(g, wire.Offer{MayWait: mayWait}, room); got != want {
				t.Errorf("with MayWait %t and the room %q: got %q, want %q", mayWait, room, got, want)
			}
		}
		expect(false, wire.SoonFree, "")
		expect(false, wire.NoMemory, wire.NoMemory)
		expect(true, wire.NoMemory, "")
		expect(true, wire.NotWarm, wire.NotWarm)
		for range 4 {
			enter(t.Context(), g, wire.Offer{})
		}
		expect(false, "", wire.NoSlot)
		expect(true, "", "")
		enter(t.Context(), g, wire.Offer{})
		expect(true, "", wire.QueueFull)
		g.SetDraining(true)
		expect(true, "", wire.Draining)
	})
}

// enter returns once the call has its verdict or its place in the queue.
func enter(ctx context.Context, g *Gate, offer wire.Offer) <-chan wire.Reason {
	verdict := make(chan wire.Reason, 1)
	offer.MayWait = true
	go func() { verdict <- g.Enter(ctx, callWith(offer)) }()
	synctest.Wait()
	return verdict
}

func TestQueue(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := newGate(0)
		expect := func(what string, verdict <-chan wire.Reason, want wire.Reason) {
			t.Helper()
			if got := <-verdict; got != want {
				t.Errorf("%s: got %q, want %q", what, got, want)
			}
		}
		for range 3 {
			expect("with room", enter(t.Context(), g, wire.Offer{}), "")
		}
		first := enter(t.Context(), g, wire.Offer{})
		expect("a queued call counts", enter(t.Context(), g, wire.Offer{MaxConcurrent: 4}), wire.OverConcurrency)
		ctx, hangUp := context.WithCancel(t.Context())
		second := enter(ctx, g, wire.Offer{})
		expect("past the queue", enter(t.Context(), g, wire.Offer{}), wire.QueueFull)
		hangUp()
		expect("after hanging up", second, wire.WaitedOut)
		third := enter(t.Context(), g, wire.Offer{})
		g.SetDraining(true)
		expect("while draining", enter(t.Context(), g, wire.Offer{}), wire.Draining)
		g.Leave(callWith(wire.Offer{}))
		expect("the oldest", first, "")
		expect("past its MaxWait", third, wire.WaitedOut)
		if running, queued := g.Counts(); running != 3 || queued != 0 {
			t.Errorf("%d running, %d queued", running, queued)
		}
	})
}

func TestRuleIsCheckedAgainAfterWaiting(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		cpu := 10.0
		g := NewGate(func() float64 { return cpu })
		g.SetLimits(Limits{Queue: 1, Scheduling: schedule.Default()})
		verdict := enter(t.Context(), g, wire.Offer{CapacityUsed: 50})
		cpu = 90
		g.SetLimits(Limits{Slots: 1, Queue: 1, Scheduling: schedule.Default()})
		if got := <-verdict; got != wire.OverCapacity {
			t.Errorf("got %q", got)
		}
	})
}

func TestOrderings(t *testing.T) {
	for ordering, want := range map[schedule.Ordering]string{
		schedule.FIFO: "first", schedule.ExistingFirst: "warm", schedule.ShortestJob: "short", schedule.SmallestWork: "last step", schedule.ReleaseTime: "oldest",
	} {
		synctest.Test(t, func(t *testing.T) {
			limits := Limits{Queue: 9, Scheduling: schedule.Settings{Ordering: ordering, OverdueAfter: time.Hour}}
			g, admitted := newGate(0), make(chan string, 9)
			g.SetLimits(limits)
			for _, name := range []string{"first", "warm", "short", "last step", "oldest"} {
				call, duration := callWith(wire.Offer{MayWait: true}), time.Second
				call.Function, call.WorkAfter = name, time.Minute
				switch name {
				case "short":
					duration = time.Millisecond
				case "last step":
					call.WorkAfter = 0
				case "oldest":
					call.Age = time.Second
				}
				call.Outlook = func() (bool, time.Duration, time.Duration) { return name == "warm", duration, 0 }
				go func() {
					if g.Enter(t.Context(), call) == "" {
						admitted <- name
					}
				}()
				synctest.Wait()
			}
			limits.Slots = 1
			g.SetLimits(limits)
			if <-admitted != want {
				t.Errorf("%s should take %q first", ordering, want)
			}
			time.Sleep(time.Hour)
		})
	}
}

func TestRoomIsSavedForAnOverdueCall(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g, large := newGate(0), callWith(wire.Offer{MayWait: true})
		large.MaxWait = time.Minute
		large.TakesRoom = true
		large.Reserve = func(bool, int) wire.Reason {
			return wire.NoMemory
		}
		go g.Enter(t.Context(), large)
		admits := func(takesRoom bool) bool {
			small := callWith(wire.Offer{})
			small.TakesRoom = takesRoom
			return g.Enter(t.Context(), small) == ""
		}
		time.Sleep(time.Second)
		if !admits(true) {
			t.Error("a call that has only begun to wait holds others back")
		}
		time.Sleep(schedule.Default().OverdueAfter)
		if admits(true) || !admits(false) {
			t.Error("an overdue call should hold back just those that take room")
		}
		time.Sleep(time.Minute)
	})
}

func TestWaitingForABusyInstanceEndsInAColdStart(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		call, began := callWith(wire.Offer{}), time.Now()
		call.Outlook = func() (bool, time.Duration, time.Duration) { return false, 0, 3 * time.Second }
		call.Reserve = func(patient bool, _ int) wire.Reason { return map[bool]wire.Reason{true: wire.SoonFree}[patient] }
		if reason := newGate(0).Enter(t.Context(), call); reason != "" || time.Since(began) != 3*time.Second {
			t.Errorf("%q after %s", reason, time.Since(began))
		}
	})
}
