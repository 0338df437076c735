package project

import (
	"maps"
	"slices"
	"strings"

	"tappet/internal/source"
	"tappet/internal/spec"
)

var sloOptions = options[spec.SLO]{
	"wait":       func(d *decoder, s *spec.SLO, f source.Field) { s.Wait = d.duration(f, spec.TimeoutRange) },
	"deadline":   func(d *decoder, s *spec.SLO, f source.Field) { s.Deadline = d.duration(f, spec.TimeoutRange) },
	"percentile": func(d *decoder, s *spec.SLO, f source.Field) { s.Percentile = d.percentage(f, spec.PercentileRange) },
}

func readSLO(d *decoder, fn *function, field source.Field) {
	const usualPercentile = 95
	slo := readChecked(d, field, "slo: {wait: 100ms, percentile: 95}", sloOptions, func(s *spec.SLO) error {
		if s.Percentile == 0 {
			s.Percentile = usualPercentile
		}
		return s.Check()
	})
	fn.SLO = &slo
}

// percentage may have its sign. Without one, a fraction is refused, since 0.3 could mean 30%.
func (d *decoder) percentage(field source.Field, bounds spec.Range[float64]) float64 {
	number := *field.Value
	var signed bool
	number.Text, signed = strings.CutSuffix(number.Text, "%")
	percent := d.fraction(source.Field{Key: field.Key, Value: &number}, bounds)
	if !signed && percent > 0 && percent < 1 {
		d.refuse(field, `write the sign, as in 30% or 0.5%`, bounds.Text)
	}
	return percent
}

var scalingOptions = options[spec.Scaling]{
	"reclaim": func(d *decoder, s *spec.Scaling, f source.Field) {
		s.Terminate = word(d, f, "deflate", "terminate") == "terminate"
	},
	"rule": func(d *decoder, s *spec.Scaling, f source.Field) {
		s.PaperRule = word(d, f, "exact", "paper") == "paper"
	},
	"deflation": func(d *decoder, s *spec.Scaling, f source.Field) {
		s.Deflation = new(d.percentage(f, spec.DeflationRange))
	},
}

func readScaling(d *decoder, c *config, field source.Field) {
	fields, _ := d.mapping(field, "scaling: {reclaim: terminate}")
	scalingOptions.read(d, &c.Settings.Scaling, fields)
}

var tenantOptions = options[float64]{
	"weight": func(d *decoder, weight *float64, f source.Field) { *weight = d.fraction(f, spec.ShareRange) },
}

func readTenants(d *decoder, c *config, field source.Field) {
	const example = "tenants: {billing: {weight: 2}}"
	entries, _ := d.mapping(field, example)
	c.Settings.Scaling.Tenants = map[string]float64{}
	for _, entry := range entries {
		weight := 1.0
		fields, _ := d.mapping(entry, example)
		tenantOptions.read(d, &weight, fields)
		c.Settings.Scaling.Tenants[d.name(entry.Key, "tenant", source.CheckName)] = weight
	}
}

func readTenant(d *decoder, fn *function, field source.Field) {
	fn.Tenant = d.name(field.Value, "tenant", source.CheckName)
	if fn.Tenant != "" {
		d.tenants = append(d.tenants, reference{fn.name, field.Value})
	}
}

// checkTenants insists on a listed one, since a typo would make a tenant with a share of its own.
func (d *decoder) checkTenants(tenants map[string]float64) {
	known := slices.Sorted(maps.Keys(tenants))
	for _, used := range d.tenants {
		if !slices.Contains(known, used.name.Text) {
			d.errorf(used.name.Pos, source.Suggest(used.name.Text, known),
				`function %q: "tenants" does not list %s`, used.function, used.name)
		}
	}
}
