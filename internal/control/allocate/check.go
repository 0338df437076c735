package allocate

import (
	"cmp"
	"fmt"
	"math"
	"time"

	"tappet/internal/spec"
)

// These are far above any real worker's figures, and low enough that no sum over workers overflows.
const (
	maxCores   = 1e6
	maxMemory  = 1 << 50
	maxDemand  = 1e9
	maxCounter = 1 << 50
)

// CheckLoad returns an error for a report that the allocator must not be given. It reads as what the worker reports.
func CheckLoad(load *spec.Load) error {
	err := cmp.Or(
		inRange("a CPU capacity", load.CPUs, maxCores),
		inRange("a memory capacity", load.Memory, maxMemory),
		inRange("an uptime", load.Uptime, math.MaxInt64))
	for _, usage := range load.Functions {
		err = cmp.Or(err, checkUsage(usage))
	}
	return err
}

func checkUsage(usage spec.Usage) error {
	err := inRange("a demand", usage.Demand, maxDemand)
	for _, count := range []int64{usage.Arrivals, usage.Served, usage.Met} {
		err = cmp.Or(err, inRange("a count of calls", count, maxCounter))
	}
	for _, instance := range usage.Instances {
		err = cmp.Or(err, inRange("an instance's CPU", instance.CPU, maxCores))
	}
	for _, run := range usage.Recent {
		err = cmp.Or(err, inRange("a call's duration", run.Took, 365*24*time.Hour),
			inRange("a CPU level", run.Level, maxCores))
	}
	return err
}

func inRange[N ~int | ~int64 | ~float64](what string, value, most N) error {
	if value >= 0 && value <= most {
		return nil
	}
	return fmt.Errorf("%s of %v, which is not from 0 to %v", what, value, most)
}
