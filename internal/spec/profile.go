package spec

import (
	"cmp"
	"math"
	"reflect"
	"slices"

	"tappet/internal/source"
)

// A worker's weight, and how many calls it runs at once, unless it says otherwise.
const (
	DefaultWeight = 1
	DefaultSlots  = 100
)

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
	// Protocol is 2 for a member that speaks HTTP/2 and takes tickets, as Tappet's own invoker and proxy do.
	// With 0 it gets HTTP/1.1, and calls queue on it.
	Protocol int `json:"protocol,omitempty" feature:"-"`
}

// WorkerKeys are the keys of a worker. Its label is the name that they stand under.
var WorkerKeys = source.Keys[Profile]{
	zoneKey,
	source.Key[Profile, []string]{
		Name:  "sets",
		Field: func(p *Profile) *[]string { return &p.Sets },
		Takes: setsType,
		Doc:   "The sets that it belongs to.",
	},
	source.Key[Profile, int]{
		Name:    "weight",
		Field:   func(p *Profile) *int { return &p.Weight },
		Takes:   source.Whole(source.WholeRange(1, 100)),
		Default: DefaultWeight,
		Doc:     "Its share under `random` and `platform`.",
	},
	source.Key[Profile, int]{
		Name:    "slots",
		Field:   func(p *Profile) *int { return &p.Slots },
		Takes:   source.Whole(source.WholeRange(1, math.MaxInt32)),
		Default: DefaultSlots,
		Doc:     "How many calls it runs at once.",
	},
	source.Key[Profile, int64]{
		Name:  "memory",
		Field: func(p *Profile) *int64 { return &p.Memory },
		Takes: memoryType,
		Unset: "the machine's",
		Doc:   "The memory that its functions may take together.",
	},
	source.Key[Profile, float64]{
		Name:  "cpu",
		Field: func(p *Profile) *float64 { return &p.CPU },
		Takes: source.Number(cpuRange),
		Unset: "the machine's",
		Doc:   "The cores that its functions may take together.",
	},
	source.Key[Profile, string]{
		Name:  "distribution",
		Field: func(p *Profile) *string { return &p.Distribution },
		Takes: distributionType,
		Unset: "the project's",
		Doc:   "How controllers share this worker.",
	},
	source.Key[Profile, *Platform]{
		Name:  "platform",
		Field: func(p *Profile) **Platform { return &p.Platform },
		Takes: platformType,
		Doc:   "[Another FaaS that it stands for](platforms.md).",
	},
}

// ControllerKeys are the keys of a controller.
var ControllerKeys = source.Keys[Profile]{zoneKey}

var zoneKey = source.Key[Profile, string]{
	Name:  "zone",
	Field: func(p *Profile) *string { return &p.Zone },
	Takes: nameType("zone", source.CheckLabel),
	Doc:   "Where it is.",
}

var setsType = source.Type[[]string]{
	Doc:    "a list of names",
	Schema: source.AnyOf(source.NameSchema, source.NameSchema.List()),
	Check: func(_ string, sets []string) (err error) {
		for _, set := range sets {
			err = cmp.Or(err, checkName("set", set, source.CheckLabel))
		}
		return err
	},
}

// Check returns the first thing that is wrong with the profile.
func (p Profile) Check() error {
	return cmp.Or(checkName("label", p.Label, source.CheckLabel), WorkerKeys.Check(&p))
}

// Equal reports whether every field is equal. It is written out because it runs for each member on each change of the
// topology. A test fails if it misses a field.
func (p Profile) Equal(o Profile) bool {
	return p.Label == o.Label && p.Zone == o.Zone && slices.Equal(p.Sets, o.Sets) &&
		p.Weight == o.Weight && p.Distribution == o.Distribution &&
		p.Slots == o.Slots && p.Memory == o.Memory && p.CPU == o.CPU && p.Protocol == o.Protocol &&
		(p.Platform == o.Platform || reflect.DeepEqual(p.Platform, o.Platform))
}
