package project

import (
	"maps"
	"slices"

	"tappet/internal/source"
)

func readTenant(d *decoder, fn *function, field source.Field) {
	fn.Tenant = d.Name(field.Value, "tenant", source.CheckName)
	if fn.Tenant != "" {
		d.tenants = append(d.tenants, reference{fn.name, field.Value})
	}
}

// checkTenants reports a tenant that is not listed, since a typo would make a tenant with a share of its own.
func (d *decoder) checkTenants(tenants map[string]float64) {
	known := slices.Sorted(maps.Keys(tenants))
	for _, used := range d.tenants {
		if !slices.Contains(known, used.name.Text) {
			d.Errorf(used.name.Pos, source.Suggest(used.name.Text, known),
				`function %q: "tenants" does not list %s`, used.function, used.name)
		}
	}
}
