package source

import (
	"fmt"
	"reflect"
)

// Key declares a key of a YAML mapping that is read into a T, and whose value is a V. Decoding, the check of a T that
// arrived as JSON, the JSON Schema and the reference in the docs all follow from it.
type Key[T, V any] struct {
	Name  string
	Field func(*T) *V
	Takes Type[V]
	// Doc is a sentence or two of Markdown. Its links start from the docs folder.
	Doc string

	// Default is what leaving the key out means. The field then stays zero, and so out of the JSON, unless Filled is
	// set: code that uses the field applies the default.
	Default V
	Filled  bool
	// Unset describes the default in words, where no value does.
	Unset string
	// Required is for the schema and the docs. The reader of the mapping reports a key that is missing.
	Required bool

	// Rules say where the key cannot be used. They apply if its field is set, and the first that refuses is reported.
	Rules []Rule[T]
}

// Rule refuses a key that is valid alone, because of the other keys of its mapping.
type Rule[T any] struct {
	Refuses func(*T) bool
	// Why follows the key's name in a message, and Doc follows the key's Doc in the reference.
	Why, Doc string
}

// KeyInfo is what the schema and the reference say about a key. All text is Markdown.
type KeyInfo struct {
	Name, Doc, Takes, Default string
	Required                  bool
	Schema                    Schema
}

// AnyKey is a Key of T, whatever the type of its value.
type AnyKey[T any] interface {
	Info() KeyInfo
	// Reader returns nil if the key's Type has no Read.
	Reader() func(d *Decoder, into *T, field Field)
	// Pointer returns the address of the key's field.
	Pointer(*T) any
	// IsSet reports whether the key's field is neither zero nor empty.
	IsSet(*T) bool

	name() string
	fill(*T)
	check(*T) error
	refusal(*T) string
}

// Info implements AnyKey.
func (k Key[T, V]) Info() KeyInfo {
	info := KeyInfo{
		Name: k.Name, Doc: k.Doc, Takes: k.Takes.Doc, Default: k.Unset, Required: k.Required, Schema: k.Takes.Schema,
	}
	_, isBool := any(k.Default).(bool)
	if k.Unset == "" && (isBool || isSet(&k.Default)) {
		text := fmt.Sprint(k.Default)
		if k.Takes.Format != nil {
			text = k.Takes.Format(k.Default)
		}
		info.Default = "`" + text + "`"
	}
	for _, rule := range k.Rules {
		info.Doc += " " + rule.Doc
	}
	return info
}

// Reader implements AnyKey.
func (k Key[T, V]) Reader() func(*Decoder, *T, Field) {
	if k.Takes.Read == nil {
		return nil
	}
	return func(d *Decoder, into *T, field Field) { k.Takes.Read(d, k.Field(into), field) }
}

// Pointer implements AnyKey.
func (k Key[T, V]) Pointer(t *T) any { return k.Field(t) }

// IsSet implements AnyKey.
func (k Key[T, V]) IsSet(t *T) bool { return isSet(k.Field(t)) }

func (k Key[T, V]) name() string { return k.Name }

func (k Key[T, V]) fill(t *T) {
	if !k.Filled {
		return
	}
	*k.Field(t) = k.Default
	// A list is copied, so that nobody can change the default through it.
	if v := reflect.ValueOf(k.Field(t)).Elem(); v.Kind() == reflect.Slice {
		v.Set(reflect.AppendSlice(reflect.Zero(v.Type()), v))
	}
}

func (k Key[T, V]) check(t *T) error {
	value := k.Field(t)
	if k.Takes.Check == nil || !k.Filled && !isSet(value) {
		return nil
	}
	return k.Takes.Check(k.Name, *value)
}

func (k Key[T, V]) refusal(t *T) string {
	for _, rule := range k.Rules {
		if k.IsSet(t) && rule.Refuses(t) {
			return rule.Why
		}
	}
	return ""
}

func isSet[V any](value *V) bool {
	v := reflect.ValueOf(value).Elem()
	if v.Kind() == reflect.Slice || v.Kind() == reflect.Map {
		return v.Len() > 0
	}
	return !v.IsZero()
}
