package features

import (
	"reflect"
	"slices"
	"strings"
	"testing"
)

type (
	routing struct {
		Sticky string `feature:"sticky"`
	}
	function struct {
		routing
		Plain string
		Hosts []string `feature:"hosts"`
		Next  *function
	}
	content struct{ Functions map[string][]function }
)

func TestAValueNeedsTheFeaturesOfItsSetFields(t *testing.T) {
	for want, f := range map[string]function{
		"":             {Plain: "p", Hosts: []string{}},
		"hosts":        {Hosts: []string{"h"}},
		"sticky":       {Next: &function{routing: routing{Sticky: "s"}}},
		"hosts sticky": {Hosts: []string{"h"}, routing: routing{Sticky: "s"}},
	} {
		got := Needed(&content{Functions: map[string][]function{"a": {{}}, "b": {{}, f}}})
		if strings.Join(got, " ") != want {
			t.Errorf("%+v needs %q, want %q", f, got, want)
		}
	}
	if got := Known(reflect.TypeFor[content]()); !slices.Equal(got, []string{"hosts", "sticky"}) {
		t.Errorf("the type has %q", got)
	}
}
