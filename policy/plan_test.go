package policy

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

func mustParse(t *testing.T, text string) *Script {
	t.Helper()
	script, found := Parse(File{Name: "f", Text: text})
	if found.HasErrors() {
		t.Fatal(found)
	}
	return script
}

// site has workers p1 and p2 in the zone "plant", c1 in "cloud", and x in none.
// Its controllers are given as "label zone", and a leading "-" marks one that has left.
func site(distribution Distribution, controllers ...string) *Topology {
	topology := &Topology{Workers: []Worker{
		{Label: "p2", Zone: "plant", Sets: []string{"edge"}, Distribution: distribution},
		{Label: "p1", Zone: "plant", Sets: []string{"edge", "gpu"}, Distribution: distribution},
		{Label: "c1", Zone: "cloud", Sets: []string{"gpu"}, Distribution: distribution},
		{Label: "x", Distribution: distribution},
	}}
	for _, c := range controllers {
		c, down := strings.CutPrefix(c, "-")
		label, zone, _ := strings.Cut(c, " ")
		topology.Controllers = append(topology.Controllers, Controller{Label: label, Zone: zone, Down: down})
	}
	return topology
}

// placement says where a call may run while the workers and controllers named in out are full or unreachable.
// An offer is written [controller>]worker[:share].
func placement(plan Plan, out string) string {
	gone := map[string]bool{}
	for label := range strings.FieldsSeq(out) {
		gone[label] = true
	}
	var offers []string
	for _, offer := range plan.Candidates(State{Accepts: func(o Offer) bool { return !gone[o.Worker] }, Down: gone}) {
		text := strings.TrimPrefix(offer.Controller+">"+offer.Worker, ">")
		if offer.Share.OneCall {
			text += ":one"
		}
		if offer.Share.MemoryParts > 0 {
			text += fmt.Sprintf(":1/%d", offer.Share.MemoryParts)
		}
		offers = append(offers, text)
	}
	slices.Sort(offers)
	return strings.Join(offers, " ")
}

// outcomes maps what is out to the placement of a call. An empty placement is a failure.
type outcomes map[string]string

type placementTest struct {
	name, script string
	topology     *Topology
	gatewayZone  string
	want         outcomes
}

func testPlacements(t *testing.T, tests []placementTest) {
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			plan := mustParse(t, test.script).Plan("t", test.topology, test.gatewayZone)
			for out, want := range test.want {
				if got := placement(plan, out); got != want {
					t.Errorf("without %q the call goes to %q, want %q", out, got, want)
				}
			}
		})
	}
}

func TestOrder(t *testing.T) {
	flat := site(Shared)
	testPlacements(t, []placementTest{
		{
			"best_first is as written", "t: [{workers: [p2, p1], strategy: best_first}]", flat, "", outcomes{
				"": "p2", "p2": "p1", "p1 p2": "",
			},
		},
		{"workers default to platform", "t: [{workers: [p2, p1]}]", flat, "", outcomes{"": "p1 p2", "p1": "p2"}},
		{
			"items default to best_first beside a set", "t: [{workers: [set: edge, x]}]", flat, "", outcomes{
				"": "p1 p2", "p1": "p2", "p1 p2": "x",
			},
		},
		{
			"a lone set takes its block's strategy",
			"t: [{workers: [set: edge], strategy: best_first}]",
			flat,
			"",
			outcomes{"": "p1", "p1": "p2"},
		},
		{
			"a set among items does not",
			"t: [{workers: [set: edge, x], strategy: best_first}]",
			flat,
			"",
			outcomes{"": "p1 p2"},
		},
		{
			"a set's own strategy wins",
			"t: [{workers: [{set: edge, strategy: best_first}], strategy: random}]",
			flat,
			"",
			outcomes{"": "p1"},
		},
		{
			"random items keep their inner order",
			"t: [{workers: [{set: edge, strategy: best_first}, x], strategy: random}]",
			flat,
			"",
			outcomes{"": "p1 x", "p1": "p2 x"},
		},
		{
			"blocks default to best_first", "t: [{workers: x}, {workers: c1}]", flat, "", outcomes{
				"": "x", "x": "c1", "x c1": "",
			},
		},
		{"random blocks", "t: {blocks: [{workers: x}, {workers: c1}], strategy: random}", flat, "", outcomes{"": "c1 x"}},
		{"a blank set is every worker", "t: [{workers: [set: ]}]", flat, "", outcomes{"": "c1 p1 p2 x"}},
		{"labels match by case and kind", "t: [{workers: [P1, edge, set: p1]}]", flat, "", outcomes{"": ""}},
		{
			"the followup comes last", "t: [{workers: x}]\ndefault: [{workers: c1}]", flat, "", outcomes{
				"": "x", "x": "c1", "x c1": "",
			},
		},
		{
			"followup fail",
			"t: {blocks: [{workers: x}], followup: fail}\ndefault: [{workers: c1}]",
			flat,
			"",
			outcomes{"x": ""},
		},
		{"no default tag to follow", "t: {blocks: [{workers: x}], followup: default}", flat, "", outcomes{"x": ""}},
		{"the gateway's zone leads a set", "t: [{workers: [set: gpu]}]", flat, "cloud", outcomes{"": "c1", "c1": "p1"}},
		{"but not a list of workers", "t: [{workers: [p1, c1], strategy: best_first}]", flat, "cloud", outcomes{"": "p1"}},
		{"nor the items", "t: [{workers: [set: edge, set: gpu]}]", flat, "cloud", outcomes{"": "p1 p2"}},
	})
}

