package proof

import (
	"fmt"
	"strings"

	"pgregory.net/rapid"

	"tappet/internal/spec"
	"tappet/internal/spec/topologies"
	"tappet/policy"
)

var (
	someZones = []string{"x", "y", ""}
	someTags  = []string{"a", "b", policy.DefaultTag}
)

func pick[T any](t *rapid.T, choices ...T) T { return rapid.SampledFrom(choices).Draw(t, "pick") }

// randomScript names workers, sets and controllers of which some do not exist.
func randomScript(t *rapid.T, affinity bool) string {
	var text strings.Builder
	maybe := func(indent int, key string, values ...string) {
		if pick(t, false, true) {
			fmt.Fprintf(&text, "%*s%s: %s\n", indent, "", key, pick(t, values...))
		}
	}
	strategies := []string{"best_first", "best_first", "random", "platform", "min_latency"}
	for _, tag := range someTags[:pick(t, 3, 2)] {
		fmt.Fprintf(&text, "- %s:\n", tag)
		for range pick(t, 1, 2, 3) {
			text.WriteString("    - workers:\n")
			for range pick(t, 1, 2) {
				item := pick(t, "wrk: w0", "wrk: w1", "wrk: w3", "set: s", "set: r", "set:")
				fmt.Fprintf(&text, "        - %s\n", item)
				if strings.HasPrefix(item, "set") {
					maybe(10, "strategy", append([]string{"least_loaded"}, strategies...)...)
				}
			}
			maybe(6, "strategy", strategies...)
			maybe(6, "invalidate", "max_concurrent_invocations 1", "max_concurrent_invocations 2", "capacity_used 50%")
			if affinity {
				maybe(6, "affinity", "[a]", "[b]", "[!a]", "[!b]", "[!a, !b]", "[default, !a]")
			}
			if pick(t, false, true) {
				fmt.Fprintf(&text, "      controller: %s\n", pick(t, "c0", "c1", "c2"))
				maybe(6, "topology_tolerance", "all", "same", "none")
			}
		}
		maybe(2, "strategy", strategies...)
		if tag != policy.DefaultTag {
			maybe(2, "followup", "fail")
		}
	}
	return text.String()
}

func randomSystem(t *rapid.T, affinity bool) *System {
	var workers, controllers []spec.Profile
	for i := range pick(t, 1, 2, 3, 4) {
		workers = append(workers, spec.Profile{
			Label:        fmt.Sprint("w", i),
			Zone:         pick(t, someZones...),
			Sets:         pick(t, []string{"s"}, nil, []string{"r"}, []string{"r", "s"}),
			Slots:        pick(t, 8, 8, 8, 1),
			Distribution: pick(t, "", "", "", "isolated", "min_memory"),
		})
	}
	for i := range pick(t, 0, 1, 2, 2, 3) {
		controllers = append(controllers, spec.Profile{Label: fmt.Sprint("c", i), Zone: pick(t, someZones...)})
	}
	content := spec.Content{Settings: spec.Settings{Distribution: pick(t, spec.Distributions()...)}}
	content.Script = []policy.File{{Name: "policy.yaml", Text: randomScript(t, affinity)}}
	script, found := policy.Parse(content.Script...)
	if found.HasErrors() {
		t.Fatal(found)
	}
	t.Logf("%s\n%+v\n%s", content.Script[0].Text, topologies.Listed(workers, controllers), content.Settings.Distribution)
	return New(content, script, topologies.Listed(workers, controllers))
}

func randomInvariant(t *rapid.T) spec.Invariant {
	tag := pick(t, someTags...)
	places := pick(
		t,
		spec.Places{
			Zones: []string{"x"},
		},
		spec.Places{Zones: []string{"y"}},
		spec.Places{Zones: []string{"x", "y"}},
		spec.Places{Sets: []string{"s"}},
		spec.Places{Workers: []string{"w2"}},
		spec.Places{
			Zones: []string{"y"}, Sets: []string{"r"},
		},
		spec.Places{Controllers: []string{"c1"}},
	)
	losses := pick(t, spec.Losses(), spec.Losses()[:1], spec.Losses()[1:2], spec.Losses()[2:])
	return pick(
		t,
		spec.Invariant{
			Tag:    tag,
			OnlyIn: &places,
		},
		spec.Invariant{Tag: tag, NeverOn: &places},
		spec.Invariant{Tag: tag, Survives: losses},
		spec.Invariant{NeverTogether: []string{tag, pick(t, someTags...)}},
	)
}
