package chains

import (
	"math"
	"time"
)

// Refused is the latency of a chain that was turned away.
const Refused time.Duration = -1

// Forever is when an instance that outlives the simulation is removed.
const Forever time.Duration = math.MaxInt64

// Result is a schedule.
type Result struct {
	// Latencies has, for each chain, the time from its release to the end of its last task, or Refused.
	Latencies []time.Duration
	// Runs has, for each chain, how each of its tasks ran.
	Runs      [][]Run
	Instances []Instance
	// ColdStarts counts the instances that were started for a task.
	ColdStarts int
}

// Run is where and when a task ran.
type Run struct {
	// Instance indexes Result.Instances. It is -1 for a task that never ran.
	Instance int
	Start    time.Duration
}

// Instance is what the paper calls an environment. It takes its room from Created until Removed.
type Instance struct {
	Function, Machine int
	Created, Removed  time.Duration
}
