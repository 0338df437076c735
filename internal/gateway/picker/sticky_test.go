package picker

import (
	"fmt"
	"net/http"
	"slices"
	"testing"

	"tappet/internal/protocol/node"
	"tappet/internal/scheduling/costs"
	"tappet/internal/spec"
	"tappet/policy"
)

func TestStickyKey(t *testing.T) {
	call := costs.Call{
		Query: "xd=0&d=a%20b&d=2&blank",
		Header: http.Header{
			"X-One": {"v"}, "X-Two": {"b", "a"}, "Cookie": {`xd=0; d="c=1"; empty=`, "d=2; later=3"},
		}.Values,
	}
	const absent = "(absent)"
	for sticky, want := range map[spec.Sticky]string{
		{}:                absent,
		{Header: "x-one"}: "v", {Header: "x-two"}: "a\nb", {Header: "x-none"}: absent,
		{Query: "d"}: "a%20b", {Query: "blank"}: "", {Query: "none"}: absent,
		{Cookie: "d"}: "c=1", {Cookie: "later"}: "3", {Cookie: "empty"}: absent, {Cookie: "none"}: absent,
	} {
		got, found := stickyKey(sticky, call)
		if !found {
			got = absent
		}
		if got != want {
			t.Errorf("%s: got %q, want %q", sticky, got, want)
		}
	}
}

func TestStickyKeysSpreadEvenlyAndOutlastAJoin(t *testing.T) {
	const keys = 2000
	leaders := func(firstWorker string) (units []int) {
		growing := &node.PickTree{Unit: 1, Workers: []string{firstWorker}}
		tree := group(policy.Platform, group(policy.Platform, growing, unit(2)), group(policy.Platform, unit(3), unit(4)))
		p := &Picker{}
		f := spec.Function{Routing: spec.Routing{Sticky: spec.Sticky{Query: "d"}}}
		p.SetPlans(&spec.Catalog{Functions: map[string]spec.Function{"f": f}}, map[string]*node.PickTree{"id": tree})
		for key := range keys {
			units = append(units, p.units("id", "f", costs.Call{Query: fmt.Sprint("d=", key)})[0])
		}
		return units
	}
	before := leaders("b")
	counts := map[int]int{}
	for _, unit := range before {
		counts[unit]++
	}
	for unit := 1; unit <= 4; unit++ {
		if counts[unit] < keys/5 {
			t.Errorf("unit %d leads for too few keys: %v", unit, counts)
		}
	}
	if !slices.Equal(before, leaders("a")) {
		t.Error("keys moved between sets when one got another first worker")
	}
}
