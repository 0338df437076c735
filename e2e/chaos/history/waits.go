package history

import "slices"

// wait is what became of a call that did not start at once.
type wait int

const (
	noWait wait = iota
	// excusedWait is one that faults or a cold start explain.
	excusedWait
	// slowMachine is one that would be a breach by the wall clock.
	slowMachine
	// judgedWait is one that only full workers can explain.
	judgedWait
)

// checkWait looks for a worker that had room, without a break, for more than Slack of the call's wait.
// It returns the longest such time by the wall clock.
func (c *circumstances) checkWait(report reporter) (kind wait, idleFor Time) {
	window := Span{c.ready, c.To}
	if len(c.runs) > 0 {
		window.To = min(c.To, c.runs[0].At)
	}
	if window.To-window.From <= Slack || c.Outcome == NotReached {
		return noWait, 0
	}
	delays := c.delays()
	var wall clock
	if _, length := wall.longest(window, delays); length <= Slack {
		return excusedWait, 0
	}
	if _, _, idleFor = c.longestIdle(wall, window, delays); idleFor <= Slack {
		return judgedWait, idleFor
	}
	idle, stretch, length := c.longestIdle(c.cpu, window, delays)
	if length <= Slack {
		return slowMachine, idleFor
	}
	breach := IdleWorker
	if slices.ContainsFunc(c.open, func(f *Fault) bool {
		return f.Effect == Freezes && c.onAnyRoute(f) && stretch.overlaps(Span{f.From, f.Mended})
	}) {
		breach = IdleByFreeze
	}
	report(breach, "it waited while %s had room, in reach through %s, for %d ms: %s",
		idle.worker.Label, idle.controller.Label, length.Milliseconds(), stretch)
	return judgedWait, idleFor
}

// longestIdle returns the route that had room for the call for longest without a break, and when that was.
func (c *circumstances) longestIdle(by clock, window Span, delays []Span) (idle route, longest Span, most Time) {
	for _, p := range c.plans {
		for _, r := range p.routes {
			stretch, length := by.longest(window, delays, c.outOfReach(r), c.noRoom(r).seen.within(window))
			if length > most {
				idle, longest, most = r, stretch, length
			}
		}
	}
	return idle, longest, most
}

// outOfReach returns when the call could not count on the route.
func (c *circumstances) outOfReach(r route) (out []Span) {
	if r.worker.Visitor {
		return []Span{always}
	}
	for _, p := range c.plans {
		if !slices.ContainsFunc(p.routes, r.same) {
			out = append(out, p.held)
		}
	}
	for _, f := range c.open {
		if f.Effect != Harmless && f.touches(r.needs...) {
			out = append(out, f.Span)
		}
	}
	return out
}

// delays returns when something other than a lack of room may have held the call up.
// Nobody sees where a call is before it starts, so a fault on any of its routes counts.
func (c *circumstances) delays() (delays []Span) {
	if c.anyRoute(func(r route) bool { return r.picked }) {
		delays = append(delays, Span{c.ready, c.timers.after(c.ready, pickerTime)})
	}
	for _, run := range c.runs {
		delays = append(delays, Span{c.From, c.coldUntil(run)})
	}
	for _, f := range c.recent {
		switch {
		case c.needsInstance(f):
			delays = append(delays, Span{f.From, f.To + lag})
		case f.Effect != Harmless && f.touches(c.Gateway):
			delays = append(delays, f.Span)
		case c.onAnyRoute(f):
			delays = append(delays, c.delaysBy(f)...)
		}
	}
	return delays
}

// needsInstance counts every function for a chain, since the reply of the step before may be what is late.
func (c *circumstances) needsInstance(f *Fault) bool {
	return c.anyRoute(func(r route) bool {
		return f.touches(Instance(r.worker.Label, c.Function)) || c.Step > 0 && f.touchesInstanceOn(r.worker.Label)
	})
}

// delaysBy is for a fault of a controller, a worker or a link.
func (c *circumstances) delaysBy(f *Fault) (delays []Span) {
	switch {
	case f.Effect == Cuts:
		delays = append(delays, f.Span)
	case f.Effect == Kills:
		delays = append(delays, Span{f.From, f.Struck + lag})
	case f.Effect == Freezes && c.From <= c.avoidedFrom(f):
		delays = append(delays, Span{f.From, min(f.Mended+lag, c.heldUntil(f))})
	}
	if f.Restarted > 0 {
		// A process that is starting may take a connection before it can answer.
		delays = append(delays, Span{f.Restarted, f.To})
	}
	return delays
}
