package journal

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"tappet/internal/protocol/wire"
)

var origin = time.Unix(1e9, 0).UTC()

func TestOnlyTheLastEventsAreKept(t *testing.T) {
	var j Journal
	for i := range Kept + 10 {
		j.Add(&Event{Call: fmt.Sprint(i), Time: origin})
	}
	for id, want := range map[int]int{9: 0, 10: 1, Kept + 9: 1} {
		if got := j.Answer(Query{Call: fmt.Sprint(id), Last: 5}, origin).Events; len(got) != want {
			t.Errorf("call %d: %v", id, got)
		}
	}
	last := j.Answer(Query{Last: 2}, origin).Events
	if len(last) != 2 || last[0].Call != fmt.Sprint(Kept+8) || last[1].Call != fmt.Sprint(Kept+9) {
		t.Error(last)
	}
}

func TestALongIDIsFound(t *testing.T) {
	var j Journal
	id := strings.Repeat("x", 300)
	want := Event{
		Call:       id,
		Time:       origin,
		Function:   "f",
		Tag:        "t",
		Worker:     "w",
		Controller: "c",
		MayWait:    true,
		Outcome:    OK,
		Status:     200,
		Waited:     1,
		Took:       2,
	}
	j.Add(&want)
	want.Call = id[:MaxID]
	if got := j.Answer(Query{Call: id, Last: 1}, origin).Events; !slices.Equal(got, []Event{want}) {
		t.Error(got)
	}
}

func TestCallsUnderWayAreFoundUntilTheyEnd(t *testing.T) {
	var j Journal
	calls := []*UnderWay{{Event: Event{Call: "a"}}, {Event: Event{Call: "b"}}, {Event: Event{Call: "c"}}}
	for _, call := range calls {
		call.Time, call.Outcome = origin, Running
		j.Begin(call)
	}
	j.Finish(calls[1], &Event{Call: "b", Time: origin, Outcome: OK})
	j.End(calls[1])
	j.End(calls[2])
	var got []string
	for _, e := range j.Answer(Query{Last: 9, UnderWay: true}, origin.Add(time.Second)).Events {
		got = append(got, fmt.Sprint(e.Call, " ", e.Outcome, " ", e.Took))
	}
	if want := []string{"b ok 0s", "a running 1s"}; !slices.Equal(got, want) {
		t.Error(got)
	}
	if unasked := j.Answer(Query{Last: 9}, origin).Events; len(unasked) != 1 {
		t.Error(unasked)
	}
}

func TestAGatewaysErrorLeavesTheWindowFromItsEnd(t *testing.T) {
	var j Journal
	j.Add(&Event{Time: origin, Took: Window, Held: Window, Proxy: "g", Function: "f", Outcome: wire.NoWorker.Code})
	at := func(d time.Duration) Traffic { return Sum(j.Answer(Query{Traffic: true}, origin.Add(d)).Rates) }
	if f := at(Window - 1).Functions[0]; f.Errors != 0.1 || f.Calls != 0.1 || math.Abs(f.P50.Seconds()-10) > 0.5 {
		t.Error(f)
	}
	if later := at(Window + 1); later.Total.Calls != 0 {
		t.Error(later)
	}
}

func TestTrafficAddsUpQuietAndBusyWorkers(t *testing.T) {
	var quiet, busy Journal
	now := origin.Add(time.Minute)
	quiet.Add(&Event{Time: origin, Worker: "quiet", Function: "f", Outcome: OK})
	for range 1000 {
		quiet.Add(&Event{Time: now, Worker: "quiet", Refused: wire.NoSlot})
		quiet.Add(&Event{
			Time: now.Add(-time.Second), Worker: "quiet", Function: "f", Outcome: ServerError, Took: time.Second,
		})
	}
	// A call each millisecond fills the journal in less than the window.
	for i := 2 * Kept; i > 0; i-- {
		busy.Add(&Event{
			Time:     now.Add(-time.Duration(i+1) * time.Millisecond),
			Worker:   "busy",
			Function: "f",
			Outcome:  OK,
			Took:     time.Millisecond,
		})
	}
	traffic := Sum(slices.Concat(quiet.Answer(Query{Traffic: true}, now).Rates,
		busy.Answer(Query{Traffic: true}, now).Rates))
	f := traffic.Functions[0]
	got := []float64{
		traffic.Flows[0].Calls,
		traffic.Flows[1].Calls,
		traffic.Flows[1].Refused,
		f.Calls,
		f.Errors,
		f.P50.Seconds(),
		f.P95.Seconds(),
	}
	want := []float64{1000, 100, 100, 1100, 100, 0.001, 1}
	if !slices.EqualFunc(got, want, func(a, b float64) bool { return math.Abs(a/b-1) < 0.05 }) {
		t.Errorf("got %v, want %v", got, want)
	}
}
