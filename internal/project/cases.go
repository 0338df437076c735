package project

import (
	"math"
	"slices"

	"tappet/internal/analysis/proof"
	"tappet/internal/protocol/wire"
	"tappet/internal/source"
	"tappet/internal/spec"
)

var caseOptions = options[proof.Case]{
	plain("name", testNameType, func(c *proof.Case) *string { return &c.Name }, "What it shows.").required(),
	custom("tag", aName,
		func(d *decoder, c *proof.Case, f source.Field) { c.Tag = d.mention(f.Value, aTag) },
		"The tag that the call names. Pins and `unknown_tag` apply as at the gateway."),
	custom("function", aName,
		func(d *decoder, c *proof.Case, f source.Field) { c.Function = d.mention(f.Value, aFunction) },
		"The function that is called. A case needs this, a `tag` or both."),
	custom("gateway_zone", aName,
		func(d *decoder, c *proof.Case, f source.Field) { c.GatewayZone = d.mention(f.Value, aZone) },
		"The zone of the gateway that the call arrives at."),
	custom("full", someWorkers,
		func(d *decoder, c *proof.Case, f source.Field) { c.Full = d.places(f, workerPlaceOptions, aWorker) },
		"Workers with no free slot."),
	custom("down", someMembers,
		func(d *decoder, c *proof.Case, f source.Field) { c.Down = d.places(f, memberOptions, aMember) },
		"Workers and controllers that are dead but still in the plan, so that stand-ins take over."),
	custom("drained", someMembers,
		func(d *decoder, c *proof.Case, f source.Field) { c.Drained = d.places(f, memberOptions, aMember) },
		"Workers and controllers that are drained or gone, so that the plan is made without them."),
	custom("load", aMapping(loadOptions.schema().OrBlank().ByName().OrBlank()), readLoads,
		"What rules see of a worker, as in `{edge-1: {calls: 2, cpu: 60%, cost: 300, running: [heavy]}}`."),
	custom("runs_on", someWorkers,
		func(d *decoder, c *proof.Case, f source.Field) { c.RunsOn = d.places(f, workerPlaceOptions, aWorker) },
		"The call runs on one of these workers, whatever the random choices."),
	custom("runs_in", someNames,
		func(d *decoder, c *proof.Case, f source.Field) { c.RunsIn = d.mentionSet(f, aZone) },
		"The call runs in one of these zones."),
	custom("through", someNames,
		func(d *decoder, c *proof.Case, f source.Field) { c.Through = d.mentionSet(f, aController) },
		"One of these controllers carries the call."),
	custom("fails", failureShape(), readFails,
		"The call gets this error. `true` is `no_worker`: no worker takes it at once."),
}

var failures = []string{
	wire.NoWorker.Code, wire.UnknownTag.Code, wire.UnknownFunction.Code, wire.TagConflict.Code, wire.Forbidden.Code,
}

func failureShape() shape {
	values := []any{true}
	for _, code := range failures {
		values = append(values, code)
	}
	return shape{"`true`, " + source.OneOf(failures...).Doc, source.Schema{"enum": values}}
}

func readFails(d *decoder, c *proof.Case, field source.Field) {
	if fails, _ := field.Value.Boolean(); fails {
		c.Fails = wire.NoWorker.Code
		return
	}
	c.Fails = source.Word(&d.Decoder, field, append([]string{"true"}, failures...)...)
}

var (
	cpuLoadRange = source.Range[float64]{Max: 100, Text: "a percentage from 0% to 100%"}
	costRange    = source.Range[float64]{Max: math.MaxInt32, Text: "a number of milliseconds"}
)

var loadOptions = options[proof.Load]{
	plain("calls", source.Whole(spec.CountRange), func(l *proof.Load) *int { return &l.Calls },
		"Calls that are running or queued."),
	plain("cpu", source.Percentage(cpuLoadRange), func(l *proof.Load) *float64 { return &l.CPU }, "Its CPU load."),
	plain("cost", source.Number(costRange), func(l *proof.Load) *float64 { return &l.Cost },
		"What this call costs there, in milliseconds."),
	custom("running", someNames,
		func(d *decoder, l *proof.Load, f source.Field) { l.Running = d.mentionAll(f, aTag) },
		"The tags of its running calls."),
}

func readLoads(d *decoder, c *proof.Case, field source.Field) {
	const example = "load: {edge-1: {calls: 2, cpu: 60%}}"
	entries, _ := d.Mapping(field, example)
	c.Loads = map[string]proof.Load{}
	for _, entry := range entries {
		var load proof.Load
		fields, _ := d.Mapping(entry, example)
		loadOptions.read(d, &load, fields)
		load.Calls = max(load.Calls, len(load.Running))
		c.Loads[d.mention(entry.Key, aWorker)] = load
	}
}

func (d *decoder) testCase(entry *source.Node) (c proof.Case) {
	before := d.Report.Errors()
	mentioned := len(d.mentions)
	caseOptions.read(d, &c, entry.Fields)
	runs := !c.RunsOn.Empty() || len(c.RunsIn)+len(c.Through) > 0
	switch {
	case d.Report.Errors() > before:
	case c.Tag == "" && c.Function == "":
		d.Errorf(entry.Pos, `for a call with no tag, write "tag: default"`, "a case needs a tag or a function")
	case runs && c.Fails != "":
		d.Errorf(entry.Pos, "keep one of them", "it says both where the call runs and that it fails")
	case !runs && c.Fails == "":
		d.Errorf(entry.Pos, "add one of: runs_on, runs_in, through, fails", "it expects nothing")
	}
	// A case about an unknown name needs one.
	own := slices.DeleteFunc(d.mentions[mentioned:], func(m mention) bool {
		return m.kind == aTag && m.name.Text == c.Tag && c.Fails == wire.UnknownTag.Code ||
			m.kind == aFunction && c.Fails == wire.UnknownFunction.Code
	})
	d.mentions = d.mentions[:mentioned+len(own)]
	return c
}
