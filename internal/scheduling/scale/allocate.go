package scale

import "errors"

// Allocate plans one round. It fails only on a snapshot that is malformed.
func Allocate(s Snapshot) (Plan, error) {
	r, err := newRound(s)
	if err != nil {
		return Plan{}, err
	}
	r.share()
	r.place()
	// Deflation only adds to what termination grants, so it can never give less.
	if s.Reclaim == Deflate {
		r.deflate()
	}
	return r.plan(), nil
}

func want(f *Function, rule Rule) Grant {
	g := Grant{Name: f.Name, Rate: f.Load.Rate, Wanted: f.Demand}
	switch {
	case f.sized():
		g.Wanted, _, g.Problem = Size(f.Load, *f.Target, rule)
		if errors.Is(g.Problem, ErrTooBusy) {
			g.Wanted = maxInstances
		}
	case f.Target != nil:
		// Calls pile up behind a cold start, so demand overstates the load. Until a call has ended, the instances at
		// most double.
		g.Wanted = min(f.Demand, 2*len(f.Running))
	}
	if f.Demand > 0 || f.Target != nil && f.Load.Rate > 0 {
		g.Wanted = max(g.Wanted, 1)
	}
	g.Wanted = min(max(g.Wanted, f.Min), maxInstances)
	return g
}

func (f *Function) sized() bool { return f.Target != nil && f.Load.Service.Mean > 0 }
