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
	"name":     func(d *decoder, c *proof.Case, f source.Field) { c.Name = d.testName(f) },
	"tag":      func(d *decoder, c *proof.Case, f source.Field) { c.Tag = d.mention(f.Value, aTag) },
	"function": func(d *decoder, c *proof.Case, f source.Field) { c.Function = d.mention(f.Value, aFunction) },
	"gateway_zone": func(d *decoder, c *proof.Case, f source.Field) {
		c.GatewayZone = d.mention(f.Value, aZone)
	},
	"full":    func(d *decoder, c *proof.Case, f source.Field) { c.Full = d.places(f, workerPlaceOptions, aWorker) },
	"down":    func(d *decoder, c *proof.Case, f source.Field) { c.Down = d.places(f, memberOptions, aMember) },
	"drained": func(d *decoder, c *proof.Case, f source.Field) { c.Drained = d.places(f, memberOptions, aMember) },
	"load":    readLoads,
	"runs_on": func(d *decoder, c *proof.Case, f source.Field) { c.RunsOn = d.places(f, workerPlaceOptions, aWorker) },
	"runs_in": func(d *decoder, c *proof.Case, f source.Field) { c.RunsIn = d.mentionSet(f, aZone) },
	"through": func(d *decoder, c *proof.Case, f source.Field) { c.Through = d.mentionSet(f, aController) },
	"fails": func(d *decoder, c *proof.Case, f source.Field) {
		c.Fails = word(d, f, "true", wire.NoWorker.Code,
			wire.UnknownTag.Code, wire.UnknownFunction.Code, wire.TagConflict.Code)
		if c.Fails == "true" {
			c.Fails = wire.NoWorker.Code
		}
	},
}

var (
	cpuLoadRange = spec.Range[float64]{Max: 100, Text: "a percentage from 0% to 100%"}
	costRange    = spec.Range[float64]{Max: math.MaxInt32, Text: "a number of milliseconds"}
)

var loadOptions = options[proof.Load]{
	"calls":   func(d *decoder, l *proof.Load, f source.Field) { l.Calls = d.whole(f, spec.CountRange) },
	"cpu":     func(d *decoder, l *proof.Load, f source.Field) { l.CPU = d.percentage(f, cpuLoadRange) },
	"cost":    func(d *decoder, l *proof.Load, f source.Field) { l.Cost = d.fraction(f, costRange) },
	"running": func(d *decoder, l *proof.Load, f source.Field) { l.Running = d.mentionAll(f, aTag) },
}

func readLoads(d *decoder, c *proof.Case, field source.Field) {
	const example = "load: {edge-1: {calls: 2, cpu: 60%}}"
	entries, _ := d.mapping(field, example)
	c.Loads = map[string]proof.Load{}
	for _, entry := range entries {
		var load proof.Load
		fields, _ := d.mapping(entry, example)
		loadOptions.read(d, &load, fields)
		load.Calls = max(load.Calls, len(load.Running))
		c.Loads[d.mention(entry.Key, aWorker)] = load
	}
}

func (d *decoder) testCase(entry *source.Node) (c proof.Case) {
	before, mentioned := d.report.Errors(), len(d.mentions)
	caseOptions.read(d, &c, entry.Fields)
	runs := !c.RunsOn.Empty() || len(c.RunsIn)+len(c.Through) > 0
	switch {
	case d.report.Errors() > before:
	case c.Tag == "" && c.Function == "":
		d.errorf(entry.Pos, `for a call with no tag, write "tag: default"`, "a case needs a tag or a function")
	case runs && c.Fails != "":
		d.errorf(entry.Pos, "keep one of them", "it says both where the call runs and that it fails")
	case !runs && c.Fails == "":
		d.errorf(entry.Pos, "add one of: runs_on, runs_in, through, fails", "it expects nothing")
	}
	// A case about an unknown name needs one.
	own := slices.DeleteFunc(d.mentions[mentioned:], func(m mention) bool {
		return m.kind == aTag && m.name.Text == c.Tag && c.Fails == wire.UnknownTag.Code ||
			m.kind == aFunction && c.Fails == wire.UnknownFunction.Code
	})
	d.mentions = d.mentions[:mentioned+len(own)]
	return c
}
