package journal

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"tappet/internal/protocol/wire"
)

func TestEventsMakeTheCallsThatCallersSaw(t *testing.T) {
	const ms = time.Millisecond
	offer := func(at, took time.Duration, function, worker, outcome string) Event {
		e := Event{
			Call:     "id",
			Time:     origin.Add(at * ms),
			Took:     took * ms,
			Function: function,
			Worker:   worker,
			Outcome:  outcome,
		}
		if outcome == "" {
			e.Refused = wire.NoSlot
		}
		return e
	}
	refusal := func(at time.Duration) Event { return offer(at, 0, "f", "a", "") }
	proxy := func(end, took time.Duration, function, outcome string) Event {
		return offer(end, took, function, "", outcome)
	}
	in := func(chain string, e Event) Event {
		e.Chain = chain
		return e
	}
	for name, c := range map[string]struct {
		events []Event
		// want has each call's function, outcome, time and number of events, newest first.
		want []string
	}{
		"a spill":               {[]Event{offer(2, 5, "f", "b", OK), refusal(0)}, []string{"f ok 7ms 2"}},
		"one worker twice":      {[]Event{refusal(0), refusal(1), offer(2, 5, "f", "b", OK)}, []string{"f ok 7ms 3"}},
		"a clock that is ahead": {[]Event{refusal(900), offer(2, 5, "f", "b", OK)}, []string{"f ok 5ms 2"}},
		"a wait in vain":        {[]Event{refusal(0), proxy(10000, 10000, "f", "no_worker")}, []string{"f no_worker 10s 2"}},
		"a hang-up in the room": {[]Event{refusal(0), proxy(300, 300, "f", HungUp)}, []string{"f hung_up 300ms 2"}},
		"a hang-up on a worker": {
			[]Event{offer(1, 305, "f", "a", HungUp), proxy(300, 300, "f", HungUp)}, []string{"f hung_up 300ms 2"},
		},
		"a lost link": {
			[]Event{offer(1, 9000, "f", "a", Running), proxy(8000, 8000, "f", "connection_lost")},
			[]string{"f connection_lost 8s 2"},
		},
		"no end": {[]Event{refusal(0)}, []string{"f unrecorded 0s 1"}},
		"one id, in turn": {
			[]Event{refusal(0), offer(1, 5, "f", "b", OK), refusal(50), offer(51, 9, "f", "b", ServerError)},
			[]string{"f 5xx 10ms 2", "f ok 6ms 2"},
		},
		"one id, at once": {
			[]Event{refusal(0), refusal(1), offer(2, 5, "f", "b", OK), offer(3, 5, "f", "b", OK)},
			[]string{"f ok 7ms 2", "f ok 7ms 2"},
		},
		"one id, and a later hang-up": {
			[]Event{offer(0, 5, "f", "a", OK), proxy(400, 300, "f", HungUp)}, []string{"f hung_up 300ms 1", "f ok 5ms 1"},
		},
		"a chain whose second step fails": {
			[]Event{
				in("c", offer(1, 5, "f", "a", OK)), in("c", offer(7, 5, "g", "a", ServerError)),
				in("c", proxy(13, 13, "c", "step_failed")),
			},
			[]string{"c step_failed 13ms 3"},
		},
		"one id, for a call and then a chain": {
			[]Event{offer(0, 5, "f", "a", OK), in("c", offer(51, 5, "f", "a", OK)), in("c", proxy(57, 7, "c", OK))},
			[]string{"c ok 7ms 2", "f ok 5ms 1"},
		},
		"a chain with a direct step": {
			[]Event{offer(1, 5, "f", "a", OK), in("c", proxy(7, 7, "c", OK))}, []string{"c ok 7ms 2"},
		},
	} {
		var got []string
		for _, call := range Calls(c.events) {
			got = append(got, fmt.Sprint(call.Function, " ", call.Outcome, " ", call.Took, " ", len(call.Offers)))
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestAStepWasNotOfferedToTheWorkersOfOtherSteps(t *testing.T) {
	end := Event{Chain: "c", Function: "f", Worker: "last", Outcome: OK}
	call := Call{Offers: []Event{
		{Chain: "c", Function: "g", Worker: "refused g", Refused: wire.NoSlot},
		{Chain: "c", Function: "g", Worker: "ran g", Outcome: OK},
		{Chain: "c", Function: "f", Worker: "ran f before", Outcome: OK},
		{Chain: "c", Function: "f", Worker: "refused f", Refused: wire.NoSlot},
		end,
	}}
	if asked := call.WorkersAsked(end); len(asked) != 1 || !asked["refused f"] {
		t.Error(asked)
	}
}
