package project

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"tappet/internal/scheduling/costs"
	"tappet/internal/source"
	"tappet/internal/spec"
	"tappet/policy"
)

func readServices(d *decoder, c *config, field source.Field) {
	entries, _ := d.Mapping(field, `services: {db: "db.internal:5432"}`)
	if len(entries) > spec.MaxServices {
		d.Errorf(field.Key.Pos, "", "there may be at most %d services", spec.MaxServices)
		return
	}
	c.Settings.Services = map[string]spec.Service{}
	for _, entry := range entries {
		var service spec.Service
		switch n := entry.Value; {
		case n.Kind == source.Mapping && len(n.Fields) == 1 && n.Fields[0].Key.Text == "function":
			service.Function = n.Fields[0].Value.Text
			d.routed = append(d.routed, n.Fields[0].Value)
		case strings.Contains(n.Text, "://"):
			service.URL = n.Text
		default:
			service.Address = n.Text
		}
		if err := spec.CheckIdentifier(entry.Key.Text); err != nil {
			d.Errorf(entry.Key.Pos, "", "%v", err)
		} else if err := service.Check(); err != nil {
			d.Errorf(entry.Value.Pos, "", "service %s: %v", entry.Key, err)
		}
		c.Settings.Services[entry.Key.Text] = service
	}
}

// writtenCost is a cost that waits for the services to be known.
type writtenCost struct {
	function string
	value    *source.Node
	// file is empty for one that is written in place.
	file      string
	arguments []*source.Node
}

// fileName has a dot before a letter, which no expression does.
var fileName = regexp.MustCompile(`^[^\n(){}+*]*\.[A-Za-z]\w*$`)

func readCost(d *decoder, fn *function, field source.Field) {
	fn.written.function, fn.written.value = fn.name, field.Value
	if !fileName.MatchString(field.Value.Text) {
		fn.Cost = field.Value.Text
		if field.Value.Kind != source.Scalar || strings.TrimSpace(fn.Cost) == "" {
			d.Refuse(field, "for example: cost: db + 2*cache", "an expression or the name of a miniSL file")
		}
		return
	}
	fn.written.file = pathFrom(d.dir, field.Value.Text)
	d.files = append(d.files, fn.written.file)
	file, found := source.ReadFile(fn.written.file)
	fn.Cost = file.Text
	if found != nil {
		fn.written.value = nil
		d.Errorf(field.Value.Pos, "the path starts from the folder of "+FileName, "%s: %s", field.Value, found[0].Message)
	}
}

func readArguments(d *decoder, fn *function, field source.Field) {
	entries, _ := d.Mapping(field, "arguments: {m: query, r: {header: x-rounds}}")
	fn.Arguments = map[string]spec.Argument{}
	for _, entry := range entries {
		from := entry
		key := entry.Key.Text
		if n := entry.Value; n.Kind == source.Mapping && len(n.Fields) == 1 {
			key = n.Fields[0].Value.Text
			from.Value = n.Fields[0].Key
		}
		argument := spec.Argument{From: source.Word(&d.Decoder, from, spec.TagSources()...), Key: key}
		if err := spec.CheckIdentifier(entry.Key.Text); err != nil {
			d.Errorf(entry.Key.Pos, "", "%v", err)
		} else if err := argument.Check(); err != nil && argument.From != "" {
			d.Errorf(entry.Value.Pos, "", "%v", err)
		}
		fn.Arguments[entry.Key.Text] = argument
		fn.written.arguments = append(fn.written.arguments, entry.Key)
	}
}

// settleCosts parses the functions' costs, once the whole file is read and the services are known.
func (d *decoder) settleCosts(c *config) {
	before := d.Report.Errors()
	for _, written := range d.costs {
		if !d.Report.Full() {
			c.Functions[written.function] = d.settleCost(written, c.Functions[written.function], c.Settings.Services)
		}
	}
	if len(d.costs) == 0 || d.Report.Errors() > before ||
		!slices.ContainsFunc(slices.Collect(maps.Values(c.Settings.Services)), func(s spec.Service) bool {
			return s.Function != ""
		}) {
		return
	}
	if _, err := costs.New(c.Functions, c.Settings.Services, nil); err != nil {
		d.Errorf(d.costs[0].value.Pos, "", "%v", err)
	}
}

func (d *decoder) settleCost(written writtenCost, f spec.Function, services map[string]spec.Service) spec.Function {
	cost, found := policy.ParseCost(source.File{Name: written.file, Text: f.Cost}, costs.Names(f, services))
	for _, diagnostic := range found {
		if written.file == "" && diagnostic.Suggestion == source.InvisibleHint {
			continue // Reading the YAML has found it, and knows its exact place.
		}
		report := d.Report.Errorf
		if diagnostic.Severity != source.Error {
			report = d.Report.Warnf
		}
		report(written.place(diagnostic.Pos), diagnostic.Suggestion, "function %q: %s", written.function, diagnostic.Message)
	}
	if cost == nil {
		return f
	}
	for _, argument := range written.arguments {
		if !slices.Contains(cost.Params(), argument.Text) {
			d.Errorf(argument.Pos, source.Suggest(argument.Text, cost.Params()),
				"function %q: its cost has no parameter %s", written.function, argument)
		}
	}
	switch tag := cost.Tag(); {
	case tag != "" && f.Tag == "":
		f.Tag = tag
		d.pins = append(d.pins, reference{
			written.function, &source.Node{Kind: source.Scalar, Text: tag, Pos: written.value.Pos},
		})
	case tag != "" && tag != f.Tag:
		d.Errorf(written.value.Pos, "keep one of them",
			"function %q: its cost gives the tag %q, and its own is %q", written.function, tag, f.Tag)
	}
	return f
}

// place turns a position in a cost into one in its file. That of a cost over several lines in tappet.yaml is its start.
func (w writtenCost) place(pos source.Pos) source.Pos {
	if w.file != "" {
		return pos
	}
	at := w.value.Pos
	if !strings.Contains(w.value.Text, "\n") && pos.Column > 0 {
		at.Column += pos.Column - 1
		if !w.value.Plain {
			at.Column++
		}
	}
	return at
}

// warnOfUnknownCosts warns about a function with no cost whose tag needs one. It looks at pinned functions only, since
// any other may be called with any tag.
func (d *decoder) warnOfUnknownCosts(c *config) {
	for _, pin := range d.pins {
		if f := c.Functions[pin.function]; f.Cost == "" && len(f.Chain) == 0 && c.Script.UsesCosts(f.Tag) {
			d.Report.Warnf(
				pin.name.Pos,
				`give it a "cost"`,
				"function %q: its tag goes by cost, and its own is unknown: min_latency keeps the order as written, and max_latency refuses it",
				pin.function,
			)
		}
	}
}
