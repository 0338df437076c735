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

func TestGroupsDecideWhatAChangeDoes(t *testing.T) {
	for key, want := range map[string]struct{ restarts, onPlatform bool }{
		`"image": "i"`:       {restarts: true},
		`"idempotent": true`: {onPlatform: true},
		`"tag": "t"`:         {},
		`"memory": 1`:        {restarts: true},
		`"port": 81`:         {restarts: true},
		`"max": 2`:           {},
		`"eject_after": 3`:   {onPlatform: true},
	} {
		var before, after Function
		if err := json.Unmarshal([]byte("{"+key+"}"), &after); err != nil {
			t.Fatal(err)
		}
		if restarts := !before.SameInstances(after); restarts != want.restarts {
			t.Errorf("%s restarts instances: %v", key, restarts)
		}
		if kept := !reflect.DeepEqual(before.ServedAt("u"), after.ServedAt("u")); kept != want.onPlatform {
			t.Errorf("%s applies on a platform's worker: %v", key, kept)
		}
	}
}
