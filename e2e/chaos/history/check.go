package history

import (
	"fmt"
	"slices"
)

// checker is a history with what is worked out once for all its calls.
type checker struct {
	history *History
	// timers stands still in hiccups, and measures timeouts. cpu also leaves out contention, and measures work.
	timers, cpu clock
	// runsOf is by call, and runsOn by worker.
	runsOf [][]Run
	runsOn map[string][]Run
	known  map[planKey]*plan
	rooms  map[roomKey]lack
	tags   map[tagKey]presence
}

// Check judges every call.
func (h *History) Check() Verdict {
	verdict := Verdict{Calls: len(h.Calls), Faults: len(h.Faults), Excused: map[Outcome]int{}}
	k := newChecker(h)
	if len(h.Calls) > 0 {
		whole := Span{h.Calls[0].From, h.Calls[len(h.Calls)-1].To}
		verdict.Lasted = whole.To - whole.From
		verdict.TimersRan = k.timers.elapsed(whole)
		verdict.CPURan = k.cpu.elapsed(whole)
	}
	var loads []load
	for number := range h.Calls {
		c := k.circumstances(number)
		report := func(breach Breach, format string, args ...any) {
			verdict.Violations = append(verdict.Violations, Violation{breach, number, fmt.Sprintf(format, args...)})
		}
		c.checkPlaces(report)
		c.checkRules(report)
		c.checkSuperseded(report)
		c.checkStarts(report)
		c.checkLateStarts(report)
		c.checkHeld(report)
		verdict.countWait(c.checkWait(report))
		run, served := c.servingRun(number)
		switch {
		case served:
			loads = append(loads, load{Span{run.At, run.At + c.Work}, number, c.Worker, c.limit()})
		case c.Outcome == Served:
			report(Misplaced, "its reply is not that of its run on %s", c.Worker)
		case c.excused(c.Outcome):
			verdict.Excused[c.Outcome]++
		case c.Outcome == NoWorker:
			report(TurnedAway, "it was turned away, though %s had room and was in reach throughout", c.soundWorker())
		default:
			report(Failed, "no fault excuses %s", c.Outcome)
		}
		verdict.count(c)
	}
	verdict.Violations = append(verdict.Violations, h.checkLoads(loads)...)
	return verdict
}

func newChecker(h *History) *checker {
	k := &checker{
		history: h,
		timers:  newClock(h.Hiccups),
		cpu:     newClock(h.Hiccups, h.Contention),
		runsOf:  make([][]Run, len(h.Calls)),
		runsOn:  map[string][]Run{},
		known:   map[planKey]*plan{},
		rooms:   map[roomKey]lack{},
		tags:    map[tagKey]presence{},
	}
	for _, run := range h.Runs {
		k.runsOf[run.Call] = append(k.runsOf[run.Call], run)
		k.runsOn[run.Worker] = append(k.runsOn[run.Worker], run)
	}
	return k
}

func (k *checker) circumstances(number int) *circumstances {
	// No call is held for this long, so an older fault cannot bear on it even through a pause.
	const memory = 30 * lag
	call := &k.history.Calls[number]
	c := &circumstances{Call: call, checker: k, runs: k.runsOf[number], ready: call.From, plans: k.plansDuring(call)}
	if call.Step > 1 {
		c.ready = call.To
		for _, run := range k.runsOf[number-1] {
			c.ready = k.ended(run)
		}
	}
	for i := range k.history.Faults {
		f := &k.history.Faults[i]
		if f.overlaps(Span{call.From - memory, call.To + memory}) {
			c.recent = append(c.recent, f)
		}
		if f.overlaps(call.Span) {
			c.open = append(c.open, f)
		}
	}
	return c
}

// servingRun returns the run whose reply the caller got.
func (c *circumstances) servingRun(number int) (run Run, found bool) {
	switch {
	case c.Outcome != Served || len(c.runs) == 0 || c.Run >= len(c.history.Runs):
		return run, false
	case c.Step > 0:
		run = c.runs[0]
	default:
		run = c.history.Runs[c.Run]
	}
	return run, run.Call == number && run.Worker == c.Worker
}

func (c *circumstances) soundWorker() string {
	routes := c.plans[0].routes
	return routes[slices.IndexFunc(routes, c.sound)].worker.Label
}

type reporter func(breach Breach, format string, args ...any)

func (c *circumstances) checkPlaces(report reporter) {
	for _, run := range c.runs {
		if !c.anyRoute(to(run.Worker)) {
			breach := Misplaced
			if c.Step > 1 {
				breach = StepMisplaced
			}
			report(breach, "it ran on %s, which no version that its gateway held permits", run.Worker)
			return
		}
		if slices.ContainsFunc(c.open, func(f *Fault) bool { return f.Barred.covers(c.Span) && f.touches(run.Worker) }) {
			report(Misplaced, "it ran on %s, which was drained", run.Worker)
		}
	}
	if c.Outcome == Served && !c.anyRoute(c.taken) {
		report(Misplaced, "%s may not carry it to %s", c.Controller, c.Worker)
	}
}

func to(worker string) func(route) bool {
	return func(r route) bool { return r.worker.Label == worker }
}

func (c *circumstances) taken(r route) bool {
	return r.worker.Label == c.Worker && (c.Step > 0 || r.controller.Label == c.Controller)
}

func (c *circumstances) checkStarts(report reporter) {
	switch {
	case c.Idempotent:
		c.checkRepeats(report)
	case len(c.runs) > 1:
		report(Repeated, "it started %d times", len(c.runs))
	case len(c.runs) == 1 && c.Outcome == NoWorker:
		report(Repeated, "it ran, and its caller was told that it had not")
	}
}

// checkRepeats wants a loss for each repeat, and no more runs on a worker than it had offers.
func (c *circumstances) checkRepeats(report reporter) {
	const rounds = 2
	if len(c.runs) < 2 {
		return
	}
	offers := map[string]int{}
	for _, p := range c.plans {
		for _, r := range p.routes {
			offers[r.worker.Label] += rounds
		}
	}
	unexplained := 0
	for _, run := range c.runs {
		offers[run.Worker]--
		if offers[run.Worker] == -1 {
			report(Repeated, "it started more often on %s than it was offered there", run.Worker)
		}
		if !c.anyRoute(func(r route) bool { return r.worker.Label == run.Worker && c.loses(r) }) {
			unexplained++
		}
	}
	if unexplained > 1 {
		report(Repeated, "it started again, though no fault lost its earlier run")
	}
}
