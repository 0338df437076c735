package room

import (
	"cmp"
	"context"
	"encoding/base64"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"tappet/internal/protocol/node"
	"tappet/internal/protocol/wire"
)

// workers stands for all that is behind the tickets' listener. A test answers the tickets by hand.
type workers struct {
	mu sync.Mutex
	// standing has the open tickets, by the address that they were sent to.
	standing map[string][]*io.PipeWriter
	// usual is what each address first says to a ticket.
	usual    map[string]wire.Reason
	sent     int
	skipping int
	// skipped counts the skips of each leg, and rules has what each ticket carried.
	skipped map[string]int
	rules   []string
}

func (w *workers) RoundTrip(r *http.Request) (*http.Response, error) {
	decoded, _ := base64.StdEncoding.DecodeString(r.Header.Get(node.AddressHeader))
	address := string(decoded)
	w.mu.Lock()
	defer w.mu.Unlock()
	w.sent++
	w.rules = append(w.rules, r.Header.Get(wire.RulesHeader))
	reason := cmp.Or(w.usual[address], wire.NoSlot)
	if reason != wire.Granted && !reason.KeepsTicket() {
		header := http.Header{}
		header.Set(wire.RefusedHeader, string(reason))
		return &http.Response{StatusCode: http.StatusServiceUnavailable, Header: header, Body: http.NoBody}, nil
	}
	reader, writer := io.Pipe()
	w.standing[address] = append(w.standing[address], writer)
	context.AfterFunc(r.Context(), func() {
		_ = writer.Close()
		w.mu.Lock()
		defer w.mu.Unlock()
		w.standing[address] = slices.DeleteFunc(w.standing[address], func(o *io.PipeWriter) bool { return o == writer })
	})
	body := io.MultiReader(strings.NewReader(string(reason)+"\n"), reader)
	return &http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(body)}, nil
}

// grant answers the address's oldest ticket.
func (w *workers) grant(address string) {
	synctest.Wait()
	w.mu.Lock()
	ticket := w.standing[address][0]
	w.mu.Unlock()
	_, _ = io.WriteString(ticket, string(wire.Granted)+"\n")
	_ = ticket.Close()
	synctest.Wait()
}

func (w *workers) skip(legs []string) (undo func()) {
	count := func(n int) {
		w.mu.Lock()
		defer w.mu.Unlock()
		w.skipping += n
		for _, leg := range legs {
			w.skipped[leg] += n
		}
	}
	count(1)
	return func() { count(-1) }
}

type fixture struct {
	*Room
	*workers
	t *testing.T
}

// inRoom has one plan, which prefers the worker a to b, and lets 100 calls wait for 10 s.
func inRoom(t *testing.T, usual map[string]wire.Reason, test func(f fixture)) {
	synctest.Test(t, func(t *testing.T) {
		w := &workers{standing: map[string][]*io.PipeWriter{}, usual: usual, skipped: map[string]int{}}
		r := New(Options{MaxBytes: 1 << 30, Tickets: w, Skip: w.skip, Silent: func(string) bool { return false }})
		r.SetPlan("room", &node.RoomPlan{Wait: 10 * time.Second, Calls: 100, Places: []node.Place{
			{Worker: "a", First: node.Hop{Leg: "leg", Address: "a"}},
			{Worker: "b", Rank: 1, First: node.Hop{Leg: "leg", Address: "b"}},
		}})
		r.SetIndexes([]node.RoomIndex{{Rooms: map[string][]string{"t": {"room"}}}})
		test(fixture{r, w, t})

		time.Sleep(time.Minute)
		synctest.Wait()
		left := len(w.standing["a"]) + len(w.standing["b"])
		if r.calls != 0 || r.bytes != 0 || len(r.lines) != 0 || left != 0 || w.skipping != 0 {
			t.Errorf("%d calls, %d bytes, %d lines, %d tickets and %d skips are left",
				r.calls, r.bytes, len(r.lines), left, w.skipping)
		}
	})
}

// arrive takes more headers as names and values.
func (f fixture) arrive(more ...string) <-chan verdict {
	header := http.Header{}
	fields := append([]string{":path", "/function/f", wire.OfferHeader, "room", wire.ChosenTagHeader, "t"}, more...)
	for field := range slices.Chunk(fields, 2) {
		header.Set(field[0], field[1])
	}
	done := make(chan verdict, 1)
	go func() { done <- f.hold(context.Background(), readCall(header, time.Now())) }()
	synctest.Wait()
	return done
}

// expect takes an outcome, with the worker of a call that is placed, or "" for a call that still waits.
func (f fixture) expect(what string, done <-chan verdict, want string) {
	f.t.Helper()
	synctest.Wait()
	var v verdict
	if len(done) > 0 {
		v = <-done
	}
	if got := strings.TrimSpace(string(v.outcome) + " " + v.place.Worker); got != want {
		f.t.Errorf("%s: got %q, want %q", what, got, want)
	}
}

