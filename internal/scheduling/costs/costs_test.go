package costs

import (
	"maps"
	"net/http"
	"slices"
	"strings"
	"testing"

	"tappet/internal/spec"
)

func TestArguments(t *testing.T) {
	m, err := New(
		map[string]spec.Function{"f": {Routing: spec.Routing{Cost: "q + h + b", Arguments: map[string]spec.Argument{
			"q": {
				From: spec.TagFromQuery,
				Key:  "n",
			},
			"h": {From: spec.TagFromHeader, Key: "x-n"},
			"b": {From: spec.TagFromBody, Key: "job.n"},
		}}}},
		nil,
		nil,
	)
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		query, header, body string
		want                Arguments
	}{
		{"n=1", " 2", `{"job": {"n": 3e2}}`, Arguments{"q": 1, "h": 2, "b": 300}},
		{"", "", ``, Arguments{}},
		{"n=1&n=1000", "NaN", `{"job": {"n": "3"}}`, Arguments{}},
		{"n=1e999", "inf", `{"job": 3}`, Arguments{}},
	} {
		got := m.Arguments("f", Call{c.query, http.Header{"X-N": {c.header}}.Values, []byte(c.body)})
		if !maps.Equal(got, c.want) {
			t.Errorf("%+v gave %v", c, got)
		}
	}
}

func TestFunctionsAsServices(t *testing.T) {
	functions := map[string]spec.Function{
		"outer": {Routing: spec.Routing{Cost: "2*inner + plain"}},
		"inner": {Routing: spec.Routing{Cost: "db + 1"}},
		"plain": {},
	}
	services := map[string]spec.Service{
		"inner": {Function: "inner"}, "plain": {Function: "plain"}, "db": {Address: "db:1"}, "outer": {Function: "outer"},
	}
	m, err := New(functions, services, nil)
	if ms, known := m.Cost("outer", nil, spec.Latencies{"db": 10, "plain": 5}); err != nil || !known || ms != 27 {
		t.Errorf("%v, %t, %v", ms, known, err)
	}
	if _, known := m.Cost("outer", nil, spec.Latencies{"plain": 5}); known {
		t.Error("a cost is known without db")
	}
	measured := slices.Sorted(maps.Keys(m.Measured(map[string]spec.Function{"outer": {}})))
	if !slices.Equal(measured, []string{"db", "plain"}) {
		t.Error(measured)
	}
	functions["inner"] = spec.Function{Routing: spec.Routing{Cost: "outer"}}
	if _, err := New(functions, services, m); err == nil || !strings.Contains(err.Error(), "depends on itself") {
		t.Error(err)
	}
}
