package project

import (
	"slices"

	"tappet/internal/source"
)

// reader reads one key's value into a T.
type reader[T any] func(d *decoder, into *T, field source.Field)

// option is a key of a mapping: what the schema and the reference say of it, and how it is read.
type option[T any] struct {
	source.KeyInfo
	read reader[T]
}

// options are all the keys of a mapping that is read into a T.
type options[T any] []option[T]

// readers are by the name of their key.
type readers[T any] map[string]reader[T]

// declared returns the options for keys that fill a part of T. A key whose type cannot read itself, since it refers to
// other names or to files, has its reader in byHand.
func declared[T, Part any](keys source.Keys[Part], part func(*T) *Part, byHand readers[T]) options[T] {
	var all options[T]
	for _, key := range keys {
		o := option[T]{KeyInfo: key.Info()}
		o.read = byHand[o.Name]
		own := key.Reader()
		if (own == nil) == (o.read == nil) {
			panic("the key " + o.Name + " needs either a Read in its type or a reader in package project")
		}
		if own != nil {
			o.read = func(d *decoder, into *T, f source.Field) { own(&d.Decoder, part(into), f) }
		}
		all = append(all, o)
	}
	return all
}

func itself[T any](t *T) *T { return t }

// plain declares a key that only files have, and whose type reads it.
func plain[T, V any](name string, takes source.Type[V], field func(*T) *V, doc string) option[T] {
	key := source.Key[T, V]{Name: name, Field: field, Takes: takes, Doc: doc}
	return declared(source.Keys[T]{key}, itself, nil)[0]
}

// shape is what a custom key takes: in words for the reference, and as a schema.
type shape struct {
	doc    string
	schema source.Schema
}

var (
	aName     = shape{"a name", source.NameSchema}
	someNames = shape{"a list of names", source.NameSchema.OrList()}
	aPath     = shape{"a path", source.TextSchema}
)

func aMapping(schema source.Schema) shape { return shape{"a mapping", schema} }

// oneOrMore is a list of mappings, or a lone one.
func oneOrMore(item source.Schema) shape { return shape{"a list", source.AnyOf(item.List(), item)} }

// custom declares a key that only files have, with a reader of its own.
func custom[T any](name string, takes shape, read reader[T], doc string) option[T] {
	return option[T]{source.KeyInfo{Name: name, Doc: doc, Takes: takes.doc, Schema: takes.schema}, read}
}

// required marks the key in the schema and the reference. The reader of the mapping reports that it is missing.
func (o option[T]) required() option[T] {
	o.Required = true
	return o
}

// byDefault says in the reference what leaving the key out means.
func (o option[T]) byDefault(text string) option[T] {
	o.Default = text
	return o
}

func versionOption[T any]() option[T] {
	read := func(d *decoder, _ *T, field source.Field) {
		if field.Value.Text != "1" {
			d.Refuse(field, "this version of Tappet reads only version 1", "1")
		}
	}
	return custom(
		"version",
		shape{"`1`", source.Schema{"const": 1}},
		read,
		"The version of this file's format.",
	).required()
}

func (o options[T]) info() []source.KeyInfo {
	all := make([]source.KeyInfo, len(o))
	for i, option := range o {
		all[i] = option.KeyInfo
	}
	return all
}

func (o options[T]) schema() source.Schema { return source.Object(o.info()) }

func (o options[T]) read(d *decoder, into *T, fields []source.Field) (allKnown bool) {
	allKnown = true
	for _, field := range fields {
		if i := slices.IndexFunc(o, func(o option[T]) bool { return o.Name == field.Key.Text }); i >= 0 {
			o[i].read(d, into, field)
			continue
		}
		allKnown = false
		var names []string
		for _, option := range o {
			names = append(names, option.Name)
		}
		slices.Sort(names)
		d.Unknown(field, names)
	}
	return allKnown
}

// readChecked reads a mapping, and then checks it as a whole if its parts were good.
func (o options[T]) readChecked(d *decoder, field source.Field, example string, check func(*T) error) (value T) {
	before := d.Report.Errors()
	fields, _ := d.Mapping(field, example)
	o.read(d, &value, fields)
	if d.Report.Errors() == before {
		if err := check(&value); err != nil {
			d.Errorf(field.Value.Pos, "for example: "+example, "%v", err)
		}
	}
	return value
}
