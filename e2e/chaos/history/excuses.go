package history

import (
	"slices"
	"time"
)

// lag is how long news takes to be acted on, on a busy machine:
// a closed connection, or a version that Envoy has acknowledged.
const lag = time.Second

// circumstances is all that bears on one call.
type circumstances struct {
	*Call
	runs []Run
	// plans has the routes of each version that its gateway may have held during the call.
	plans [][]route
	// faults has those of the whole campaign, and open those under way during the call.
	faults, open []*Fault
}

func (f *Fault) touches(parts ...string) bool {
	return slices.ContainsFunc(f.Parts, func(part string) bool { return slices.Contains(parts, part) })
}

func (c *circumstances) anyRoute(holds func(route) bool) bool {
	return slices.ContainsFunc(c.plans, func(routes []route) bool { return slices.ContainsFunc(routes, holds) })
}

func (c *circumstances) under(effect Effect, parts ...string) bool {
	return slices.ContainsFunc(c.open, func(f *Fault) bool { return f.Effect == effect && f.touches(parts...) })
}

// killedOn reports whether one of the victims died under the call,
// or so shortly before it that its connections looked open.
func (c *circumstances) killedOn(r route, victims ...string) bool {
	unheard := c.Span
	for _, f := range c.open {
		if f.Effect == Stalls && f.touches(r.parts...) {
			unheard.From = min(unheard.From, f.From)
		}
	}
	return slices.ContainsFunc(c.faults, func(f *Fault) bool {
		return f.Effect == Kills && unheard.overlaps(Span{f.From, f.Struck + lag}) && f.touches(victims...)
	})
}

func (c *circumstances) losesConnection(r route) bool {
	return c.under(Cuts, r.parts...) || c.killedOn(r, r.parts...)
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
	return r.limit == 0 && !r.worker.Visitor && (!c.Idempotent || !c.losesInstance(r)) &&
		!slices.ContainsFunc(c.open, func(f *Fault) bool { return f.Effect != Harmless && f.touches(r.needs...) })
}

// servable reports whether every version had a route that was sound throughout.
func (c *circumstances) servable() bool {
	return !slices.ContainsFunc(c.plans, func(routes []route) bool { return !slices.ContainsFunc(routes, c.sound) })
}

// excused reports whether the faults allow the call to have ended so.
func (c *circumstances) excused(outcome Outcome) bool {
	// An idempotent call moves on after a loss, so only what excuses turning it away excuses an error.
	movesOn := c.Idempotent && c.servable()
	switch outcome {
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