func TestOldestCallTakesEachSlot(t *testing.T) {
	inRoom(t, nil, func(f fixture) {
		young := f.arrive()
		old := f.arrive(wire.SpentHeader, "500/0")
		f.grant("b")
		f.expect("the older call", old, "placed b")
		f.expect("the younger", young, "")
		time.Sleep(10 * time.Second)
		f.expect("the younger, after its wait", young, "waited_out")
	})
}

func TestTicketsDoNotGrowWithTheQueue(t *testing.T) {
	inRoom(t, nil, func(f fixture) {
		for range 100 {
			f.arrive()
		}
		f.expect("one call too many", f.arrive(), "full")
		if f.sent != 2 {
			t.Errorf("100 calls sent %d tickets to two workers", f.sent)
		}
	})
}

func TestPolicyDecidesBetweenWorkersWithRoom(t *testing.T) {
	inRoom(t, map[string]wire.Reason{"a": wire.Granted, "b": wire.Granted}, func(f fixture) {
		for range 50 {
			f.expect("a call", f.arrive(), "placed a")
		}
	})
}

func TestCallWaitsForRoomButNotForARule(t *testing.T) {
	inRoom(t, map[string]wire.Reason{"a": wire.OverConcurrency, "b": wire.NoFunction}, func(f fixture) {
		f.expect("with no worker that is full", f.arrive(), "refused")
	})
	inRoom(t, map[string]wire.Reason{"a": wire.OverConcurrency}, func(f fixture) {
		done := f.arrive()
		f.grant("a")
		f.expect("once the rule holds while another worker is full", done, "placed a")
	})
}

func TestCallDoesNotReturnToAWorkerWhereItFailed(t *testing.T) {
	inRoom(t, nil, func(f fixture) {
		marked := f.arrive(wire.RanHeader, ","+wire.Mark("a"), wire.SpentHeader, "500/0")
		other := f.arrive()
		f.grant("a")
		f.expect("the call that failed there", marked, "")
		f.expect("a younger one", other, "placed a")
		f.expect("one that has failed on both", f.arrive(wire.RanHeader, wire.Mark("a")+","+wire.UnfitMark("b")), "refused")
	})
}

func TestOnlyAChangeOfItsOwnRouteSendsACallBack(t *testing.T) {
	inRoom(t, nil, func(f fixture) {
		done := f.arrive()
		f.SetIndexes([]node.RoomIndex{{Rooms: map[string][]string{"t": {"room"}, "u": {"other"}}}})
		f.expect("after another tag's change", done, "")
		f.SetIndexes([]node.RoomIndex{{Rooms: map[string][]string{"t": {"other"}, "u": {"room"}}}})
		f.expect("after its own", done, "replanned")
		f.expect("one that was on its way", f.arrive(), "replanned")
	})
}

func (f fixture) expectSkips(after time.Duration, want int) {
	f.t.Helper()
	time.Sleep(after)
	synctest.Wait()
	f.workers.mu.Lock()
	defer f.workers.mu.Unlock()
	if f.skipping != want {
		f.t.Errorf("after %s: %d skips, want %d", after, f.skipping, want)
	}
}

func TestOneFirstRoundInVainSkipsALargePlan(t *testing.T) {
	inRoom(t, map[string]wire.Reason{"a": wire.Granted}, func(f fixture) {
		large := &node.RoomPlan{Wait: time.Second, Calls: 100}
		for range largePlan {
			large.Places = append(large.Places, node.Place{Worker: "a", First: node.Hop{Leg: "leg", Address: "a"}})
		}
		f.SetPlan("room", nil)
		f.SetPlan("room", large)
		f.arrive(wire.WhyHeader, "; on a: the function does not start")
		f.expectSkips(0, 0)
		f.arrive()
		f.expectSkips(0, 1)
		// Calls that skipped the first round show nothing, so they do not prolong the skip.
		time.Sleep(skipDelay / 2)
		f.arrive()
		f.expectSkips(skipDelay/2, 0)
		f.arrive()
		f.expectSkips(0, 0)
	})
}

func TestNewCallsSkipTheFirstRoundWhileAllAreFull(t *testing.T) {
	inRoom(t, nil, func(f fixture) {
		// No call waits for long, and the room is empty between them.
		for _, want := range []int{0, 0, 1, 1} {
			f.arrive()
			f.expectSkips(skipDelay/4, want)
			f.grant("a")
			time.Sleep(skipDelay / 4)
		}
		f.expectSkips(skipDelay/2, 1)
		f.expectSkips(skipDelay/2, 0)
	})
}
