package policy

import (
	"strings"
	"testing"
)

func TestCheck(t *testing.T) {
	flat, zoned := site(Shared), site(Shared, "Plant plant", "Roamer")
	for _, test := range []struct {
		topology             *Topology
		quiet, warned, wants string
	}{
		{
			nil, "t: {blocks: [workers: x], followup: fail}", "t: [workers: x]", `f:1:1: warning: tag "t": its followup is the default tag, which the script lacks`,
		},
		{
			nil, "default: [{workers: x, affinity: [!default]}]", "default: [{workers: x, affinity: [!defalt]}]", `did you mean "default"`,
		},
		{
			nil, "default: {strategy: random, blocks: [workers: x, {workers: [p1, p2], strategy: platform}]}",
			"default: {strategy: random, blocks: [workers: x, {workers: [set: a, set: b], strategy: platform}]}", "both act as random",
		},
		{
			nil, "t: {strategy: random, blocks: [workers: x, workers: y], followup: fail}\ndefault: {strategy: platform, blocks: [workers: x, workers: y]}",
			"t: {strategy: random, blocks: [workers: x, workers: y]}\ndefault: {strategy: platform, blocks: [workers: x, workers: y]}", "both act as random",
		},
		{flat, "default: [workers: [set: edge]]", "default: [workers: [set: egde]]", `did you mean "edge"`},
		{nil, "default: [workers: x, workers: '*']", "default: [workers: '*', workers: x]", "block 2 is never reached"},
		{
			nil, "default: [{workers: x, invalidate: capacity_used 50%}, {workers: x, invalidate: capacity_used 51%}]",
			"default: [{workers: x, invalidate: capacity_used 50%}, {workers: x, invalidate: capacity_used 50%}]", "block 2 is never reached",
		},
		{
			nil, "default: [{workers: x, affinity: [default]}, workers: x]", "default: [workers: x, {workers: x, affinity: [default]}]", "block 2 is never reached",
		},
		{
			nil, "default: [{controller: A, topology_tolerance: none, workers: x}, {controller: A, workers: x}]",
			"default: [{controller: A, workers: x}, {controller: A, topology_tolerance: none, workers: x}]", "block 2 is never reached",
		},
		{
			nil, "default: {strategy: random, blocks: [workers: x, workers: x]}", "default: [workers: x, workers: y, workers: [y, x]]", "block 3 is never reached",
		},
		{
			site(Isolated, "Plant plant"), "default: [workers: p1]", "default: [workers: c1]", "no controller that may carry it",
		},
		{flat, "default: [workers: p1]", "default: [workers: P1]", `did you mean "p1"`},
		{flat, "default: [workers: p1]", "default: [workers: [set: p1]]", `write "wrk:"`},
		{flat, "default: [workers: p1]", "default: [workers: edge]", `write "set:"`},
		{flat, "default: [{controller: '*', workers: p1}]", "default: [{controller: Plant, workers: p1}]", "counts as down"},
		{
			zoned, "default: [{controller: Plant, workers: p1}]", "default: [{controller: plant, workers: p1}]", `did you mean "Plant"`,
		},
		{
			zoned, "default: [{controller: Plant, workers: [set: edge]}]", "default: [{controller: Plant, workers: [set: gpu]}]", `out of the zone "plant", to c1`,
		},
		{
			zoned, "default: [{controller: Roamer, workers: x}]", "default: [{controller: Roamer, topology_tolerance: same, workers: x}]", "has no zone",
		},
	} {
		if found := mustParse(t, test.quiet).Check(test.topology); len(found) > 0 {
			t.Errorf("%s\ngave %s", test.quiet, found)
		}
		found := mustParse(t, test.warned).Check(test.topology)
		if len(found) != 1 || found.HasErrors() || !strings.Contains(found.String(), test.wants) {
			t.Errorf("%s\ngave %q, want one warning with %q", test.warned, found, test.wants)
		}
	}
}

func TestRuleThatNobodyCanCheck(t *testing.T) {
	topology := &Topology{Workers: []Worker{{Label: "direct", Direct: true}, {Label: "fronted", Unmetered: true}}}
	for block, want := range map[string]string{
		"workers: [direct, fronted]":                                   "",
		"workers: [fronted], invalidate: max_concurrent_invocations 1": "",
		"workers: [direct], invalidate: max_concurrent_invocations 1":  "needs an invoker",
		"workers: [direct], affinity: [default]":                       "needs an invoker",
		"workers: [direct], invalidate: max_latency 1":                 "needs an invoker",
		"workers: [fronted], invalidate: capacity_used 50%":            "needs a figure",
	} {
		script := mustParse(t, "- default: [{"+block+"}]")
		found := script.Check(topology)
		offers := script.Plan(DefaultTag, topology, "").Candidates(State{
			Accepts: func(Offer) bool { return true },
		})
		if found.HasErrors() != (want != "") || !strings.Contains(found.String(), want) ||
			(len(offers) == 0) != (want != "") {
			t.Errorf("%s: offers %v, and %s", block, offers, found)
		}
	}
}
