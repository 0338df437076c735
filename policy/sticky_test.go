package policy

import (
	"fmt"
	"testing"
)

func TestAStickyPlanPlacesCallsAsThePlanDoes(t *testing.T) {
	for _, block := range []string{
		"{workers: [p1, absent, c1]}",
		"{workers: [set: edge, set: none, x], strategy: platform}",
		"{workers: [set: none, absent], strategy: platform}",
		"{controller: A, workers: [set: edge, set: gpu], strategy: platform}",
	} {
		script := mustParse(t, fmt.Sprintf("- t: [%s, {workers: [x]}]", block))
		for _, topology := range []*Topology{site(Shared), site(Isolated, "A plant", "B cloud")} {
			plain, sticky := script.Plan("t", topology, ""), script.StickyPlan("t", topology, "")
			for _, out := range []string{"", "p1", "p1 p2", "A", "p1 p2 c1", "p1 p2 c1 x"} {
				if got, want := placement(sticky, out), placement(plain, out); got != want {
					t.Errorf("%s without %q: got %q, want %q", block, out, got, want)
				}
			}
		}
	}
}

func TestAStickyPlanKeepsEachItemInPosition(t *testing.T) {
	script := mustParse(t, "- t: [{workers: [set: none, p1, x], strategy: platform}]")
	block := script.StickyPlan("t", site(Shared), "").Stages[0].Blocks[0]
	if len(block.Children) != 3 || !block.Children[0].empty() || block.Flat() {
		t.Errorf("got %+v", block)
	}
}

func TestChoosesByAndHas(t *testing.T) {
	const hashingDefault = "\n- default: [{workers: [set: ]}]"
	for _, test := range []struct {
		script       string
		chooses, has bool
	}{
		{"- t: [{workers: [set: s]}]", true, true},
		{"- t: [{workers: [a, b]}]", true, true},
		{"- t: [{workers: [a]}]", false, true},
		{"- t: [{workers: [a, b], strategy: random}]", false, false},
		{"- t: [{workers: [set: s], strategy: least_loaded}]", false, false},
		{"- t: [{workers: [a]}, {workers: [b]}]\n  strategy: platform", true, true},
		{"- t: [{workers: [a], strategy: random}]\n  strategy: platform", false, true},
		{"- t: [{workers: [a]}]" + hashingDefault, true, true},
		{"- t: [{workers: [a]}]\n  followup: fail" + hashingDefault, false, true},
	} {
		script := mustParse(t, test.script)
		if chooses, has := script.ChoosesBy("t", Platform), script.Has(Platform); chooses != test.chooses || has != test.has {
			t.Errorf("%s\nChoosesBy is %t, and Has %t", test.script, chooses, has)
		}
		if !script.ChoosesBy(DefaultTag, Platform) || script.ChoosesBy("absent", Platform) {
			t.Errorf("%s\nthe default tag goes by platform, and a tag that it lacks by nothing", test.script)
		}
	}
}
