package history

import (
	"strings"
	"testing"
)

// until has the first call end then.
func (h sample) until(end Time) sample { return h.with(func(h *History) { h.Calls[0].To = end }) }

// starting has the first call start then, and end half a second later if it is served.
func (h sample) starting(at Time) sample {
	h.Runs[0].At = at
	if h.Calls[0].Outcome == Served {
		h.Calls[0].To = at + h.Calls[0].Work
	}
	return h
}

// busy adds a call of the tag "other", which may run anywhere.
func (h sample) busy(worker string, from, to Time) sample {
	h.Calls = append(h.Calls, Call{
		Span: Span{from, to}, Gateway: "g", Tag: "other", Function: "f", Work: to - from,
		Outcome: Served, Worker: worker, Controller: "cx", Run: len(h.Runs),
	})
	h.Runs = append(h.Runs, Run{Call: len(h.Calls) - 1, Worker: worker, At: from, End: to})
	for _, release := range h.Releases {
		release.Script["other"] = Tag{Blocks: []Block{on("x1", "x2", "y1")}}
	}
	return h
}

// waited is a call that waits from 10 s to 12 s for the one slot of x1.
func waited(blocks ...Block) sample {
	return call(Served, "x1").under(blocks...).slots(1).starting(12*s).busy("x1", 9*s, 12*s)
}

func (h sample) hiccup(from, to Time) sample {
	return h.with(func(h *History) { h.Hiccups = append(h.Hiccups, Span{from, to}) })
}

func (h sample) contended(from, to Time) sample {
	return h.with(func(h *History) { h.Contention = append(h.Contention, Span{from, to}) })
}

// restarted has a member killed at 4 s, and ready again then.
func (h sample) restarted(member string, ready Time) sample {
	return h.fault(Kills, 4*s, ready, member).with(func(h *History) { h.Faults[len(h.Faults)-1].Restarted = 5 * s })
}

func (h sample) born(at Time) sample { return h.with(func(h *History) { h.Runs[0].Born = at }) }

// loaded has the platform of y1 give one reading each second from 7 s on.
func (h sample) loaded(percents ...int) sample {
	h.Readings = map[string][]Reading{}
	for i, percent := range percents {
		h.Readings["y1"] = append(h.Readings["y1"], Reading{Time(7+i) * s, percent})
	}
	return h
}

// superseded has an apply return that leaves only y1, which is full.
func (h sample) superseded(at Time) sample {
	h = h.thenUnder(on("y1"), 10*s, 20*s).busy("y1", 9*s, 13*s)
	h.Releases[0].Superseded = map[string]Time{"g": at}
	return h
}

// chain has two steps, of which the second starts then.
func chain(second string, at Time) sample {
	h := call(Served, "x1").and(Served, second)
	h.Releases[0].Script["default"] = Tag{Blocks: []Block{on("x2")}}
	h.Runs[1].At = at
	for i := range h.Calls {
		h.Calls[i].Step = i + 1
		h.Calls[i].To = at + s
	}
	return h
}

