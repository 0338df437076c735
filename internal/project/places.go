package project

import (
	"slices"

	"tappet/internal/source"
	"tappet/internal/spec"
)

var workerPlaceOptions = options[spec.Places]{
	custom("zones", someNames,
		func(d *decoder, p *spec.Places, f source.Field) { p.Zones = d.mentionSet(f, aZone) },
		"Every member in these zones."),
	custom("sets", someNames,
		func(d *decoder, p *spec.Places, f source.Field) { p.Sets = d.mentionSet(f, aSet) },
		"Every worker in these sets."),
	custom("workers", someNames,
		func(d *decoder, p *spec.Places, f source.Field) { p.Workers = d.mentionSet(f, aWorker) },
		"These workers."),
}

var memberOptions = slices.Concat(workerPlaceOptions, options[spec.Places]{
	custom("controllers", someNames,
		func(d *decoder, p *spec.Places, f source.Field) { p.Controllers = d.mentionSet(f, aController) },
		"These controllers."),
})

var (
	workersSchema = workerPlaceOptions.schema().With("minProperties", 1)
	membersSchema = memberOptions.schema().With("minProperties", 1)

	someWorkers = shape{"labels, or a mapping", source.AnyOf(workersSchema, someNames.schema)}
	someMembers = shape{"labels, or a mapping", source.AnyOf(membersSchema, someNames.schema)}
)

// places reads a mapping of lists or, if bare says what they would be, plain labels.
func (d *decoder) places(field source.Field, known options[spec.Places], bare kind) (p spec.Places) {
	switch {
	case len(field.Value.Fields) > 0:
		known.read(d, &p, field.Value.Fields)
	case bare == "":
		d.Refuse(field, "say what the names are, as in {zones: [plant]} or {sets: [edge]}", "a mapping")
	default:
		p.Workers = d.mentionSet(field, bare)
		if bare == aMember {
			p.Controllers = p.Workers
		}
	}
	return p
}
