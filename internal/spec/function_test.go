package spec

import (
	"encoding/json"
	"os"
	"reflect"
	"strings"
	"testing"
)

// Control planes of different releases hash a function's JSON to agree on generation ids, so even the order of its
// fields is fixed. The files were written by the first release, and are never regenerated.
func TestFunctionJSONIsAsReleased(t *testing.T) {
	for _, name := range []string{"full", "zero"} {
		data, err := os.ReadFile("testdata/function-" + name + ".json")
		if err != nil {
			t.Fatal(err)
		}
		var f Function
		if err := json.Unmarshal(data, &f); err != nil {
			t.Fatal(err)
		}
		got, err := json.Marshal(f)
		if want := strings.TrimSpace(string(data)); err != nil || string(got) != want {
			t.Errorf("%s: %v\n got %s\nwant %s\nA new field must be omitted when it is unset.", name, err, got, want)
		}
	}
}

func TestEveryFieldOfFunctionIsInAGroup(t *testing.T) {
	for field := range reflect.TypeFor[Function]().Fields() {
		if !field.Anonymous {
			t.Errorf("move %s into one of the embedded groups, which decide what a change to it does", field.Name)
		}
	}
}
