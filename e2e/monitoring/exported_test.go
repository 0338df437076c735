package monitoring

import (
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"

	"tappet/internal/testbed"
)

var (
	samplePattern   = regexp.MustCompile(`(?m)^(tappet_\w+)(?:\{(.*)\})? `)
	selectorPattern = regexp.MustCompile(`(tappet_\w+)(?:\{(.*?)\})?`)
	matcherPattern  = regexp.MustCompile(`(\w+)(=|!=|=~|!~)"(.*?)"`)
	groupingPattern = regexp.MustCompile(`by \((.*?)\)`)
	templatePattern = regexp.MustCompile(`\{\{ ?(?:\$labels\.)?(\w+) ?\}\}`)
)

// exported holds "metric", "metric{label}" and "metric{label=value}" for every sample in the text of /metrics.
func exported(text string) map[string]bool {
	names := map[string]bool{}
	for _, sample := range samplePattern.FindAllStringSubmatch(text, -1) {
		names[sample[1]] = true
		for _, label := range matcherPattern.FindAllStringSubmatch(sample[2], -1) {
			names[sample[1]+"{"+label[1]+"}"], names[sample[1]+"{"+label[1]+"="+label[3]+"}"] = true, true
		}
	}
	return names
}

// needs lists what a query names, in the same form.
// A label that it groups by or prints must be on each metric that is not a scalar.
func (q query) needs() (names []string) {
	var labels []string
	for _, grouping := range groupingPattern.FindAllStringSubmatch(q.expression, -1) {
		labels = append(labels, strings.Split(grouping[1], ", ")...)
	}
	for _, use := range templatePattern.FindAllStringSubmatch(q.template, -1) {
		labels = append(labels, use[1])
	}
	for _, selector := range selectorPattern.FindAllStringSubmatch(q.expression, -1) {
		metric := selector[1]
		names = append(names, metric)
		if strings.Contains(q.expression, "scalar(max("+metric) {
			continue
		}
		for _, label := range labels {
			names = append(names, metric+"{"+label+"}")
		}
		for _, matcher := range matcherPattern.FindAllStringSubmatch(selector[2], -1) {
			for value := range strings.SplitSeq(matcher[3], "|") {
				names = append(names, metric+"{"+strings.TrimSuffix(matcher[1]+"="+value, "=.*")+"}")
			}
		}
	}
	return names
}

func TestNeeds(t *testing.T) {
	t.Parallel()
	got := query{
		expression: `sum by (a) (rate(tappet_x{b=~"c|d", e=~".*"}[1m])) < scalar(max(tappet_y))`,
		template:   "{{ $labels.f }} {{g}}",
	}.needs()
	want := "[tappet_x tappet_x{a} tappet_x{f} tappet_x{g} tappet_x{b=c} tappet_x{b=d} tappet_x{e} tappet_y]"
	if fmt.Sprint(got) != want {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestAllThatTheyNameIsExported(t *testing.T) {
	t.Parallel()
	witness := testbed.NewWitness(t)
	witness.HandleFunc("/fail", func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(500) })
	system := testbed.Up(t, testbed.Files{
		"tappet.yaml": fmt.Sprintf(`version: 1
wait: 0s
workers:
  edge: {zone: plant, slots: 1}
  cloud: {zone: cloud}
functions:
  sized: {command: [%[1]q], slo: {wait: 100ms}}
  dying: {command: [%[1]q]}
  broken: {command: ["false"]}
  remote: {url: %[2]q, timeout: 1h}
  hasty: {url: %[2]q, timeout: 10ms}
`, testbed.Build(t, "e2e/testdata/function"), witness.URL),
		"policy.yaml": "- near:\n    - workers: [edge]\n  followup: fail\n- default:\n    - workers: [edge]\n    - workers: [cloud]\n",
		"tests.yaml":  "version: 1\ninvariants:\n  - {name: stays, tag: near, only_in: {zones: [plant]}}\n",
	}.Dir(t))
	witness.Hold(system.Gateway, "remote", "near")
	for _, call := range []testbed.Call{
		{Target: "remote", Tag: "near"}, {Target: "remote/fail"}, {Target: "hasty?sleep=1m"}, {Target: "dying/exit"}, {Target: "broken"},
	} {
		system.Do(call)
	}
	system.StartLoad(testbed.Call{Target: "sized?sleep=20ms"})

	var missing []string
	defer func() {
		if t.Failed() {
			t.Logf("not exported:\n%s", strings.Join(missing, "\n"))
		}
	}()
	queries := slices.Concat(alerts(t), panels(t))
	testbed.Await(t, "every metric", func() bool {
		have := exported(system.Metrics())
		missing = nil
		for _, q := range queries {
			if len(q.needs()) == 0 {
				t.Fatalf("%s names no metric of Tappet's", q.name)
			}
			for _, name := range q.needs() {
				if !have[name] {
					missing = append(missing, name+", in "+q.name)
				}
			}
		}
		return missing == nil
	})
}
