package history

import (
	"slices"
	"testing"
	"time"
)

const s, ms = time.Second, time.Millisecond

var twoZones = Layout{
	Gateways:    []Member{{Label: "g", Zone: "x"}, {Label: "other", Zone: "x"}},
	Controllers: []Member{{Label: "cx", Zone: "x"}, {Label: "cy", Zone: "y"}},
	Workers: []Member{
		{Label: "x1", Zone: "x", Slots: Ample},
		{Label: "x2", Zone: "x", Slots: Ample},
		{Label: "y1", Zone: "y", Slots: Ample},
	},
}

func script(blocks ...Block) Script { return Script{"t": {Blocks: blocks}} }
func on(workers ...string) Block    { return Block{Workers: workers} }

// sample has a call at 10 s, which x1 and y1 may run. It ends at 11 s if it runs, and otherwise at once.
type sample struct{ *History }

func call(outcome Outcome, ranOn ...string) sample {
	h := sample{&History{Layout: twoZones, Releases: []Release{{Script: script(on("x1", "y1"))}}}}
	return h.and(outcome, ranOn...)
}

func (h sample) and(outcome Outcome, ranOn ...string) sample {
	c := Call{
		Span: Span{10 * s, 11 * s}, Gateway: "g", Tag: "t", Function: "f", Work: s / 2, Outcome: outcome, Controller: "cx",
	}
	if len(ranOn) == 0 {
		c.To = c.From + ms
	}
	for _, c.Worker = range ranOn {
		c.Run = len(h.Runs)
		h.Runs = append(h.Runs, Run{Call: len(h.Calls), Worker: c.Worker, At: 10 * s})
	}
	h.Calls = append(h.Calls, c)
	return h
}

func (h sample) with(change func(*History)) sample { change(h.History); return h }

func (h sample) idempotent() sample { return h.with(func(h *History) { h.Calls[0].Idempotent = true }) }

func (h sample) slots(slots int) sample {
	h.Layout.Workers = slices.Clone(h.Layout.Workers)
	for i := range h.Layout.Workers {
		h.Layout.Workers[i].Slots = slots
	}
	return h
}

func (h sample) under(blocks ...Block) sample {
	return h.with(func(h *History) { h.Releases[0].Script = script(blocks...) })
}

func (h sample) thenUnder(block Block, offered, replaced Time) sample {
	h.Releases[0].Replaced = map[string]Time{"g": replaced}
	h.Releases = append(h.Releases, Release{Script: script(block), Offered: offered})
	return h
}

func (h sample) fault(effect Effect, from, to Time, parts ...string) sample {
	h.Faults = append(h.Faults, Fault{Span: Span{from, to}, Effect: effect, Parts: parts, Struck: from, Mended: to})
	return h
}

func (h sample) during(effect Effect, parts ...string) sample {
	return h.fault(effect, 10*s, 20*s, parts...)
}

func (h sample) barred(span Span) sample {
	return h.fault(Withdraws, 0, 20*s, "x1").with(func(h *History) { h.Faults[0].Barred = span })
}

