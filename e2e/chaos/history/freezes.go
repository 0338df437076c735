package history

import "slices"

// avoidedFrom is when new calls must no longer be sent to a frozen member.
// A proxy's time begins again when it starts, and when it is given the member back after a drain.
func (c *circumstances) avoidedFrom(f *Fault) Time {
	deadline := c.noticed(f, f.Struck, avoidedAfter)
	for _, other := range c.recent {
		switch {
		case other.From > c.To:
		case other.Restarted > 0 && c.ofAProxy(other):
			deadline = max(deadline, c.timers.after(other.Mended, avoidedAfter))
		case other.Effect == Withdraws && other.touches(f.Parts...) && other.To > f.From:
			// Nobody sees when the proxy gets the member back, except that it has by the drain's end.
			deadline = max(deadline, c.timers.after(other.To, avoidedAfter))
		}
	}
	return deadline
}

func (c *circumstances) ofAProxy(f *Fault) bool {
	return c.anyRoute(func(r route) bool { return f.touches(c.Gateway, r.controller.Label) })
}

// heldUntil is when a frozen member must have lost the call.
func (c *circumstances) heldUntil(f *Fault) Time {
	return c.noticed(f, max(c.From, f.Struck), heldAtMost)
}

// noticed gives the whole time again after another pause on the way, in which nobody may have been looking.
func (c *circumstances) noticed(f *Fault, from, allowed Time) Time {
	window := Span{from, c.timers.after(from, allowed)}
	deadline := window.To
	for _, other := range c.recent {
		paused := other.Effect == Freezes || other.Effect == Stalls
		if other != f && paused && window.overlaps(Span{other.From, other.Mended}) && c.onAnyRoute(other) {
			deadline = max(deadline, c.timers.after(other.Mended, allowed))
		}
	}
	return deadline
}

// frozenOn reports whether a freeze on the route was long enough to lose the call, and began late enough to hold it.
func (c *circumstances) frozenOn(r route) bool {
	return slices.ContainsFunc(c.open, func(f *Fault) bool {
		return f.Effect == Freezes && f.Mended-f.From >= harmlessFreeze && f.touches(r.parts...) &&
			c.overlaps(Span{f.From, f.Mended + lag}) && (f.touches(c.Gateway) || c.From <= c.avoidedFrom(f))
	})
}

// checkHeld is for calls whose end shows that the frozen member held them. To checkWait, the others were waiting.
func (c *circumstances) checkHeld(report reporter) {
	for _, f := range c.open {
		if f.Effect != Freezes || f.touches(c.Gateway) || c.Step > 0 || c.To-c.From < heldAtMost {
			continue
		}
		deadline := c.heldUntil(f)
		if min(c.To, f.Mended) <= deadline || !c.endedBehind(f, deadline) {
			continue
		}
		if !slices.ContainsFunc(c.open, func(other *Fault) bool {
			return other != f && other.Effect > Withdraws && (c.onAnyRoute(other) || c.needsInstance(other))
		}) {
			report(HeldByFreeze, "%s was frozen, and held it past %.3fs", f.Parts[0], deadline.Seconds())
		}
	}
}

func (c *circumstances) endedBehind(f *Fault, deadline Time) bool {
	behind := func(r route) bool { return f.touches(r.parts...) }
	if c.Idempotent {
		// It may have been lost in time, and have started again after the thaw.
		return c.Outcome == Served && len(c.runs) == 1 && c.runs[0].At < deadline &&
			c.anyRoute(func(r route) bool { return c.taken(r) && behind(r) })
	}
	return c.Outcome == Served && c.anyRoute(func(r route) bool { return c.taken(r) && behind(r) }) ||
		c.Outcome == ConnectionLost && c.onItsWay(behind)
}

// checkLateStarts wants no call to start once its caller has been given an error.
func (c *circumstances) checkLateStarts(report reporter) {
	if c.Outcome == Served || c.Outcome == NoReply {
		return
	}
	for _, run := range c.runs {
		if run.At > c.cpu.after(c.To, Slack) && !c.pastRecall(run) {
			report(LateStart, "it started on %s %d ms after its caller got %s",
				run.Worker, (run.At - c.To).Milliseconds(), c.Outcome)
		}
	}
}

// pastRecall reports whether nothing could have stopped the run: the news could not cross a cut,
// or a process was paused when it may already have decided to pass the call on.
func (c *circumstances) pastRecall(run Run) bool {
	return slices.ContainsFunc(c.recent, func(f *Fault) bool {
		if !f.overlaps(Span{c.From, run.At}) {
			return false
		}
		mayHide := f.Effect == Cuts || f.Effect == Freezes && c.From <= f.Struck
		return f.touches(Instance(run.Worker, c.Function)) ||
			mayHide && c.anyRoute(func(r route) bool { return r.worker.Label == run.Worker && f.touches(r.parts...) })
	})
}
