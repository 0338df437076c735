package history

import "slices"

// circumstances is all that bears on one call.
type circumstances struct {
	*Call
	*checker
	runs []Run
	// ready is when it could first have been offered: for a later step of a chain, when the one before it ended.
	ready Time
	// plans has each version that its gateway may have held during the call.
	plans []*plan
	// recent has the faults that are under way during the call or ended shortly before it, and open only the former.
	recent, open []*Fault
}

func (f *Fault) touches(parts ...string) bool {
	return slices.ContainsFunc(f.Parts, func(part string) bool { return slices.Contains(parts, part) })
}

func (c *circumstances) anyRoute(holds func(route) bool) bool {
	return slices.ContainsFunc(c.plans, func(p *plan) bool { return slices.ContainsFunc(p.routes, holds) })
}

// onAnyRoute reports whether the call may have met the fault, wherever it ran in the end.
func (c *circumstances) onAnyRoute(f *Fault) bool {
	return c.anyRoute(func(r route) bool { return f.touches(r.parts...) })
}

func (c *circumstances) under(effect Effect, parts ...string) bool {
	return slices.ContainsFunc(c.open, func(f *Fault) bool { return f.Effect == effect && f.touches(parts...) })
}

// killedOn reports whether one of the victims died under the call,
// or so shortly before it that its connections looked open.
func (c *circumstances) killedOn(r route, victims ...string) bool {
	unheard := c.Span
	for _, f := range c.open {
		if (f.Effect == Stalls || f.Effect == Freezes) && f.touches(r.parts...) {
			unheard.From = min(unheard.From, f.From)
		}
	}
	return slices.ContainsFunc(c.recent, func(f *Fault) bool {
		return f.Effect == Kills && unheard.overlaps(Span{f.From, f.Struck + lag}) && f.touches(victims...)
	})
}

func (c *circumstances) losesConnection(r route) bool {
	return c.under(Cuts, r.parts...) || c.killedOn(r, r.parts...) || c.frozenOn(r)
}

// losesInstance includes a worker's death, which its instances may be the first to show.
func (c *circumstances) losesInstance(r route) bool {
	return c.killedOn(r, Instance(r.worker.Label, c.Function), r.worker.Label)
}

func (c *circumstances) loses(r route) bool { return c.losesConnection(r) || c.losesInstance(r) }

// onItsWay asks about the routes to the worker where the call last ran, or about all if it ran nowhere.
func (c *circumstances) onItsWay(holds func(route) bool) bool {
	return c.anyRoute(func(r route) bool {
		return (len(c.runs) == 0 || c.Idempotent || r.worker.Label == c.runs[len(c.runs)-1].Worker) && holds(r)
	})
}

// sound reports whether the route's worker had to take the call if it got that far.
func (c *circumstances) sound(r route) bool {
	if r.worker.Visitor || c.Idempotent && c.losesInstance(r) ||
		slices.ContainsFunc(c.open, func(f *Fault) bool { return f.Effect != Harmless && f.touches(r.needs...) }) {
		return false
	}
	return !r.tight() || len(c.noRoom(r).possible.within(c.Span)) == 0
}

// servable reports whether every version had a route that was sound throughout.
func (c *circumstances) servable() bool {
	return !slices.ContainsFunc(c.plans, func(p *plan) bool { return !slices.ContainsFunc(p.routes, c.sound) })
}

// excused reports whether the faults allow the call to have ended so.
func (c *circumstances) excused(outcome Outcome) bool {
	// An idempotent call moves on after a loss, so only what excuses turning it away excuses an error.
	movesOn := c.Idempotent && c.servable()
	switch outcome {
	case NotReached:
		return true
	case NoWorker:
		return !c.servable()
	case ConnectionLost:
		return !movesOn && c.onItsWay(c.losesConnection)
	case FunctionFailed:
		return !movesOn && c.onItsWay(c.losesInstance)
	case BrokenOff:
		return c.onItsWay(c.loses)
	case NoReply:
		return c.under(Kills, c.Gateway) || c.under(Withdraws, c.Gateway) && len(c.runs) == 0
	}
	return false
}

// exposed reports whether any error would have been excused.
func (c *circumstances) exposed() bool {
	return slices.ContainsFunc([]Outcome{NoWorker, ConnectionLost, FunctionFailed, NoReply}, c.excused)
}
