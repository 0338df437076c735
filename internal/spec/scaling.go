package spec

import (
	"cmp"

	"tappet/internal/source"
)

// Scaling says how instances are counted and room is taken back. The zero Scaling is the default.
type Scaling struct {
	// Terminate ends instances without deflating them first, and PaperRule sizes by the expected wait.
	Terminate bool `json:"terminate,omitempty"`
	PaperRule bool `json:"paper_rule,omitempty"`
	// Deflation is the most of its CPU, in percent, that an instance may lose. Nil means 30.
	Deflation *float64 `json:"deflation,omitempty"`
	// Tenants holds their weights. One that is not listed weighs 1.
	Tenants map[string]float64 `json:"tenants,omitempty"`
}

// ScalingKeys are the keys under scaling. Tenants has a key of its own among the settings.
var ScalingKeys = source.Keys[Scaling]{
	source.Key[Scaling, bool]{
		Name:  "reclaim",
		Field: func(s *Scaling) *bool { return &s.Terminate },
		Takes: source.Either("deflate", "terminate"),
		Doc:   "How room is taken back: by first lowering the CPU of instances, or only by stopping them.",
	},
	source.Key[Scaling, bool]{
		Name:  "rule",
		Field: func(s *Scaling) *bool { return &s.PaperRule },
		Takes: source.Either("exact", "paper"),
		Doc:   "How the instances that an SLO needs are counted.",
	},
	source.Key[Scaling, *float64]{
		Name:  "deflation",
		Field: func(s *Scaling) **float64 { return &s.Deflation },
		Takes: deflationType,
		Unset: "`30%`",
		Doc:   "How much of its CPU an instance may be made to give up.",
	},
}

var (
	// DeflationRange bounds the part of its CPU that an instance may lose.
	DeflationRange = source.Range[float64]{Max: 90, Text: "a percentage from 0% to 90%"}
	// ShareRange bounds the weight of a tenant or a function.
	ShareRange = source.NumberRange(0.01, 10000)

	deflationType = source.Optional(source.Percentage(DeflationRange))
)

// TenantKeys are the keys of one tenant, of which only the weight is kept.
var TenantKeys = source.Keys[float64]{
	source.Key[float64, float64]{
		Name:    "weight",
		Field:   func(weight *float64) *float64 { return weight },
		Takes:   source.Number(ShareRange),
		Default: 1,
		Filled:  true,
		Doc:     "Its share of a full worker.",
	},
}

var tenantsType = source.Type[map[string]float64]{
	Doc:    "a mapping",
	Schema: source.Object(TenantKeys.Info()).OrBlank().ByName().OrBlank(),
	Read:   readTenants,
	Check: eachEntry(func(name string, weight float64) error {
		return cmp.Or(checkName("tenant", name, source.CheckName), ShareRange.Check("a tenant's weight", weight))
	}),
}

func readTenants(d *source.Decoder, weights *map[string]float64, field source.Field) {
	const example = "tenants: {billing: {weight: 2}}"
	entries, _ := d.Mapping(field, example)
	*weights = map[string]float64{}
	for _, entry := range entries {
		weight := TenantKeys.Defaults()
		fields, _ := d.Mapping(entry, example)
		TenantKeys.Read(d, &weight, fields)
		(*weights)[d.Name(entry.Key, "tenant", source.CheckName)] = weight
	}
}
