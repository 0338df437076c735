package allocate

import (
	"math"
	"time"

	"tappet/internal/scheduling/scale"
	"tappet/internal/spec"
)

// reading is a worker's last report, and the arrival rates that it showed.
type reading struct {
	uptime time.Duration
	usage  map[string]spec.Usage
	rates  map[string]float64
}

// demand is what has been learned of one function that has an SLO.
type demand struct {
	scale.Estimator
	// fraction is the part of a call that the last tick left over.
	fraction float64
	// arrivals and met fade with a time constant of metMemory.
	arrivals, met float64
}

const metMemory = 30 * time.Second

// learn takes each worker's rate from its own clock, since its reports and our ticks drift past each other.
func (a *Allocator) learn(in Input, elapsed time.Duration) {
	demands := map[string]*demand{}
	for name, f := range in.Functions {
		if f.SLO != nil {
			demands[name] = a.demands[name]
			if demands[name] == nil {
				demands[name] = &demand{}
			}
		}
	}
	readings := map[string]*reading{}
	for label, load := range in.Loads {
		readings[label] = a.readings[label].next(load, demands)
		if readings[label] == nil {
			readings[label] = &reading{uptime: load.Uptime, usage: load.Functions}
		}
	}
	a.demands, a.readings = demands, readings
	fade := math.Exp(-elapsed.Seconds() / metMemory.Seconds())
	for name, d := range demands {
		for _, r := range readings {
			d.fraction += r.rates[name] * elapsed.Seconds()
		}
		whole := math.Floor(d.fraction)
		d.Tick(elapsed, int(whole))
		d.fraction -= whole
		d.arrivals *= fade
		d.met *= fade
	}
}

// next returns nil if the report does not follow on from r, as after a restart.
func (r *reading) next(load *spec.Load, demands map[string]*demand) *reading {
	const shortest = 300 * time.Millisecond
	if r == nil || load.Uptime < r.uptime {
		return nil
	}
	if load.Uptime-r.uptime < shortest {
		return r
	}
	next := &reading{load.Uptime, load.Functions, map[string]float64{}}
	for name, now := range load.Functions {
		d, before := demands[name], r.usage[name]
		if d == nil || now.Arrivals < before.Arrivals || now.Served < before.Served {
			continue
		}
		next.rates[name] = float64(now.Arrivals-before.Arrivals) / (load.Uptime - r.uptime).Seconds()
		d.arrivals, d.met = d.arrivals+float64(now.Arrivals-before.Arrivals), d.met+float64(now.Met-before.Met)
		for _, run := range now.Recent[len(now.Recent)-int(min(now.Served-before.Served, int64(len(now.Recent)))):] {
			d.Complete(run.Took, run.Level)
		}
	}
	return next
}
