package project

import (
	"slices"

	"tappet/internal/source"
	"tappet/internal/spec"
)

var invariantOptions = options[spec.Invariant]{
	"name":        func(d *decoder, i *spec.Invariant, f source.Field) { i.Name = d.testName(f) },
	"tag":         func(d *decoder, i *spec.Invariant, f source.Field) { i.Tag = d.mention(f.Value, aTag) },
	"function":    func(d *decoder, i *spec.Invariant, f source.Field) { i.Function = d.mention(f.Value, aFunction) },
	"only_in":     func(d *decoder, i *spec.Invariant, f source.Field) { i.OnlyIn = new(d.places(f, memberOptions, "")) },
	"never_on":    func(d *decoder, i *spec.Invariant, f source.Field) { i.NeverOn = new(d.places(f, memberOptions, "")) },
	"later_steps": func(d *decoder, i *spec.Invariant, f source.Field) { i.LaterSteps = d.yesOrNo(f) },
	"survives": func(d *decoder, i *spec.Invariant, f source.Field) {
		for _, item := range d.some(f) {
			i.Survives = append(i.Survives, word(d, item, spec.Losses()...))
		}
		i.Survives = slices.Compact(slices.Sorted(slices.Values(i.Survives)))
	},
	"never_together": func(d *decoder, i *spec.Invariant, f source.Field) {
		i.NeverTogether = slices.Sorted(slices.Values(d.mentionAll(f, aTag)))
	},
}

func (d *decoder) invariant(entry *source.Node) (i spec.Invariant) {
	before := d.report.Errors()
	invariantOptions.read(d, &i, entry.Fields)
	if d.report.Errors() == before {
		if err := i.Check(); err != nil {
			d.errorf(entry.Pos, "", "%v", err)
		}
	}
	return i
}

var workerPlaceOptions = options[spec.Places]{
	"zones":   func(d *decoder, p *spec.Places, f source.Field) { p.Zones = d.mentionSet(f, aZone) },
	"sets":    func(d *decoder, p *spec.Places, f source.Field) { p.Sets = d.mentionSet(f, aSet) },
	"workers": func(d *decoder, p *spec.Places, f source.Field) { p.Workers = d.mentionSet(f, aWorker) },
}

var memberOptions = options[spec.Places]{
	"zones": workerPlaceOptions["zones"], "sets": workerPlaceOptions["sets"], "workers": workerPlaceOptions["workers"],
	"controllers": func(d *decoder, p *spec.Places, f source.Field) { p.Controllers = d.mentionSet(f, aController) },
}

// places reads a mapping of lists or, if bare says what they would be, plain labels.
func (d *decoder) places(field source.Field, known options[spec.Places], bare kind) (p spec.Places) {
	switch {
	case len(field.Value.Fields) > 0:
		known.read(d, &p, field.Value.Fields)
	case bare == "":
		d.refuse(field, "say what the names are, as in {zones: [plant]} or {sets: [edge]}", "a mapping")
	default:
		p.Workers = d.mentionSet(field, bare)
		if bare == aMember {
			p.Controllers = p.Workers
		}
	}
	return p
}

// some is each for a list that must not be empty.
func (d *decoder) some(field source.Field) []source.Field {
	items := each(field)
	if len(items) == 0 {
		d.refuse(field, "", "at least one value")
	}
	return items
}
