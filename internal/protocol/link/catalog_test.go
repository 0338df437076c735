package link

import (
	"reflect"
	"strings"
	"testing"

	"tappet/internal/spec"
)

func TestAMemberIsSentOnlyWhatChanged(t *testing.T) {
	first := &spec.Catalog{Queue: 1, Functions: map[string]spec.Function{"same": {URL: "same"}, "changed": {URL: "old", Min: 1}, "removed": {}}}
	second := &spec.Catalog{Queue: 2, Functions: map[string]spec.Function{"same": {URL: "same"}, "changed": {URL: "new"}, "added": {}}}
	var obeyed []*spec.Catalog
	m := &Member{Obey: func(orders *Orders) { obeyed = append(obeyed, orders.Catalog) }}
	send := func(id string, packed Packed) error {
		data, err := codec{}.Marshal(&Orders{Generation: id, CatalogID: id, Packed: packed})
		var received Orders
		if err != nil || (codec{}).Unmarshal(data, &received) != nil {
			t.Fatalf("%v: %s", err, data.Materialize())
		}
		return m.receive(&received)
	}
	changes := Pack(second, first, "1")
	if strings.Contains(string(changes), "same") {
		t.Errorf("%s", changes)
	}
	if send("2", changes) == nil {
		t.Error("changes were taken without their base")
	}
	if send("1", Pack(first, nil, "")) != nil || send("1", nil) != nil || send("2", changes) != nil || !reflect.DeepEqual(obeyed, []*spec.Catalog{first, nil, second}) {
		t.Errorf("%+v", obeyed)
	}
}
