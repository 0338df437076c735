// Package features says which additions to Tappet a stored document or a catalog depends on.
//
// Every JSON field that was added after format 1 names its feature in a struct tag:
//
//	Sticky string `json:"sticky,omitempty" feature:"sticky"`
//
// A value needs the feature if such a field is set. A build has the features that its types name.
// The name "-" is for a field that an older release may drop, since it is learned again.
package features

import (
	"maps"
	"reflect"
	"slices"
	"sync"
)

const tag = "feature"

// Known returns the features that this build can read in a value of the type, sorted.
func Known(t reflect.Type) []string {
	found := map[string]bool{}
	collectKnown(t, map[reflect.Type]bool{}, found)
	return slices.Sorted(maps.Keys(found))
}

func collectKnown(t reflect.Type, visited map[reflect.Type]bool, found map[string]bool) {
	if visited[t] {
		return
	}
	visited[t] = true
	switch t.Kind() {
	case reflect.Pointer, reflect.Slice, reflect.Array, reflect.Map:
		collectKnown(t.Elem(), visited, found)
	case reflect.Struct:
		for field := range t.Fields() {
			if name := field.Tag.Get(tag); name != "" && name != "-" {
				found[name] = true
			}
			collectKnown(field.Type, visited, found)
		}
	}
}

// Needed returns the features whose fields are set anywhere in the value, sorted.
func Needed(value any) []string {
	found := map[string]bool{}
	if v := reflect.ValueOf(value); v.IsValid() {
		shapeOf(v.Type()).collect(v, found)
	}
	return slices.Sorted(maps.Keys(found))
}

// shape says where a type has features, so that a search skips the rest: a release may hold thousands of functions.
// It is nil for a type that has none. Its parts are found when first needed, since a type may contain itself.
type shape struct {
	element func() *shape
	fields  func() []fieldShape
}

type fieldShape struct {
	index int
	// feature is empty if only something within the field has one.
	feature string
	*shape
}

// shapes maps each reflect.Type to its *shape.
var shapes sync.Map

func shapeOf(t reflect.Type) *shape {
	if known, found := shapes.Load(t); found {
		return known.(*shape)
	}
	var s *shape
	if len(Known(t)) > 0 {
		s = &shape{
			element: sync.OnceValue(func() *shape { return shapeOf(t.Elem()) }),
			fields:  sync.OnceValue(func() []fieldShape { return fieldsOf(t) }),
		}
	}
	shapes.Store(t, s)
	return s
}

func fieldsOf(t reflect.Type) (fields []fieldShape) {
	for field := range t.Fields() {
		f := fieldShape{index: field.Index[0], shape: shapeOf(field.Type)}
		if name := field.Tag.Get(tag); name != "-" {
			f.feature = name
		}
		if f.feature != "" || f.shape != nil {
			fields = append(fields, f)
		}
	}
	return fields
}

func (s *shape) collect(v reflect.Value, found map[string]bool) {
	if s == nil || !v.IsValid() {
		return
	}
	switch v.Kind() {
	case reflect.Pointer:
		s.element().collect(v.Elem(), found)
	case reflect.Slice, reflect.Array:
		for i := range v.Len() {
			s.element().collect(v.Index(i), found)
		}
	case reflect.Map:
		for entries := v.MapRange(); entries.Next(); {
			s.element().collect(entries.Value(), found)
		}
	case reflect.Struct:
		for _, f := range s.fields() {
			value := v.Field(f.index)
			if f.feature != "" && isSet(value) {
				found[f.feature] = true
			}
			f.collect(value, found)
		}
	}
}

// isSet is false for an empty map or slice too, which omitempty leaves out.
func isSet(v reflect.Value) bool {
	if v.Kind() == reflect.Map || v.Kind() == reflect.Slice {
		return v.Len() > 0
	}
	return !v.IsZero()
}

// Missing returns the needed features that are not among those known.
func Missing(needed, known []string) (missing []string) {
	for _, name := range needed {
		if !slices.Contains(known, name) {
			missing = append(missing, name)
		}
	}
	return missing
}

// Union returns the features that are in either list, sorted.
func Union(a, b []string) []string {
	both := slices.Concat(a, b)
	slices.Sort(both)
	return slices.Compact(both)
}
