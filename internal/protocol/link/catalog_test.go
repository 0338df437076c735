package link

import (
	"reflect"
	"strings"
	"testing"

	"tappet/internal/spec"
)

func TestAMemberIsSentOnlyWhatChanged(t *testing.T) {
	first := &spec.Catalog{
		Queue: 1, Functions: map[string]spec.Function{"same": {Runtime: spec.Runtime{URL: "same"}}, "changed": {
			Runtime: spec.Runtime{URL: "old"},
			Sizing:  spec.Sizing{Min: 1},
		}, "removed": {}},
	}
	second := &spec.Catalog{
		Queue: 2,
		Functions: map[string]spec.Function{
			"same":    {Runtime: spec.Runtime{URL: "same"}},
			"changed": {Runtime: spec.Runtime{URL: "new"}},
			"added":   {},
		},
	}
	var applied []*spec.Catalog
	m := &Member{Apply: func(desired *DesiredState) { applied = append(applied, desired.Catalog) }}
	send := func(id string, encoded EncodedCatalog) error {
		data, err := Codec{}.Marshal(&DesiredState{Generation: id, CatalogID: id, EncodedCatalog: encoded})
		var received DesiredState
		if err != nil || (Codec{}).Unmarshal(data, &received) != nil {
			t.Fatalf("%v: %s", err, data.Materialize())
		}
		return m.receive(&received)
	}
	delta := Diff(second, first)
	delta.Base = "1"
	changes := delta.Encode()
	if strings.Contains(string(changes), "same") {
		t.Errorf("%s", changes)
	}
	if send("2", changes) == nil {
		t.Error("changes were taken without their base")
	}
	if send("1", CatalogDelta{Catalog: *first}.Encode()) != nil || send("1", nil) != nil || send("2", changes) != nil ||
		!reflect.DeepEqual(applied, []*spec.Catalog{first, nil, second}) {
		t.Errorf("%+v", applied)
	}
}