func TestControllers(t *testing.T) {
	both, left := site(Shared, "P plant", "C cloud"), site(Shared, "-P plant", "C cloud")
	named := func(tolerance string) string {
		return "t: [{controller: P, topology_tolerance: " + tolerance + ", workers: [set: gpu]}]\n"
	}
	followed := func(tolerance string) string { return named(tolerance) + "default: [{workers: '*'}]" }
	testPlacements(t, []placementTest{
		{"all", named("all"), both, "", outcomes{"": "P>p1", "p1": "P>c1", "P": "C>c1", "P c1": "C>p1", "P C": ""}},
		{"all by default", "t: [{controller: P, workers: c1}]", both, "", outcomes{"": "P>c1", "P": "C>c1"}},
		{"same", named("same"), both, "", outcomes{"p1": "P>c1", "P": "C>p1", "P p1": ""}},
		{"none", named("none"), both, "", outcomes{"p1": "P>c1", "P": ""}},
		{
			"none skips only its block",
			"t: [{controller: P, topology_tolerance: none, workers: p1}, {workers: c1}]",
			both,
			"",
			outcomes{"P": "C>c1"},
		},
		{"all, once it has left", named("all"), left, "", outcomes{"": "C>c1"}},
		{"same remembers the zone", named("same"), left, "", outcomes{"": "C>p1", "p1": ""}},
		{"none, once it has left", named("none"), left, "", outcomes{"": ""}},
		{
			"same without a zone is none", "t: [{controller: P, topology_tolerance: same, workers: '*'}]", site(Shared,
				"P", "C cloud"), "", outcomes{"P": ""},
		},
		{"no controllers, all", named("all"), site(Shared), "", outcomes{"": "c1 p1"}},
		{"no controllers, same", followed("same"), site(Shared), "", outcomes{"": ""}},
		{"no controllers, none", named("none"), site(Shared), "", outcomes{"": ""}},
		{
			"same narrows the followup", followed("same"), both, "", outcomes{
				"p1 c1": "P>p2", "P p1": "C>p2", "p1 p2 c1": "", "P p1 p2": "",
			},
		},
		{"none does not", followed("none"), both, "", outcomes{"P": "C>c1", "p1 p2 c1": "C>x P>x"}},
		{
			"to the zones of all its same controllers",
			"t: [{controller: P, topology_tolerance: same, workers: p1}, {controller: C, topology_tolerance: same, workers: p1}]\ndefault: [{workers: [c1, x]}]",
			both,
			"",
			outcomes{"p1": "C>c1", "p1 c1": ""},
		},
		{
			"an item goes through its own zone", "t: [{workers: [c1, p1], strategy: best_first}]", both, "", outcomes{
				"": "C>c1", "C": "P>c1", "c1": "P>p1", "P C": "",
			},
		},
		{"a set that spans zones uses both", "t: [{workers: [set: gpu]}]", both, "", outcomes{"": "C>c1 P>p1"}},
		{
			"the gateway's zone leads controllers", "t: [{workers: [set: gpu]}]", both, "plant", outcomes{
				"": "P>p1", "p1": "P>c1", "P": "C>c1",
			},
		},
		{"but not a named one", named("all"), both, "cloud", outcomes{"": "P>p1"}},
		{"the gateway never stands in", "t: [{workers: p1}]", site(Shared, "-P plant"), "", outcomes{"": ""}},
	})
}

