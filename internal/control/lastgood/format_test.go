package lastgood

import (
	"cmp"
	"os"
	"reflect"
	"strings"
	"testing"

	"tappet/internal/spec"
)

// plainFields adds the JSON paths in a type that no feature covers.
func plainFields(t reflect.Type, path string, into map[string]bool) {
	switch t.Kind() {
	case reflect.Pointer, reflect.Slice, reflect.Map:
		plainFields(t.Elem(), path, into)
	case reflect.Struct:
		for field := range t.Fields() {
			name, options, _ := strings.Cut(field.Tag.Get("json"), ",")
			switch {
			case name == "-" || !field.IsExported() && !field.Anonymous:
			case field.Tag.Get("feature") != "":
				// Written when it is unset, it would be an unknown field to a reader that lacks the feature.
				if !strings.Contains(options, "omit") {
					into[path+"."+name+" (has a feature, but no omitempty)"] = true
				}
			case field.Anonymous && name == "":
				plainFields(field.Type, path, into)
			default:
				fieldPath := path + "." + cmp.Or(name, field.Name)
				into[fieldPath] = true
				plainFields(field.Type, fieldPath, into)
			}
		}
	}
}

// The last good state holds a release, the marks and a topology: all that is stored anywhere. Members get a catalog.
// testdata/format1.txt lists their fields as the first release has them, and never changes.
func TestEveryFieldIsOfFormat1OrNamesItsFeature(t *testing.T) {
	text, err := os.ReadFile("testdata/format1.txt")
	if err != nil {
		t.Fatal(err)
	}
	fields := map[string]bool{}
	plainFields(reflect.TypeFor[State](), "stored", fields)
	plainFields(reflect.TypeFor[spec.Catalog](), "catalog", fields)
	for _, path := range strings.Fields(string(text)) {
		if !fields[path] {
			t.Errorf("%s is of format 1, and must stay readable", path)
		}
		delete(fields, path)
	}
	for path := range fields {
		t.Errorf(`%s is new, and older releases would drop it: tag it with feature:"NAME", and omitempty`, path)
	}
}
