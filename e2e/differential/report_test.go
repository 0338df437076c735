package differential

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
)

// report holds failures by their kind.
type report map[string][]*failure

// failure is one fault of one example, and everywhere that it showed.
type failure struct {
	example, fault           string
	protocols, servers, ways []string
}

func (t trial) kind() string {
	var kinds []string
	for _, one := range t.traits {
		kinds = append(kinds, one.kind)
	}
	slices.Sort(kinds)
	return strings.Join(kinds, " + ")
}

func (r report) add(kind string, t trial, w way, fault string) {
	example := fmt.Sprint(t.traits)
	i := slices.IndexFunc(r[kind], func(f *failure) bool { return f.example == example && f.fault == fault })
	if i < 0 {
		i = len(r[kind])
		r[kind] = append(r[kind], &failure{example: example, fault: fault})
	}
	f := r[kind][i]
	f.protocols = append(f.protocols, string(t.protocol))
	f.servers = append(f.servers, t.server.name())
	f.ways = append(f.ways, string(w))
}

// fail gives one error for each kind.
func (r report) fail(t *testing.T) {
	for _, kind := range slices.Sorted(maps.Keys(r)) {
		var text strings.Builder
		for _, f := range r[kind] {
			fmt.Fprintf(&text, "\n%s (%s; %s; %s)\n    %s",
				f.example, distinct(f.protocols), distinct(f.servers), distinct(f.ways), f.fault)
		}
		t.Errorf("== %s%s", kind, text.String())
	}
}

func distinct(words []string) string {
	return strings.Join(slices.Compact(slices.Sorted(slices.Values(words))), ", ")
}
