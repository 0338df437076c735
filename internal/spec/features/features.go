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
	s := search{hasFeatures: map[reflect.Type]bool{}, found: map[string]bool{}}
	s.visit(reflect.ValueOf(value))
	return slices.Sorted(maps.Keys(s.found))
}

type search struct {
	// hasFeatures lets the search skip whole maps and slices: a release may hold thousands of functions.
	hasFeatures map[reflect.Type]bool
	found       map[string]bool
}

func (s search) visit(v reflect.Value) {
	if !v.IsValid() || !s.mayHoldFeature(v.Type()) {
		return
	}
	switch v.Kind() {
	case reflect.Pointer:
		s.visit(v.Elem())
	case reflect.Slice, reflect.Array, reflect.Map:
		for _, element := range v.Seq2() {
			s.visit(element)
		}
	case reflect.Struct:
		for field, value := range v.Fields() {
			if name := field.Tag.Get(tag); name != "" && name != "-" && isSet(value) {
				s.found[name] = true
			}
			s.visit(value)
		}
	}
}

func (s search) mayHoldFeature(t reflect.Type) bool {
	has, known := s.hasFeatures[t]
	if !known {
		has = len(Known(t)) > 0
		s.hasFeatures[t] = has
	}
	return has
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
