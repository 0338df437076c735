package spec

import (
	"time"

	"tappet/internal/scheduling/schedule"
)

// Catalog is the part of a release that invokers need, and gateways that pick or run chains.
type Catalog struct {
	Functions map[string]Function `json:"functions"`
	// FormerSteps have been removed, but a chain that is under way may still bring one to this worker.
	FormerSteps map[string]Function `json:"former_steps,omitempty" feature:"-"`
	// Tags are only for labelling metrics. An invoker learns each call's rule from its offer.
	Tags       []string           `json:"tags"`
	Wait       time.Duration      `json:"wait"`
	Queue      int                `json:"queue"`
	MaxBody    int64              `json:"max_body"`
	Services   map[string]Service `json:"services,omitempty"`
	Scheduling schedule.Settings  `json:"scheduling"`
}

// Load is how busy a worker is.
type Load struct {
	Running    int     `json:"running"`
	Queued     int     `json:"queued"`
	Slots      int     `json:"slots"`
	CPUPercent float64 `json:"cpu_percent"`
	// MemoryUsed is what the instances' definitions state, out of Memory.
	MemoryUsed int64 `json:"memory_used"`
	Memory     int64 `json:"memory"`
	// Instances and Problems are by function. A problem is why the worker refuses it.
	Instances map[string]int    `json:"instances,omitempty"`
	Problems  map[string]string `json:"problems,omitempty"`
	// CPUs is what instances may take together, in cores.
	CPUs float64 `json:"cpus"`
	// Functions is there while the allocator is at work. Uptime is the clock of its counters.
	Functions map[string]Usage `json:"functions,omitempty"`
	Uptime    time.Duration    `json:"uptime"`
	Latencies Latencies        `json:"latencies,omitempty"`
	// Credentials says why its platform does not accept them.
	Credentials string `json:"credentials,omitempty"`
	// Progress says, by function, how far the download of its image or its code has come.
	Progress map[string]string `json:"progress,omitempty"`
	// Revisions counts the instances that are ready, by NAME@REVISION.
	Revisions map[string]int `json:"revisions,omitempty"`
	// Checking lists the functions whose new revision has yet to start, and Kept says why others' did not.
	// The old revision serves in both cases.
	Checking []string          `json:"checking,omitempty"`
	Kept     map[string]string `json:"kept,omitempty"`
	// Rollouts is by function.
	Rollouts map[string]RolloutLoad `json:"rollouts,omitempty"`
}
