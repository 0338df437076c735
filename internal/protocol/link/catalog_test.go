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
	var obeyed []*spec.Catalog
	m := &Member{Apply: func(desired *DesiredState) { obeyed = append(obeyed, desired.Catalog) }}
	send := func(id string, encoded EncodedCatalog) error {
		data, err := codec{}.Marshal(&DesiredState{Generation: id, CatalogID: id, EncodedCatalog: encoded})
		var received DesiredState
		if err != nil || (codec{}).Unmarshal(data, &received) != nil {
			t.Fatalf("%v: %s", err, data.Materialize())
		}
		return m.receive(&received)
	}
	changes := EncodeCatalog(second, first, "1")
	if strings.Contains(string(changes), "same") {
		t.Errorf("%s", changes)
	}
	if send("2", changes) == nil {
		t.Error("changes were taken without their base")
	}
	if send("1", EncodeCatalog(first, nil, "")) != nil || send("1", nil) != nil || send("2", changes) != nil ||
		!reflect.DeepEqual(obeyed, []*spec.Catalog{first, nil, second}) {
		t.Errorf("%+v", obeyed)
	}
}
