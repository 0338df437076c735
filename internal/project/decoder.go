package project

import (
	"maps"
	"slices"
	"strings"

	"tappet/internal/source"
)

// decoder reads a tappet.yaml or a tests.yaml. After a mistake it carries on, so that one run finds them all.
type decoder struct {
	report source.Report
	// dir is where the paths of files that it reads start, and files lists those.
	dir   string
	files []string
	// subject opens each message, as in `function "hello": `.
	subject string
	// pins and steps are the tags and functions that functions refer to. They are checked once all are known.
	pins, steps []reference
	// So are the keys of functions' names, and the functions and tags that the gateway refers to.
	tenants             []reference
	nameKeys            []reference
	costs               []writtenCost
	routed, gatewayTags []*source.Node
	// mentions are the names that tests use.
	mentions []mention
	// groups holds the first spelling of each zone and set.
	groups map[lookalike]*source.Node
}

// reference is a name that a function uses.
type reference struct {
	function string
	name     *source.Node
}

// options says how to read each key of a mapping into a T.
type options[T any] map[string]func(d *decoder, into *T, field source.Field)

func (o options[T]) read(d *decoder, into *T, fields []source.Field) (allKnown bool) {
	allKnown = true
	for _, field := range fields {
		if read, known := o[field.Key.Text]; known {
			read(d, into, field)
			continue
		}
		allKnown = false
		d.errorf(field.Key.Pos, source.SuggestOrList(field.Key.Text, slices.Sorted(maps.Keys(o))),
			"unknown key %s", field.Key)
	}
	return allKnown
}

// mapping returns the entries under a key. A blank value has none.
func (d *decoder) mapping(field source.Field, example string) (fields []source.Field, ok bool) {
	if field.Value.Kind != source.Mapping && !field.Value.IsNull() {
		d.errorf(field.Value.Pos, "for example: "+example, "%s takes a mapping, found %s", field.Key, field.Value)
		return nil, false
	}
	return field.Value.Fields, true
}

// refuse reports a value that is not what its key takes.
func (d *decoder) refuse(field source.Field, suggestion, takes string) {
	if strings.ContainsAny(field.Value.Text, source.CurlyQuotes) {
		suggestion = source.CurlyQuotesHint
	}
	d.errorf(field.Value.Pos, suggestion, "%s takes %s, found %s", field.Key.Text, takes, field.Value)
}

func (d *decoder) errorf(pos source.Pos, suggestion, format string, args ...any) {
	d.report.Errorf(pos, suggestion, "%s"+format, append([]any{d.subject}, args...)...)
}

func has(fields []source.Field, key string) bool {
	return slices.ContainsFunc(fields, func(f source.Field) bool { return f.Key.Text == key })
}

// each returns a field for each item of a list, or for a lone value, under the same key.
func each(field source.Field) []source.Field {
	var items []source.Field
	for _, item := range field.Value.AsList() {
		items = append(items, source.Field{Key: field.Key, Value: item})
	}
	return items
}
