package spec

import (
	"reflect"
	"slices"
)

// DefaultSlots is how many calls a worker runs at once unless it says otherwise.
const DefaultSlots = 100

// Profile is what a worker or controller says about itself. A controller has only a label and a zone.
type Profile struct {
	Label  string   `json:"label"`
	Zone   string   `json:"zone,omitempty"`
	Sets   []string `json:"sets,omitempty"`
	Weight int      `json:"weight,omitempty"`
	// Distribution overrides the project's for this worker.
	Distribution string `json:"distribution,omitempty"`
	// Slots is how many calls run at once.
	Slots int `json:"slots,omitempty"`
	// Memory is what functions may take together. Zero means all that the machine has.
	Memory int64 `json:"memory,omitempty"`
	// CPU is the same in cores.
	CPU float64 `json:"cpu,omitempty"`
	// Platform is what the worker stands for, if it runs nothing itself.
	Platform *Platform `json:"platform,omitempty"`
}

// Equal reports whether every field is equal. It is written out because it runs for each member on each change of the
// topology. A test fails if it misses a field.
func (p Profile) Equal(o Profile) bool {
	return p.Label == o.Label && p.Zone == o.Zone && slices.Equal(p.Sets, o.Sets) &&
		p.Weight == o.Weight && p.Distribution == o.Distribution &&
		p.Slots == o.Slots && p.Memory == o.Memory && p.CPU == o.CPU &&
		(p.Platform == o.Platform || reflect.DeepEqual(p.Platform, o.Platform))
}
