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

var controllerOptions = options[worker]{"zone": readZone}

var workerOptions = options[worker]{
	"zone":     readZone,
	"sets":     readSets,
	"cpu":      func(d *decoder, p *worker, f source.Field) { p.CPU = d.fraction(f, spec.CPURange) },
	"platform": readPlatform,
	"direct":   func(d *decoder, p *worker, f source.Field) { p.direct = d.yesOrNo(f) },
	"weight":   func(d *decoder, p *worker, f source.Field) { p.Weight = d.whole(f, spec.WeightRange) },
	"slots":    func(d *decoder, p *worker, f source.Field) { p.Slots = d.whole(f, spec.SlotsRange) },
	"memory":   func(d *decoder, p *worker, f source.Field) { p.Memory = d.memory(f) },
	"distribution": func(d *decoder, p *worker, f source.Field) {
		p.Distribution = word(d, f, spec.Distributions()...)
	},
}

func defaultWorker(label string) spec.Profile {
	return spec.Profile{Label: label, Weight: 1, Slots: spec.DefaultSlots}
}

func readWorkers(d *decoder, c *config, field source.Field) {
	entries, ok := d.mapping(field, "workers: {edge-1: {zone: plant}}")
	if ok && len(entries) == 0 {
		d.errorf(field.Key.Pos, `indent the workers under it, or remove it to get one worker, "local"`, `"workers" is empty`)
	}
	c.Workers = d.members(entries, "worker", defaultWorker(""), workerOptions)
	for _, w := range c.Workers {
		if w.Direct() {
			c.Settings.Direct = append(c.Settings.Direct, w)
		}
	}
}

func readControllers(d *decoder, c *config, field source.Field) {
	entries, _ := d.mapping(field, "controllers: {plant-1: {zone: plant}}")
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
		member.Label = d.name(entry.Key, role, source.CheckLabel)
		d.subject = fmt.Sprintf("%s %.*q: ", role, source.MaxName, entry.Key.Text)
		fields, _ := d.mapping(entry, "{zone: plant}")
		before := d.report.Errors()
		known.read(d, &member, fields)
		if d.report.Errors() == before {
			d.settlePlatform(&member, entry.Key.Pos, fields)
		}
		d.subject = ""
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
			seen[set], p.Sets = true, append(p.Sets, set)
		}
	}
}
