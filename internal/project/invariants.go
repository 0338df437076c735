package project

import (
	"slices"

	"tappet/internal/source"
	"tappet/internal/spec"
)

var invariantOptions = options[spec.Invariant]{
	plain("name", testNameType, func(i *spec.Invariant) *string { return &i.Name }, "What it promises.").required(),
	custom("tag", aName,
		func(d *decoder, i *spec.Invariant, f source.Field) { i.Tag = d.mention(f.Value, aTag) },
		"The calls with this tag."),
	custom("function", aName,
		func(d *decoder, i *spec.Invariant, f source.Field) { i.Function = d.mention(f.Value, aFunction) },
		"The calls to this function."),
	custom("only_in", aMapping(membersSchema),
		func(d *decoder, i *spec.Invariant, f source.Field) { i.OnlyIn = new(d.places(f, memberOptions, "")) },
		"They never get anywhere else."),
	custom("never_on", aMapping(membersSchema),
		func(d *decoder, i *spec.Invariant, f source.Field) { i.NeverOn = new(d.places(f, memberOptions, "")) },
		"They never get to any of these."),
	plain("later_steps", source.Boolean(), func(i *spec.Invariant) *bool { return &i.LaterSteps },
		"Whether the steps of a chain that follow one with the tag count too."),
	plain("gateways", source.Boolean(), func(i *spec.Invariant) *bool { return &i.Gateways },
		"Whether a gateway in a zone that it bars refuses the calls."),
	plain("survives", source.ListOf("a list", source.OneOf(spec.Losses()...)),
		func(i *spec.Invariant) *[]spec.Loss { return &i.Survives },
		"They still have a worker after the loss of any one of these."),
	custom("never_together", shape{"two tags", source.NameSchema.List().With("minItems", 2).With("maxItems", 2)},
		readNeverTogether, "Two tags that never run on one worker at once."),
}

var invariantSchema = invariantOptions.schema().With("oneOf", []source.Schema{
	{"required": []string{"only_in"}},
	{"required": []string{"never_on"}},
	{"required": []string{"survives"}},
	{"required": []string{"never_together"}},
})

func readNeverTogether(d *decoder, i *spec.Invariant, field source.Field) {
	i.NeverTogether = slices.Sorted(slices.Values(d.mentionAll(field, aTag)))
}

func (d *decoder) invariant(entry *source.Node) (i spec.Invariant) {
	before := d.Report.Errors()
	invariantOptions.read(d, &i, entry.Fields)
	i.Survives = slices.Compact(slices.Sorted(slices.Values(i.Survives)))
	if d.Report.Errors() == before {
		if err := i.Check(); err != nil {
			d.Errorf(entry.Pos, "", "%v", err)
		}
	}
	return i
}