func TestEachBreachIsCaughtAndItsNeighbourIsNot(t *testing.T) {
	limited := Block{Workers: []string{"x1"}, Rule: Rule{Limit: 1}}
	named := func(tolerance string) Block {
		return Block{Workers: []string{"x1"}, Controller: "cy", Tolerance: tolerance}
	}
	for name, c := range map[string]struct {
		promise      Promise
		broken, kept sample
	}{
		"a worker outside the script": {Permitted, call(Served, "x2"), call(Served, "x1")},
		"even if the call failed": {
			Permitted, call(NoReply, "x2").during(Kills, "g"), call(NoReply, "x1").during(Kills, "g"),
		},
		"a version that was replaced": {
			Permitted, call(Served, "x1").thenUnder(on("x2"), s, 2*s), call(Served, "x1").thenUnder(on("x2"), s, 10*s),
		},
		"a version yet to come": {
			Permitted, call(Served, "x2").thenUnder(on("x2"), 12*s, 13*s), call(Served, "x2").thenUnder(on("x2"), 10*s, 13*s),
		},
		"a forbidden stand-in": {
			Permitted, call(Served, "x1").under(named("none")), call(Served, "x1").under(named("all")),
		},
		"a stand-in out of its zone": {
			Permitted, call(Served, "x1").under(named("same")), call(Served, "x1").under(named("all")),
		},
		"a drained worker": {
			Permitted, call(Served, "x1").barred(Span{s, 12 * s}), call(Served, "x1").barred(Span{s, 10 * s}),
		},
		"over a rule's limit": {
			Permitted, call(Served, "x1").and(Served, "x1").under(limited), call(Served, "x1").and(Served, "x1").under(limited,
				on("x1")),
		},
		"over the slots": {
			Permitted, call(Served, "x1").and(Served, "x1").slots(1), call(Served, "x1").and(Served, "y1").slots(1),
		},
		"another's reply": {
			Permitted, call(Served, "x1").and(Served, "x1").with(func(h *History) {
				h.Calls[1].Run = 0
			}), call(Served, "x1").and(Served, "x1"),
		},

		"two starts": {
			AtMostOnce, call(Served, "x1", "y1").during(Kills, "x1"), call(Served, "x1", "y1").during(Kills, "x1").idempotent(),
		},
		"a repeat with no loss": {
			AtMostOnce, call(Served, "x1", "y1").during(Stalls, "x1").idempotent(), call(Served, "x1", "y1").during(Cuts,
				Link("x1")).idempotent(),
		},
		"more starts than offers": {
			AtMostOnce, call(Served, "x1", "x1", "x1", "x1", "x1").during(Kills, "cx").idempotent(), call(Served, "x1", "x1").during(Kills, "cx").idempotent(),
		},
		"told that it had not run": {
			AtMostOnce, call(NoWorker, "x1").during(Kills, "x1", "y1"), call(NoWorker, "x1").during(Kills,
				"x1", "y1").idempotent(),
		},

		"one worker was left": {
			NoIdleWorker, call(NoWorker).during(Kills, "x1"), call(NoWorker).during(Kills, "x1").during(Stalls, "y1"),
		},
		"one controller was left": {
			NoIdleWorker, call(NoWorker).during(Kills, "cx"), call(NoWorker).during(Kills, "cx").during(Cuts, Link("y")),
		},
		"the zone could serve itself": {
			NoIdleWorker, call(NoWorker).during(Cuts, Link("x")), call(NoWorker).during(Cuts, Link("x")).under(on("y1")),
		},
		"the workers were back": {
			NoIdleWorker, call(NoWorker).fault(Kills, s, 9*s, "x1", "y1"), call(NoWorker).fault(Kills, s, 10*s, "x1", "y1"),
		},
		"only instances died": {
			NoIdleWorker, call(NoWorker).during(Kills, Instance("x1", "f"), Instance("y1", "f")), call(NoWorker).during(Kills, Instance("x1", "f"), Instance("y1", "f")).idempotent(),
		},
		"a stand-in was left": {
			NoIdleWorker, call(NoWorker).under(named("all")).during(Kills, "cy"), call(NoWorker).under(named("none")).during(Kills, "cy"),
		},
		"both versions would serve": {
			NoIdleWorker, call(NoWorker).thenUnder(on("x2"), 10*s, 12*s), call(NoWorker).thenUnder(on("x2"),
				10*s, 12*s).during(Withdraws, "x2"),
		},
		"no rule could refuse": {
			NoIdleWorker, call(NoWorker).and(Served, "x1").under(limited, on("y1")),
			call(NoWorker).and(Served, "x1").under(limited),
		},

		"lost by an orderly stop": {
			NoNeedlessFailure, call(ConnectionLost, "x1").during(Withdraws, "x1"), call(ConnectionLost, "x1").during(Kills,
				"x1"),
		},
		"lost by a pause": {
			NoNeedlessFailure, call(ConnectionLost, "x1").during(Stalls, "cx"), call(ConnectionLost, "x1").during(Cuts,
				Link("cx")),
		},
		"lost by a control plane": {
			NoNeedlessFailure, call(ConnectionLost).during(Kills, "control"), call(ConnectionLost).during(Kills, "cy"),
		},
		"lost by another's death": {
			NoNeedlessFailure, call(ConnectionLost, "x1").during(Kills, "y1"), call(ConnectionLost).during(Kills, "y1"),
		},
		"lost long after a death": {
			NoNeedlessFailure, call(ConnectionLost).fault(Kills, 5*s, 20*s, "x1"), call(ConnectionLost).fault(Kills, 5*s, 20*s, "x1").fault(Stalls, 4*s, 11*s, "cx"),
		},
		"another function's instance": {
			NoNeedlessFailure, call(FunctionFailed, "x1").during(Kills, Instance("x1", "e")), call(FunctionFailed, "x1").during(Kills, Instance("x1", "f")),
		},
		"idempotent, and not moved on": {
			NoNeedlessFailure, call(ConnectionLost, "x1").during(Kills, "x1").idempotent(), call(BrokenOff, "x1").during(Kills,
				"x1").idempotent(),
		},
		"dropped by a gateway's stop": {
			NoNeedlessFailure, call(NoReply, "x1").during(Withdraws, "g"), call(NoReply).during(Withdraws, "g"),
		},
		"an error that nothing allows": {
			NoNeedlessFailure, call("timeout", "x1").during(Kills, "x1"), call(BrokenOff, "x1").during(Kills, "x1"),
		},
	} {
		t.Run(name, func(t *testing.T) {
			found := c.broken.Check().Violations
			if len(found) == 0 || slices.ContainsFunc(found, func(v Violation) bool { return v.Promise != c.promise }) {
				t.Errorf("want only promise %d broken, got %v", c.promise, found)
			}
			for _, v := range c.kept.Check().Violations {
				t.Error(c.kept.Explain(v))
			}
		})
	}
}

func TestVerdictCountsWhatHadNoExcuse(t *testing.T) {
	h := call(Served, "x1").and(Served, "x1").and(ConnectionLost, "x1").and(Served, "y1").during(Kills, "x1")
	h.Calls[0].Span = Span{s, 2 * s}
	h.Runs[0].At = s
	v := h.Check()
	if v.Strict != 2 || v.StrictInFault != 1 || v.Servable != 4 || v.Excused[ConnectionLost] != 1 ||
		len(v.Violations) > 0 {
		t.Error(v)
	}
}
