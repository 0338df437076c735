// Package scaling runs the estimator and the allocator of package scale against simulated calls.
package scaling

import (
	"fmt"
	"time"

	"tappet/internal/scheduling/scale"
)

// Scenario is a zone and the calls that it gets. Every function may use every worker.
type Scenario struct {
	Workers int
	// CPU is that of each worker, in thousandths of a core.
	CPU       int64
	Tenants   map[string]float64
	Functions []Function
	Minutes   int
}

// Function is a function with exponential service times and Poisson arrivals.
type Function struct {
	Name, Tenant string
	CPU          int64
	Service      time.Duration
	// CPUBound leaves it no slack: any deflation slows it.
	CPUBound bool
	// Rate gives the calls a second during a second of the run.
	Rate func(second int) float64
}

// Settings are what a scenario is run with.
type Settings struct {
	Target    scale.Target
	Rule      scale.Rule
	Reclaim   scale.Reclaim
	Deflation float64
	// Slack is the part of its CPU that an instance can lose before it slows down.
	Slack     float64
	ColdStart time.Duration
	Seed      uint64
}

// Limits that keep a run to about a minute.
const (
	MaxMinutes   = 1440
	MaxFunctions = 100
	MaxWorkers   = 1000
	maxCalls     = 50_000_000
	// maxEffort bounds rounds times what a round looks at: each function on each worker, and each instance.
	maxEffort = 100_000_000
)

func (s Scenario) check() error {
	if s.Workers < 1 || s.Workers > MaxWorkers {
		return fmt.Errorf("a simulation takes 1 to %d workers, and this one has %d", MaxWorkers, s.Workers)
	}
	calls, effort := 0.0, 0.0
	for _, f := range s.Functions {
		if f.CPU > s.CPU {
			return fmt.Errorf("an instance of %s takes %g cores, and a worker has %g", f.Name, cores(f.CPU), cores(s.CPU))
		}
		for second := range 60 * s.Minutes {
			rate := f.Rate(second)
			calls += rate
			effort += float64(s.Workers) * (1 + min(rate*f.Service.Seconds()/float64(s.Workers), float64(s.CPU/f.CPU)))
		}
	}
	if calls > maxCalls {
		return fmt.Errorf("a simulation takes at most %d calls, and this one has %.0f", maxCalls, calls)
	}
	if effort > maxEffort {
		return fmt.Errorf("the simulation is %.1f times too large: take fewer minutes, functions or workers",
			effort/maxEffort)
	}
	return nil
}

func cores(thousandths int64) float64 { return float64(thousandths) / 1000 }

// WorkersForMeanDemand is the fewest workers whose CPU covers what the functions want on average.
func (s Scenario) WorkersForMeanDemand(settings Settings) int {
	var total int64
	for _, f := range s.Functions {
		for minute := range s.Minutes {
			// A load that cannot be sized is refused when it is run.
			n, _, _ := scale.Size(scale.Load{Rate: f.Rate(60 * minute), Service: scale.ServiceTime{Mean: f.Service}},
				settings.Target, settings.Rule)
			total += int64(n) * f.CPU
		}
	}
	return int((total-1)/(int64(s.Minutes)*s.CPU)) + 1
}
