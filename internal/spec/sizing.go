package spec

import (
	"tappet/internal/source"
)

// Sizing says how many instances there are, and their share of a full worker.
type Sizing struct {
	// Min and Max bound the instances on each worker. A Max of zero leaves that to the worker's room.
	Min int  `json:"min,omitempty"`
	Max int  `json:"max,omitempty"`
	SLO *SLO `json:"slo,omitempty"`
	// Weight is its share among its Tenant's functions. Zero means 1. Deflation replaces the project's.
	Tenant    string   `json:"tenant,omitempty"`
	Weight    float64  `json:"weight,omitempty"`
	Deflation *float64 `json:"deflation,omitempty"`
}

var sizingKeys = source.Keys[Function]{
	functionKey[int]{
		Name:  "min",
		Field: func(f *Function) *int { return &f.Min },
		Takes: source.Whole(InstancesRange),
		Unset: "`0`",
		Rules: rules{notForChain, {
			Refuses: func(f *Function) bool { return f.Max > 0 && f.Min > f.Max },
			Why:     "is above max",
			Doc:     "At most `max`.",
		}},
		Doc: "Instances that each permitted worker keeps running, while it has room.",
	},
	functionKey[int]{
		Name:  "max",
		Field: func(f *Function) *int { return &f.Max },
		Takes: source.Whole(InstancesRange),
		Unset: "`0`, as room allows",
		Rules: rules{notForChain},
		Doc:   "The most instances on each worker.",
	},
	functionKey[*SLO]{
		Name:  "slo",
		Field: func(f *Function) **SLO { return &f.SLO },
		Takes: sloType,
		Rules: rules{onlyCommandOrImage},
		Doc:   "[Its latency target](scaling.md), with [these keys](configuration.md#slo).",
	},
	functionKey[string]{
		Name:  "tenant",
		Field: func(f *Function) *string { return &f.Tenant },
		Takes: nameType("tenant", source.CheckName),
		Rules: rules{onlyCommandOrImage},
		Doc:   "The [tenant](scaling.md) whose share it draws on.",
	},
	functionKey[float64]{
		Name:    "weight",
		Field:   func(f *Function) *float64 { return &f.Weight },
		Takes:   source.Number(ShareRange),
		Default: 1,
		Rules:   rules{onlyCommandOrImage},
		Doc:     "Its share among its tenant's functions.",
	},
	functionKey[*float64]{
		Name:  "deflation",
		Field: func(f *Function) **float64 { return &f.Deflation },
		Takes: deflationType,
		Unset: "the project's",
		Rules: rules{{
			Refuses: func(f *Function) bool { return f.Image == "" || f.CPU == 0 },
			Why:     "is only for an image that states its cpu",
			Doc:     "Only for an `image` that states its `cpu`.",
		}},
		Doc: "How much of its CPU an instance may be made to give up.",
	},
}

// Allocated reports whether any function asks for the allocator, which then covers them all.
func Allocated(functions map[string]Function) bool {
	for _, f := range functions {
		if f.SLO != nil || f.Weight > 0 || f.Tenant != "" {
			return true
		}
	}
	return false
}
