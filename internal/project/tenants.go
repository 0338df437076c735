package project

import (
	"maps"
	"slices"

	"tappet/internal/source"
	"tappet/internal/spec"
)

func readTenant(d *decoder, fn *function, field source.Field) {
	if d.team != "" {
		d.Errorf(field.Key.Pos, "remove the key", "a team's functions draw on the share of their project")
		return
	}
	fn.Tenant = d.Name(field.Value, "tenant", source.CheckName)
	if fn.Tenant != "" {
		d.tenants = append(d.tenants, reference{fn.name, field.Value})
	}
}

// checkTenants reports a tenant that is not listed, since a typo would make a tenant with a share of its own.
func (d *decoder) checkTenants(settings spec.Settings) {
	known := slices.Concat(slices.Sorted(maps.Keys(settings.Scaling.Tenants)), slices.Sorted(maps.Keys(settings.Projects)))
	for _, used := range d.tenants {
		if !slices.Contains(known, used.name.Text) {
			d.Errorf(used.name.Pos, source.Suggest(used.name.Text, known),
				`function %q: "tenants" does not list %s`, used.function, used.name)
		}
	}
}
