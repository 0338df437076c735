// Package workload reads a file that says which calls a project gets, and turns the two into a problem to simulate.
package workload

import (
	"maps"
	"math"
	"slices"
	"time"

	"tappet/internal/analysis/simulate/chains"
	"tappet/internal/project"
	"tappet/internal/source"
	"tappet/internal/spec"
)

// Workload is a file that has been checked against its project.
type Workload struct {
	project *project.Project
	// zone is that of the gateway at which the calls arrive.
	zone  string
	times map[string]times
	calls []calls
}

type times struct{ duration, setup time.Duration }

// calls are count calls of one function, at random moments of the span that opens at from.
type calls struct {
	pos           source.Pos
	function, tag string
	count         int
	from, span    time.Duration
}

var (
	durationRange = source.DurationRange(time.Microsecond, time.Hour)
	setupRange    = source.DurationRange(0, time.Hour)
	momentRange   = source.DurationRange(0, chains.MaxTime/2)
)

const example = "for example: calls: [{function: hello, rate: 5, for: 1m}]"

// Load reads the workload at path. If there are errors, the workload is nil.
func Load(path string, p *project.Project) (*Workload, source.Diagnostics) {
	file, found := source.ReadFile(path)
	if found.HasErrors() {
		return nil, found
	}
	return Parse(file, p)
}

// Parse is Load for a file that has been read.
func Parse(file source.File, p *project.Project) (*Workload, source.Diagnostics) {
	d := &decoder{Workload: Workload{project: p, times: map[string]times{}}, names: slices.Sorted(maps.Keys(p.Functions))}
	if root := d.Document(file, example, "a workload is one document"); root != nil {
		d.read(root)
	}
	if d.Report.Errors() == 0 {
		d.checkCalls()
	}
	if d.Report.Errors() > 0 {
		return nil, d.Report.Diagnostics()
	}
	return &d.Workload, d.Report.Diagnostics()
}

func (d *decoder) read(root *source.Node) {
	fields := d.mapping(root, "a workload", "version", "zone", "functions", "calls")
	d.require(root, fields, "version", "functions", "calls")
	if version := fields["version"]; version.Value != nil && version.Value.Text != "1" {
		d.Refuse(version, "", "1")
	}
	if zone := fields["zone"]; zone.Value != nil {
		d.readZone(zone)
	}
	if functions := fields["functions"]; functions.Value != nil {
		if functions.Value.Kind != source.Mapping {
			d.Refuse(functions, "for example: functions: {hello: {duration: 20ms, setup: 500ms}}", "a mapping")
		}
		for _, entry := range functions.Value.Fields {
			d.readTimes(entry)
		}
	}
	if list := fields["calls"]; list.Value != nil {
		if len(list.Value.Items) == 0 {
			d.Refuse(list, example, "a list with at least one item")
		}
		for _, item := range list.Value.Items {
			d.readCalls(item)
		}
	}
}

func (d *decoder) readZone(field source.Field) {
	d.zone = field.Value.Text
	if field.Value.Kind != source.Scalar || source.CheckLabel(d.zone) != nil {
		d.Refuse(field, "", "the name of a zone")
		return
	}
	var zones []string
	for _, member := range slices.Concat(d.project.Workers, d.project.Controllers) {
		zones = append(zones, member.Zone)
	}
	if !slices.Contains(zones, d.zone) {
		d.Report.Warnf(field.Value.Pos, source.Suggest(d.zone, zones),
			"no worker or controller is in the zone %s", field.Value)
	}
}

func (d *decoder) readTimes(entry source.Field) {
	function, known := d.function(entry.Key)
	if len(function.Chain) > 0 {
		d.Errorf(entry.Key.Pos, "give the times of its steps instead", "%s is a chain", entry.Key)
		return
	}
	fields := d.mapping(entry.Value, "a function", "duration", "setup")
	d.require(entry.Key, fields, "duration")
	if known && function.URL == "" {
		d.require(entry.Key, fields, "setup")
	}
	d.times[entry.Key.Text] = times{d.duration(fields["duration"], durationRange), d.duration(fields["setup"], setupRange)}
}

func (d *decoder) readCalls(item *source.Node) {
	fields := d.mapping(item, "an item of calls", "function", "tag", "count", "rate", "at", "for")
	if fields == nil {
		return
	}
	errorsBefore := d.Report.Errors()
	c := calls{pos: item.Pos, from: d.duration(fields["at"], momentRange), span: d.duration(fields["for"], momentRange)}
	d.require(item, fields, "function")
	if fields["function"].Value != nil {
		function, _ := d.function(fields["function"].Value)
		c.function = fields["function"].Value.Text
		c.tag = d.tag(fields["tag"].Value, function.Tag)
	}
	switch count, rate := fields["count"], fields["rate"]; {
	case (count.Value == nil) == (rate.Value == nil):
		d.Errorf(item.Pos, example, `an item of calls takes either "count" or "rate"`)
	case count.Value != nil:
		c.count = d.count(count)
	default:
		d.require(item, fields, "for")
		total := math.Round(d.number(rate, 0, "a number of calls a second, such as 20 or 0.5") * c.span.Seconds())
		c.count = int(min(total, math.MaxInt32))
		if c.count == 0 && d.Report.Errors() == errorsBefore {
			d.Errorf(rate.Value.Pos, "raise the rate, or the time", "this rate comes to no call in %v", c.span)
		}
	}
	d.calls = append(d.calls, c)
}

func (d *decoder) function(name *source.Node) (spec.Function, bool) {
	function, known := d.project.Functions[name.Text]
	if !known && !d.Report.Full() {
		d.Errorf(name.Pos, source.Suggest(name.Text, d.names), "the project has no function %s", name)
	}
	return function, known
}

func (d *decoder) tag(name *source.Node, pinned string) string {
	switch script := d.project.Script; {
	case name == nil || d.Report.Full():
		return ""
	case !script.HasTag(name.Text):
		d.Errorf(name.Pos, source.Suggest(name.Text, script.Tags()), "the script has no tag %s", name)
	case pinned != "" && pinned != name.Text:
		d.Errorf(name.Pos, "remove this tag", "the function is pinned to the tag %q", pinned)
	}
	return name.Text
}

// checkCalls reports steps without times, and calls that are too many. The project has bounded each chain.
func (d *decoder) checkCalls() {
	sizes := map[string]int{}
	total := 0
	for _, c := range d.calls {
		total += d.size(c.function, c.pos, sizes) * c.count
		if total > chains.MaxTasks {
			d.Errorf(c.pos, "simulate a shorter time",
				"with these, the calls come to more than %d steps", chains.MaxTasks)
			return
		}
	}
}

func (d *decoder) size(name string, pos source.Pos, sizes map[string]int) int {
	if sizes[name] > 0 {
		return sizes[name]
	}
	size := 0
	for _, step := range slices.Concat(d.project.Functions[name].Chain...) {
		size += d.size(step, pos, sizes)
	}
	if _, timed := d.times[name]; size == 0 && !timed {
		d.Errorf(pos, "add under functions: "+name+": {duration: 20ms, setup: 500ms}",
			"these calls run %q, whose times are not given", name)
	}
	sizes[name] = max(size, 1)
	return sizes[name]
}
