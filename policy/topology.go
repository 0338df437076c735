package policy

import "slices"

// Distribution says how much of a worker each controller may use.
type Distribution string

// These matter only where calls go through controllers.
const (
	// Shared gives every controller all of the worker. So does the empty distribution.
	Shared Distribution = "shared"
	// Isolated admits only the controllers in the worker's zone.
	Isolated Distribution = "isolated"
	// MinMemory gives a controller in another zone one call at a time.
	MinMemory Distribution = "min_memory"
	// EqualShares gives every controller the same fraction of the worker's memory.
	EqualShares Distribution = "default"
)

// Topology is the workers and controllers that a script is applied to.
type Topology struct {
	Workers     []Worker
	Controllers []Controller
}

// Worker is a place where calls run.
type Worker struct {
	Label string
	Zone  string
	Sets  []string
	// Weight is the worker's share under the random and platform strategies. Zero means 1.
	Weight       int
	Distribution Distribution
	// Direct marks a worker that has no invoker to check a rule. Unmetered marks one whose CPU load nobody knows.
	Direct, Unmetered bool
}

// Controller is a proxy that carries calls from gateways to workers.
type Controller struct {
	Label string
	Zone  string
	// Down marks a controller that is drained or has left. It carries nothing, but its zone still counts.
	Down bool
}

func (t *Topology) controller(label string) (Controller, bool) {
	i := slices.IndexFunc(t.Controllers, func(c Controller) bool { return c.Label == label })
	if i < 0 {
		return Controller{Label: label, Down: true}, false
	}
	return t.Controllers[i], true
}

// Share limits what the calls of one controller may take of a worker. The zero Share is no limit.
type Share struct {
	// OneCall allows one call at a time.
	OneCall bool `json:"one_call,omitempty"`
	// MemoryParts allows one part in this many of the worker's memory.
	MemoryParts int `json:"memory_parts,omitempty"`
}

// share returns what controller c may take of worker w, and whether it may use w at all.
func share(c Controller, w Worker, up []Controller) (Share, bool) {
	local := w.Zone != "" && w.Zone == c.Zone
	switch w.Distribution {
	case Isolated:
		return Share{}, local || w.Zone == ""
	case MinMemory:
		if w.Zone != "" && slices.ContainsFunc(up, func(other Controller) bool { return other.Zone == w.Zone }) {
			return Share{OneCall: !local}, true
		}
		return Share{MemoryParts: len(up)}, true
	case EqualShares:
		return Share{MemoryParts: len(up)}, true
	default:
		return Share{}, true
	}
}
