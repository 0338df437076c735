package spec

import (
	"time"
)

// Usage is what one worker reports of one function. Its counters run from the invoker's start, so that a lost report
// loses nothing.
type Usage struct {
	// Arrivals counts the calls for which this was the first worker to hear of them, Served those that ran here,
	// and Met those within the SLO.
	Arrivals int64 `json:"arrivals,omitempty"`
	Served   int64 `json:"served,omitempty"`
	Met      int64 `json:"met,omitempty"`
	// Recent has the last few of those served, oldest first.
	Recent []Run `json:"recent,omitempty"`
	// Demand is the most instances that its calls could have kept busy in the last second or two, refused ones included.
	Demand    int        `json:"demand,omitempty"`
	Instances []Instance `json:"instances,omitempty"`
}

// Run is how long a call ran, on an instance with this part of its full CPU.
type Run struct {
	Took  time.Duration `json:"took"`
	Level float64       `json:"level"`
}

// Instance is a running instance, with its CPU in cores.
type Instance struct {
	CPU   float64 `json:"cpu,omitempty"`
	Spare bool    `json:"spare,omitempty"`
}

// Allocation is what the allocator tells one worker.
type Allocation struct {
	// Contended holds each function to its Cap, which is zero if it has no Allotment.
	Contended bool                 `json:"contended,omitempty"`
	Functions map[string]Allotment `json:"functions,omitempty"`
}

// Allotment is the part of an Allocation that concerns one function.
type Allotment struct {
	// Keep has the CPU of each instance to keep, falling. The others are spare, and with Trim only Spare of them stay.
	Keep  []float64 `json:"keep,omitempty"`
	Spare int       `json:"spare,omitempty"`
	Trim  bool      `json:"trim,omitempty"`
	Cap   int       `json:"cap,omitempty"`
	// Sized says that instances are kept for its SLO, here or elsewhere, so that calls should go to those.
	Sized bool `json:"sized,omitempty"`
}