func TestEachBreachOfTimeOrRuleIsCaughtAndItsNeighbourIsNot(t *testing.T) {
	both := on("x1", "y1")
	ruled := func(rule Rule) Block { return Block{Workers: []string{"y1"}, Rule: rule} }
	limit, capacity := ruled(Rule{Limit: 1}), ruled(Rule{Capacity: 50})
	with, without := ruled(Rule{Affinity: "other"}), ruled(Rule{Affinity: "!other"})
	// In these x1 is full until 12 s, and y1 has a slot to spare.
	orRuled := func(block Block) sample { return waited(on("x1"), block).slots(2).busy("x1", 9*s, 12*s) }
	// Here y1 is free for 400 ms.
	gap := func() sample { return waited(both).busy("y1", 9*s, 11*s).busy("y1", 11400*ms, 13*s) }
	held := func(outcome Outcome, end Time) sample {
		return call(outcome, "x1").until(end).fault(Freezes, 10100*ms, 25*s, "x1")
	}
	sentToFrozen := func() sample { return call(Served, "y1").starting(12*s).fault(Freezes, 3*s, 20*s, "x1") }
	late := func(at Time) sample { return call(ConnectionLost, "x1").starting(at).during(Kills, "g") }

	for name, c := range map[string]struct {
		breach       Breach
		broken, kept sample
	}{
		"a worker was idle":     {IdleWorker, waited(both), waited(both).busy("y1", 9*s, 13*s)},
		"it was not permitted":  {IdleWorker, waited(on("x1", "x2")), waited(on("x1"))},
		"it was not in reach":   {IdleWorker, waited(both).during(Kills, "x2"), waited(both).during(Withdraws, "y1")},
		"it had a second slot":  {IdleWorker, orRuled(on("y1")).busy("y1", 9*s, 13*s), waited(both).busy("y1", 9*s, 13*s)},
		"every worker was idle": {IdleWorker, call(Served, "x1").starting(10251 * ms), call(Served, "x1").starting(10250 * ms)},
		"for just too long": {
			IdleWorker, waited(both).busy("y1", 9*s, 11749*ms), waited(both).busy("y1", 9*s, 11750*ms),
		},
		"without a break":       {IdleWorker, gap(), gap().busy("y1", 11200*ms, 11200*ms)},
		"on a machine that ran": {IdleWorker, gap().hiccup(11100*ms, 11200*ms), gap().hiccup(11100*ms, 11300*ms)},
		"and had a core for it": {
			IdleWorker, gap().contended(11100*ms, 11249*ms), gap().contended(11100*ms, 11250*ms),
		},
		"after a cold start": {
			IdleWorker, call(Served, "x1").starting(13 * s).born(11 * s), call(Served, "x1").starting(13 * s).born(12 * s),
		},
		"not starting another's instance": {
			IdleWorker,
			waited(both).during(Kills, Instance("x2", "e")),
			waited(both).during(Kills, Instance("y1", "e")),
		},
		"after the picker": {
			IdleWorker,
			call(Served, "x1").starting(10451 * ms).under(Block{Workers: both.Workers, Strategy: "min_latency"}),
			call(Served, "x1").starting(10450 * ms).under(Block{Workers: both.Workers, Strategy: "min_latency"}),
		},
		"not behind a cut": {
			IdleWorker, waited(both).during(Cuts, Link("x2")), waited(both).during(Cuts, Link("x1")),
		},
		"not behind a restart": {
			IdleWorker,
			waited(both).during(Withdraws, "cy"),
			waited(both).during(Withdraws, "cy").with(func(h *History) { h.Faults[0].Restarted = 10 * s }),
		},
		"nor kept for a frozen gateway": {
			IdleWorker,
			waited(both).fault(Stalls, 8749*ms, 20*s, "other"),
			waited(both).fault(Stalls, 8750*ms, 20*s, "other"),
		},
		"or one that is cut off": {
			IdleWorker, waited(both).during(Kills, "other"), waited(both).during(Cuts, Link("other")),
		},
		"by a new policy": {
			IdleWorker,
			waited(on("x1")).thenUnder(both, 9*s, 10*s).busy("x2", 0, s),
			waited(on("x1")).thenUnder(both, 9*s, 11*s).busy("x2", 0, s),
		},
		"under its limit": {IdleWorker, orRuled(limit), orRuled(limit).busy("y1", 9*s, 13*s)},
		"with affinity":   {IdleWorker, orRuled(with).busy("y1", 9*s, 13*s), orRuled(with)},
		"shunning a tag":  {IdleWorker, orRuled(without), orRuled(without).busy("y1", 9*s, 13*s)},
		"under its capacity": {
			IdleWorker, orRuled(capacity).loaded(90, 90, 90, 10, 10), orRuled(capacity).loaded(90, 90, 90, 90, 10),
		},
		"by a fresh reading": {IdleWorker, orRuled(capacity).loaded(10, 10), orRuled(capacity).loaded(10)},
		"between two steps":  {IdleWorker, chain("y1", 10751*ms), chain("y1", 10750*ms)},
		"before it was turned away": {
			IdleWorker,
			call(NoWorker).until(15*s).slots(1).busy("x1", 9*s, 16*s).busy("y1", 11*s, 16*s),
			call(NoWorker).until(15*s).slots(1).busy("x1", 9*s, 16*s).busy("y1", 10*s, 16*s),
		},

		"turned away at once": {
			TurnedAway,
			call(NoWorker).under(limit).busy("y1", 9*s, 9700*ms),
			call(NoWorker).under(limit).busy("y1", 9*s, 9800*ms),
		},

		"sent to a frozen worker": {
			IdleByFreeze,
			call(Served, "x1").starting(14*s).fault(Freezes, 5900*ms, 14*s, "x1"),
			call(Served, "x1").starting(14*s).fault(Freezes, 6*s, 14*s, "x1"),
		},
		"sent to a frozen controller": {
			IdleByFreeze,
			call(Served, "x1").starting(12*s).fault(Freezes, 5*s, 20*s, "cy"),
			call(Served, "x1").starting(12*s).fault(Freezes, 5*s, 20*s, "cy").fault(Freezes, 6*s, 7*s, "y1"),
		},
		"by a proxy that was watching": {
			IdleByFreeze, sentToFrozen().fault(Stalls, 4*s, 5900*ms, "cy"), sentToFrozen().fault(Stalls, 4*s, 6*s, "cy"),
		},
		"and had not just started": {
			IdleByFreeze, sentToFrozen().restarted("cy", 5900*ms), sentToFrozen().restarted("cy", 6*s),
		},
		"which no worker's start changes": {
			IdleByFreeze, sentToFrozen().restarted("y1", 6*s), sentToFrozen().restarted("g", 6*s),
		},
		"and had not just been given it": {
			IdleByFreeze, sentToFrozen().fault(Withdraws, s, 6*s, "y1"), sentToFrozen().fault(Withdraws, s, 6*s, "x1"),
		},
		"moved on too late": {
			IdleByFreeze,
			call(Served, "y1").starting(20300*ms).fault(Freezes, 9*s, 25*s, "x1"),
			call(Served, "y1").starting(20*s).fault(Freezes, 9*s, 25*s, "x1"),
		},
		"held until the thaw": {HeldByFreeze, held(Served, 25*s), held(ConnectionLost, 19*s)},
		"lost too late":       {HeldByFreeze, held(ConnectionLost, 20101*ms), held(ConnectionLost, 20100*ms)},
		"however busy the cores": {
			HeldByFreeze,
			held(ConnectionLost, 21*s).contended(12*s, 14*s),
			held(ConnectionLost, 21*s).hiccup(12*s, 14*s),
		},
		"held by a controller": {
			HeldByFreeze,
			call(Served, "x1").until(25*s).fault(Freezes, 11*s, 25*s, "cx"),
			call(Served, "x1").until(25*s).fault(Freezes, 11*s, 25*s, "cy"),
		},
		"lost by a short freeze": {
			Failed,
			call(ConnectionLost, "x1").fault(Freezes, 8*s, 11900*ms, "x1"),
			call(ConnectionLost, "x1").fault(Freezes, 8*s, 12*s, "x1"),
		},
		"lost by an old freeze": {
			Failed, call(ConnectionLost).fault(Freezes, 5*s, 20*s, "x1"), call(ConnectionLost).fault(Freezes, 6*s, 20*s, "x1"),
		},

		"waited through an apply": {
			OldPolicy, waited(on("x1")).superseded(11749 * ms), waited(on("x1")).superseded(11750 * ms),
		},
		"and was not held up": {
			OldPolicy,
			waited(on("x1")).superseded(11*s).fault(Freezes, 11*s, 12*s, "x2"),
			waited(on("x1")).superseded(11*s).fault(Freezes, 11*s, 12*s, "cx"),
		},
		"a step on the default tag": {StepMisplaced, chain("x2", 10500*ms), chain("y1", 10500*ms)},

		"started after its error": {LateStart, late(11251 * ms), late(11250 * ms)},
		"by a worker that thawed": {
			LateStart, late(15*s).fault(Freezes, 9*s, 15*s, "x1"), late(15*s).fault(Freezes, 10*s, 15*s, "x1"),
		},
		"with no cut to hide it": {
			LateStart, late(15*s).during(Cuts, Link("y1")), late(15*s).during(Cuts, Link("x1")),
		},

		"beside a shunned tag": {
			OverRule,
			call(Served, "y1").under(without).busy("y1", 9*s, 11*s),
			call(Served, "y1").under(without).busy("x1", 9*s, 11*s),
		},
		"without its affinity": {
			OverRule,
			call(Served, "y1").under(with).busy("y1", 9*s, 9700*ms),
			call(Served, "y1").under(with).busy("y1", 9*s, 9800*ms),
		},
		"over its capacity": {
			OverRule,
			call(Served, "y1").under(capacity).loaded(10, 90, 90, 90),
			call(Served, "y1").under(capacity).loaded(10, 10, 10, 90),
		},
	} {
		t.Run(name, func(t *testing.T) {
			if found := c.broken.Check().Violations; len(found) != 1 || found[0].Breach != c.breach {
				t.Errorf("want only %q, got %v", c.breach.Name, found)
			}
			for _, v := range c.kept.Check().Violations {
				t.Error(c.kept.Explain(v))
			}
		})
	}
}

func TestAWaitThatOnlyTheMachineExcusesIsCounted(t *testing.T) {
	v := waited(on("x1", "y1")).contended(10*s, 12*s).Check()
	if v.Slowed != 1 || v.MostSlowed != 2*s || v.Judged != 0 || len(v.Violations) > 0 {
		t.Error(v)
	}
}

func TestAWaitIsExplained(t *testing.T) {
	h := waited(on("x1", "y1")).with(func(h *History) { h.Calls[0].Detail = "200 map[X-Request-Id:[7]]" })
	verdict := h.Check()
	if verdict.Waited != 1 || verdict.Judged != 1 {
		t.Error(verdict)
	}
	text := h.Explain(verdict.Violations[0])
	for _, want := range []string{
		"call 0", "y1 had room", "2000 ms", "10.000s to 12.500s", "the tag t at g", "workers: [x1, y1]", "X-Request-Id",
	} {
		if !strings.Contains(text, want) {
			t.Errorf("%q is not in:\n%s", want, text)
		}
	}
}
