package spec

import "time"

// QueueConfig is the part of a release that one gateway's queue needs, beside the catalog.
type QueueConfig struct {
	// Triggers are those of its zone.
	Triggers  map[string]Trigger `json:"triggers,omitempty" feature:"triggers"`
	Callbacks []string           `json:"callbacks,omitempty" feature:"callbacks"`
}

// Duty tells one gateway of a zone to run the zone's triggers.
type Duty struct {
	// Since is when the last one gave them up in good order, or zero.
	Since time.Time `json:"since,omitzero"`
	// Unless has the address of any that had them and lost its link. While that answers, it still runs them.
	Unless []string `json:"unless,omitempty"`
}

// QueueStatus is how a gateway's queue and its triggers stand.
type QueueStatus struct {
	// Shared says that the zone's other gateways have the same queue, and so the same figures.
	Shared  bool `json:"shared,omitempty"`
	Queued  int  `json:"queued"`
	Running int  `json:"running"`
	// Oldest is how long the call that has been due for longest has waited.
	Oldest time.Duration `json:"oldest"`
	Bytes  int64         `json:"bytes"`
	Limit  int64         `json:"limit"`
	// Blocked says, by function, why its calls wait. Problems are the queue's own.
	Blocked  map[string]string `json:"blocked,omitempty"`
	Problems []string          `json:"problems,omitempty"`
	// Ended counts the calls that this process has brought to each final state.
	Ended    map[string]int64 `json:"ended,omitempty"`
	Triggers []TriggerStatus  `json:"triggers,omitempty"`
}

// TriggerStatus is how a trigger stands in the gateway that runs it.
type TriggerStatus struct {
	Name     string `json:"name"`
	Function string `json:"function"`
	// Kind is schedule, mqtt or nats.
	Kind string `json:"kind"`
	// Problem is empty while it is connected, and its calls are taken.
	Problem string `json:"problem,omitempty"`
	Fired   int64  `json:"fired"`
	// Skipped counts a schedule's runs that overlapped or came too late, and messages that were dropped.
	Skipped int64 `json:"skipped,omitempty"`
	// Behind is how many messages a NATS source has yet to hand over. Lag is how long its oldest call has waited.
	Behind int64         `json:"behind,omitempty"`
	Lag    time.Duration `json:"lag"`
	Next   time.Time     `json:"next,omitzero"`
}