func TestDistributions(t *testing.T) {
	const script = "t: [{controller: P, topology_tolerance: none, workers: '*'}]"
	mixed := site(Isolated, "P plant", "C cloud")
	mixed.Workers[2].Distribution = Shared
	testPlacements(t, []placementTest{
		{"shared", script, site(Shared, "P plant", "C cloud"), "", outcomes{"": "P>p1 P>p2", "p1 p2": "P>c1 P>x"}},
		{
			"isolated", script, site(Isolated, "P plant", "C cloud"), "", outcomes{
				"": "P>p1 P>p2", "p1 p2": "P>x", "p1 p2 x": "",
			},
		},
		{"isolated with no controller in the zone", "t: [{workers: c1}]", site(Isolated, "P plant"), "", outcomes{"": ""}},
		{
			"isolated binds stand-ins",
			"t: [{controller: P, workers: p1}]",
			site(Isolated, "P plant", "Q plant", "C cloud"),
			"",
			outcomes{"P": "Q>p1", "P Q": ""},
		},
		{
			"min_memory", script, site(MinMemory, "P plant", "C cloud"), "", outcomes{
				"": "P>p1 P>p2", "p1 p2": "P>c1:one P>x:1/2",
			},
		},
		{
			"min_memory with no controller in the zone",
			script,
			site(MinMemory, "P plant", "Q plant"),
			"",
			outcomes{"p1 p2 x": "P>c1:1/2"},
		},
		{
			"default", script, site(EqualShares, "P plant", "C cloud", "D cloud"), "", outcomes{
				"p2": "P>p1:1/3", "p1 p2": "P>c1:1/3 P>x:1/3",
			},
		},
		{"a worker's own", "t: [{workers: [set: gpu]}]", mixed, "", outcomes{"C p1": "P>c1", "P c1": ""}},
	})
}

func TestTagsThatTheScriptLacks(t *testing.T) {
	none, _ := Parse()
	for _, script := range []*Script{none, mustParse(t, "t: [{workers: x}]")} {
		if got := placement(script.Plan(DefaultTag, site(Shared), ""), ""); got != "c1 p1 p2 x" {
			t.Errorf("untagged calls go to %q", got)
		}
		if got := placement(script.Plan(DefaultTag, site(Shared, "P plant"), ""), ""); got != "P>p1 P>p2" {
			t.Errorf("untagged calls go through a controller to %q", got)
		}
		if got := placement(script.Plan("T", site(Shared), ""), ""); got != "" || script.HasTag("T") {
			t.Errorf("calls with an unknown tag go to %q", got)
		}
		if !script.HasTag(DefaultTag) || !slices.Contains(script.Tags(), DefaultTag) {
			t.Errorf("the tags are %q", script.Tags())
		}
	}
}

func TestAWorkerMayBeOfferedAgainUnderAnotherRule(t *testing.T) {
	script := mustParse(t,
		"t: [{workers: [{wrk: x, invalidate: capacity_used 20}, x], strategy: best_first, invalidate: capacity_used 80}]")
	plan := script.Plan("t", site(Shared), "")
	for load, want := range map[float64][]float64{19: {20}, 20: {80}, 80: nil} {
		var got []float64
		for _, offer := range plan.Candidates(State{Accepts: func(o Offer) bool { return load < o.Rule.CapacityUsed }}) {
			got = append(got, offer.Rule.CapacityUsed)
		}
		if !slices.Equal(got, want) {
			t.Errorf("at %v%% the call runs under the limits %v, want %v", load, got, want)
		}
	}
}

func TestWeightsReachThePlan(t *testing.T) {
	for _, test := range []struct {
		workers     string
		controllers []string
	}{{"[p2, p1]", nil}, {"[set: edge]", nil}, {"[p2, p1]", []string{"P plant"}}} {
		topology := site(Shared, test.controllers...)
		topology.Workers[0].Weight, topology.Workers[1].Weight = 7, 2
		block := mustParse(t, "t: [{strategy: random, workers: "+test.workers+"}]").Plan("t",
			topology, "").Stages[0].Blocks[0]
		weights := map[string]int{}
		for _, child := range block.Children {
			for offer := range child.Offers() {
				weights[offer.Worker] = child.Weight
			}
		}
		if block.Order != Random || weights["p2"] != 7 || weights["p1"] != 2 {
			t.Errorf("%v: the order is %s, with weights %v", test, block.Order, weights)
		}
	}
}

func TestLeastLoaded(t *testing.T) {
	testPlacements(t, []placementTest{
		{
			name: "a set is exhausted, in its own zone first", topology: site(Shared), gatewayZone: "plant",
			script: "- t: [{workers: [set: gpu], strategy: least_loaded}, {workers: [x]}]",
			want:   outcomes{"": "p1", "p1": "c1", "p1 c1": "x"},
		},
		{
			name: "a list goes whole through a controller", topology: site(Shared, "A plant", "B cloud"), gatewayZone: "plant",
			script: "- t: [{workers: [p1, c1], strategy: least_loaded}]",
			want:   outcomes{"": "A>c1 A>p1", "p1": "A>c1", "A": "B>c1 B>p1", "p1 c1": ""},
		},
		{
			name: "which may use only a part of it", topology: site(Isolated, "A plant", "B cloud"), gatewayZone: "plant",
			script: "- t: [{workers: [p1, p2, c1], strategy: least_loaded}]",
			want:   outcomes{"": "A>p1 A>p2", "p1 p2": "B>c1"},
		},
	})
}
