package source

import (
	"slices"
	"strings"
)

// Decoder reads the values of YAML fields. After a mistake it carries on, so that one run finds them all.
type Decoder struct {
	Report Report
	// Subject opens each message, as in `function "hello": `.
	Subject string
}

// Errorf reports an error about the Subject. The suggestion may be empty.
func (d *Decoder) Errorf(pos Pos, suggestion, format string, args ...any) {
	d.Report.Errorf(pos, suggestion, "%s"+format, append([]any{d.Subject}, args...)...)
}

// Refuse reports a value that is not what its key takes.
func (d *Decoder) Refuse(field Field, suggestion, takes string) {
	if strings.ContainsAny(field.Value.Text, CurlyQuotes) {
		suggestion = CurlyQuotesHint
	}
	d.Errorf(field.Value.Pos, suggestion, "%s takes %s, found %s", field.Key.Text, takes, field.Value)
}

// Document returns the file's only document, or nil. If there are several, the message starts with onlyOne.
func (d *Decoder) Document(file File, example, onlyOne string) *Node {
	text := Decode(file, &d.Report)
	if text == nil {
		return nil
	}
	documents, ok := text.Documents(&d.Report)
	switch {
	case !ok:
	case len(documents) == 0:
		d.Errorf(Pos{File: file.Name, Line: 1, Column: 1}, example, "the file is empty")
	case len(documents) > 1:
		d.Errorf(documents[1].Pos, `remove the "---" above`, "%s, and a second starts here", onlyOne)
	default:
		return documents[0]
	}
	return nil
}

// Mapping returns the entries under a key. A blank value has none.
func (d *Decoder) Mapping(field Field, example string) (fields []Field, ok bool) {
	if field.Value.Kind != Mapping && !field.Value.IsNull() {
		d.Errorf(field.Value.Pos, "for example: "+example, "%s takes a mapping, found %s", field.Key, field.Value)
		return nil, false
	}
	return field.Value.Fields, true
}

// Unknown reports a key that is not among those known.
func (d *Decoder) Unknown(field Field, known []string) {
	suggestion := ""
	if !d.Report.Full() {
		suggestion = SuggestOrList(field.Key.Text, known)
	}
	d.Errorf(field.Key.Pos, suggestion, "unknown key %s", field.Key)
}

// Some is Field.Each for a list that must not be empty.
func (d *Decoder) Some(field Field) []Field {
	items := field.Each()
	if len(items) == 0 {
		d.Refuse(field, "", "at least one value")
	}
	return items
}

// Each returns a field for each item of a list, or for a lone value, under the same key.
func (f Field) Each() []Field {
	var items []Field
	for _, item := range f.Value.AsList() {
		items = append(items, Field{Key: f.Key, Value: item})
	}
	return items
}

// Has reports whether one of the fields has this key.
func Has(fields []Field, key string) bool {
	return slices.ContainsFunc(fields, func(f Field) bool { return f.Key.Text == key })
}
