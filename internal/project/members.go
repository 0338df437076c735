package project

import (
	"cmp"
	"fmt"
	"slices"

	"tappet/internal/source"
	"tappet/internal/spec"
)

// worker is a worker or a controller that is being read.
type worker struct {
	spec.Profile
	direct bool
}

func profileOf(w *worker) *spec.Profile { return &w.Profile }

var controllerOptions = declared(spec.ControllerKeys, profileOf, readers[worker]{"zone": readZone})

var workerOptions = append(
	declared(spec.WorkerKeys, profileOf, readers[worker]{"zone": readZone, "sets": readSets, "platform": readPlatform}),
	plain("direct", source.Boolean(), func(w *worker) *bool { return &w.direct },
		"Whether proxies reach its [platform](platforms.md) with no invoker."),
)

func defaultWorker(label string) spec.Profile {
	return spec.Profile{Label: label, Weight: spec.DefaultWeight, Slots: spec.DefaultSlots}
}

func readWorkers(d *decoder, c *config, field source.Field) {
	entries, ok := d.Mapping(field, "workers: {edge-1: {zone: plant}}")
	if ok && len(entries) == 0 {
		d.Errorf(field.Key.Pos, `indent the workers under it, or remove it to get one worker, "local"`, `"workers" is empty`)
	}
	c.Workers = d.members(entries, "worker", defaultWorker(""), workerOptions)
	for _, w := range c.Workers {
		if w.Direct() {
			c.Settings.Direct = append(c.Settings.Direct, w)
		}
	}
}

func readControllers(d *decoder, c *config, field source.Field) {
	entries, _ := d.Mapping(field, "controllers: {plant-1: {zone: plant}}")
	c.Controllers = d.members(entries, "controller", spec.Profile{}, controllerOptions)
}

func (d *decoder) members(
	entries []source.Field,
	role string,
	defaults spec.Profile,
	known options[worker],
) []spec.Profile {
	var members []spec.Profile
	for _, entry := range entries {
		member := worker{Profile: defaults}
		member.Label = d.Name(entry.Key, role, source.CheckLabel)
		d.Subject = fmt.Sprintf("%s %.*q: ", role, source.MaxName, entry.Key.Text)
		fields, _ := d.Mapping(entry, "{zone: plant}")
		before := d.Report.Errors()
		known.read(d, &member, fields)
		if d.Report.Errors() == before {
			d.settlePlatform(&member, entry.Key.Pos, fields)
		}
		d.Subject = ""
		members = append(members, member.Profile)
	}
	slices.SortFunc(members, func(a, b spec.Profile) int { return cmp.Compare(a.Label, b.Label) })
	return members
}

func readZone(d *decoder, p *worker, field source.Field) {
	p.Zone = d.group(field.Value, "zone")
}

func readSets(d *decoder, p *worker, field source.Field) {
	seen := map[string]bool{"": true}
	for _, n := range field.Value.AsList() {
		if set := d.group(n, "set"); !seen[set] {
			seen[set] = true
			p.Sets = append(p.Sets, set)
		}
	}
}
