// Package syntax turns every spelling of a tAPP script into one model, and writes scripts in one form.
package syntax

import "tappet/internal/source"

// DefaultTag governs untagged calls, and is the followup of other tags.
const DefaultTag = "default"

// Strategy is an order among blocks, items or the workers of a set.
type Strategy string

// Package policy exports and describes these.
const (
	BestFirst   Strategy = "best_first"
	Random      Strategy = "random"
	Platform    Strategy = "platform"
	MinLatency  Strategy = "min_latency"
	LeastLoaded Strategy = "least_loaded"
)

// Tolerance says what another controller may do with a block whose own controller is down.
type Tolerance string

// While a block's controller is down, TolerateAll lets any other stand in, TolerateSame does so only for workers in
// its zone, and TolerateNone lets none.
const (
	TolerateAll  Tolerance = "all"
	TolerateSame Tolerance = "same"
	TolerateNone Tolerance = "none"
)

// Script is a parsed script, with every default filled in.
type Script struct {
	// Tags are in the order written. The default tag is among them only if it was written.
	Tags []*Tag
}

// Tag is the policy for the calls that carry its name.
type Tag struct {
	Pos      source.Pos
	Name     string
	Blocks   []Block
	Strategy Strategy
	// FollowsDefault is true for "followup: default", and never on the default tag itself.
	FollowsDefault bool
	// StrategyPos and FollowupPos are zero when the option was left out.
	StrategyPos, FollowupPos source.Pos
}

// Block is a list of workers, and the controller that carries calls to them.
type Block struct {
	Pos source.Pos
	// Controller is empty when any will do.
	Controller string
	Tolerance  Tolerance
	Items      []Item
	Strategy   Strategy
	// These are zero when the option was left out.
	ControllerPos, StrategyPos, AffinityPos source.Pos
}

// Item is one worker, or a set of them.
type Item struct {
	Pos   source.Pos
	IsSet bool
	// Label names the worker or the set. The set with no label holds every worker.
	Label string
	// Strategy orders a set's workers. It is empty for a single worker.
	Strategy Strategy
	// Rule includes what the item inherits from its block.
	Rule Rule
	// These are where the value was written, here or on the block, and zero when it was left out.
	StrategyPos, MaxLatencyPos source.Pos
}

// Rule is what must hold on a worker for it to take a call. A zero field states no condition.
type Rule struct {
	// CapacityUsed is the CPU load, in percent, that the worker must be below.
	CapacityUsed float64 `json:"capacity_used,omitempty"`
	// MaxConcurrent is the number of running and queued calls that the worker must be below.
	MaxConcurrent int `json:"max_concurrent_invocations,omitempty"`
	// MaxLatency is the most that the function may cost on the worker, in milliseconds.
	MaxLatency float64 `json:"max_latency,omitempty"`
	// Affinity holds tags that must be running on the worker and, after "!", tags that must not.
	Affinity []string `json:"affinity,omitempty"`
}
