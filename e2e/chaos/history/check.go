package history

import (
	"fmt"
	"slices"
)

// Check judges every call.
func (h *History) Check() Verdict {
	verdict := Verdict{Calls: len(h.Calls), Faults: len(h.Faults), Excused: map[Outcome]int{}}
	runs := make([][]Run, len(h.Calls))
	for _, run := range h.Runs {
		runs[run.Call] = append(runs[run.Call], run)
	}
	plans := plans{h, map[planKey][]route{}}
	var loads []load
	for number := range h.Calls {
		call := &h.Calls[number]
		c := h.circumstances(call, runs[number], plans.during(call))
		report := func(promise Promise, format string, args ...any) {
			verdict.Violations = append(verdict.Violations, Violation{promise, number, fmt.Sprintf(format, args...)})
		}
		c.checkPlaces(report)
		c.checkStarts(report)
		switch {
		case call.Outcome != Served && c.excused(call.Outcome):
			verdict.Excused[call.Outcome]++
		case call.Outcome == NoWorker:
			report(TurnedAwayLast, "it was turned away, though a permitted worker was sound and in reach throughout")
		case call.Outcome != Served:
			report(NoNeedlessFailure, "no fault excuses %s", call.Outcome)
		case call.Run >= len(h.Runs) || h.Runs[call.Run].Call != number || h.Runs[call.Run].Worker != call.Worker:
			report(Permitted, "its reply is not that of its run on %s", call.Worker)
		default:
			at := h.Runs[call.Run].At
			loads = append(loads, load{Span{at, at + call.Work}, number, call.Worker, c.limit()})
		}
		verdict.count(c)
	}
	verdict.Violations = append(verdict.Violations, h.checkLoads(loads)...)
	return verdict
}

func (h *History) circumstances(call *Call, runs []Run, plans [][]route) *circumstances {
	// No fault lasts this long, so an older one cannot bear on the call even through a pause.
	const memory = 120 * lag
	c := &circumstances{Call: call, runs: runs, plans: plans}
	for i := range h.Faults {
		f := &h.Faults[i]
		if f.Effect == Kills && f.overlaps(Span{call.From - memory, call.To}) {
			c.faults = append(c.faults, f)
		}
		if f.overlaps(call.Span) {
			c.open = append(c.open, f)
		}
	}
	return c
}

type reporter func(promise Promise, format string, args ...any)

func (c *circumstances) checkPlaces(report reporter) {
	for _, run := range c.runs {
		if !c.anyRoute(func(r route) bool { return r.worker.Label == run.Worker }) {
			report(Permitted, "it ran on %s, which no version that its gateway held permits", run.Worker)
			return
		}
		if slices.ContainsFunc(c.open, func(f *Fault) bool { return f.Barred.covers(c.Span) && f.touches(run.Worker) }) {
			report(Permitted, "it ran on %s, which was drained", run.Worker)
		}
	}
	if c.Outcome == Served && !c.anyRoute(c.taken) {
		report(Permitted, "%s may not carry it to %s", c.Controller, c.Worker)
	}
}

func (c *circumstances) taken(r route) bool {
	return r.worker.Label == c.Worker && r.controller.Label == c.Controller
}

func (c *circumstances) checkStarts(report reporter) {
	switch {
	case c.Idempotent:
		c.checkRepeats(report)
	case len(c.runs) > 1:
		report(AtMostOnce, "it started %d times", len(c.runs))
	case len(c.runs) == 1 && c.Outcome == NoWorker:
		report(AtMostOnce, "it ran, and its caller was told that it had not")
	}
}

// checkRepeats wants a loss for each repeat, and no more runs on a worker than it had offers.
func (c *circumstances) checkRepeats(report reporter) {
	const rounds = 2
	if len(c.runs) < 2 {
		return
	}
	offers := map[string]int{}
	for _, r := range slices.Concat(c.plans...) {
		offers[r.worker.Label] += rounds
	}
	unexplained := 0
	for _, run := range c.runs {
		offers[run.Worker]--
		if offers[run.Worker] == -1 {
			report(AtMostOnce, "it started more often on %s than it was offered there", run.Worker)
		}
		if !c.anyRoute(func(r route) bool { return r.worker.Label == run.Worker && c.loses(r) }) {
			unexplained++
		}
	}
	if unexplained > 1 {
		report(AtMostOnce, "it started again, though no fault lost its earlier run")
	}
}

type planKey struct {
	release      int
	gateway, tag string
}

// plans remembers routes, which a million calls share.
type plans struct {
	*History
	known map[planKey][]route
}

func (p plans) during(call *Call) (held [][]route) {
	for i, release := range p.Releases {
		replaced, seen := release.Replaced[call.Gateway]
		if release.Offered > call.To || seen && replaced+lag < call.From {
			continue
		}
		key := planKey{i, call.Gateway, call.Tag}
		if p.known[key] == nil {
			p.known[key] = release.Script.routes(p.Layout, find(p.Layout.Gateways, call.Gateway), call.Tag)
		}
		held = append(held, p.known[key])
	}
	return held
}
