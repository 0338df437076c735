package proof

import (
	"strings"
	"testing"

	"tappet/discovery"
	"tappet/internal/spec"
	"tappet/internal/spec/topologies"
	"tappet/policy"
)

// plant has p1 and p2, in the set edge, and a cloud with c1. Controllers are given as "label zone".
func plant(t testing.TB, script, distribution string, controllers ...string) *System {
	site := topologies.Listed([]spec.Profile{
		{
			Label: "c1",
			Zone:  "cloud",
		},
		{Label: "p1", Zone: "plant", Sets: []string{"edge"}},
		{Label: "p2", Zone: "plant", Sets: []string{"edge"}},
	}, nil)
	for _, c := range controllers {
		label, zone, _ := strings.Cut(c, " ")
		site.Controllers = append(site.Controllers, discovery.Member{
			Profile: spec.Profile{Label: label, Zone: zone}, Healthy: true,
		})
	}
	content := spec.Content{
		Script: []policy.File{
			{Text: script},
		},
		Settings:  spec.Settings{Distribution: distribution},
		Functions: map[string]spec.Function{"f": {Runtime: spec.Runtime{URL: "u"}}},
	}
	parsed, found := policy.Parse(content.Script...)
	if found.HasErrors() {
		t.Fatal(found)
	}
	return New(content, parsed, site)
}

var (
	inPlant  = spec.Invariant{Name: "stays", Tag: "t", OnlyIn: &spec.Places{Zones: []string{"plant"}}}
	onEdge   = spec.Invariant{Name: "edge", Tag: "t", OnlyIn: &spec.Places{Sets: []string{"edge"}}}
	outlives = spec.Invariant{Name: "outlives", Tag: "t", Survives: []spec.Loss{spec.LoseWorker, spec.LoseController}}
	apart    = spec.Invariant{Name: "apart", NeverTogether: []string{"t", "u"}}
)

func told(r Result) string { return strings.TrimSuffix(string(r.Verdict)+": "+r.Scenario, ": ") }

func TestScenarios(t *testing.T) {
	both := []string{"P plant", "C cloud"}
	const foreign = "[{controller: C, topology_tolerance: none, workers: p1}]"
	for _, test := range []struct {
		system    *System
		invariant spec.Invariant
		want      string
	}{
		{plant(t, "t: [workers: [set: edge]]", ""), inPlant, "holds"},
		{
			plant(t, "t: [workers: [set: edge]]\ndefault: [workers: c1]", ""), inPlant, "broken: with p1 and p2 full, a call tagged t can run on c1 (zone cloud)",
		},
		{plant(t, "t: [workers: [set: edge]]", "", both...), onEdge, "holds"},
		{plant(t, "t: [workers: [set: edge]]", "isolated", both...), inPlant, "holds"},
		{
			plant(t, "t: [workers: p1]", "", both...), inPlant, "broken: with the gateway in cloud, a call tagged t can run on p1 (zone plant) through C (zone cloud)",
		},
		{
			plant(t, "t: [{controller: P, workers: p1}]", "", both...), inPlant, "broken: with P down, a call tagged t can run on p1 (zone plant) through C (zone cloud)",
		},

		{plant(t, "t: [{workers: '*', affinity: [u]}]\nu: [workers: p1]", ""), inPlant, "holds"},
		{
			plant(t, "t: [{workers: c1, affinity: [u]}]\nu: [workers: c1]", ""), inPlant, "broken: with c1 running u, a call tagged t can run on c1 (zone cloud)",
		},
		{
			plant(t, "t: [{workers: c1, affinity: [u]}]\nu: [{workers: c1, affinity: [v]}]\nv: [workers: c1]", ""), inPlant,
			"unknown: a call tagged t is offered to c1 (zone cloud), and affinity decides whether it can ever run there",
		},

		{plant(t, "t: [workers: [set: edge]]", "", both...), outlives, "holds"},
		{
			plant(t, "t: [workers: [set: edge]]", "isolated", both...), outlives, "broken: with the controller P lost, a call tagged t has no worker",
		},
		{plant(t, "u: [workers: p1]", ""), outlives, "broken: a call tagged t gets unknown_tag"},
		{
			plant(t, "t: [workers: p1, {workers: p2, invalidate: max_latency 5}]", ""), outlives,
			"unknown: with the worker p1 lost, a call tagged t has only offers that depend on affinity or max_latency",
		},

		{plant(t, "t: [{workers: p1, affinity: [!u]}]\nu: [{workers: p1, affinity: [!t]}]", ""), apart, "holds"},
		{
			plant(t, "t: [{workers: p1, affinity: [!u]}]\nu: [workers: p2, workers: p1]", ""), apart,
			"broken: with nothing full or down, a call tagged t can run on p1 (zone plant); while it runs, with p2 full, a call tagged u can run on p1 (zone plant)",
		},
		{
			plant(t, "t: "+foreign+"\nu: "+foreign, "min_memory", both...), apart, "; while it runs, with P drained, a call tagged u can run on p1 (zone plant) through C (zone cloud)",
		},
	} {
		if got := told(test.system.Judge(test.invariant)); !strings.HasSuffix(got, test.want) {
			t.Errorf("%s\ngave %s\nwant %s", test.system.Script[0].Text, got, test.want)
		}
	}
}

func TestChainsCarryATag(t *testing.T) {
	later, whole := inPlant, inPlant
	later.LaterSteps, whole.Tag, whole.Function = true, "", "chain"
	for _, test := range []struct {
		pin       string
		steps     [][]string
		invariant spec.Invariant
		want      Verdict
	}{
		{"t", [][]string{{"open"}, {"inside"}}, inPlant, Holds},
		{"t", [][]string{{"open"}, {"outside"}}, inPlant, Broken},
		{"t", [][]string{{"open"}, {"outside"}}, onEdge, Holds},
		{"", [][]string{{"open"}, {"outside"}}, inPlant, Broken},
		{"", [][]string{{"inside"}, {"outside"}}, inPlant, Holds},
		{"", [][]string{{"inside"}, {"outside"}}, later, Broken},
		{"", [][]string{{"inside"}, {"open"}}, later, Broken},
		{"", [][]string{{"outside"}, {"inside", "outside"}}, later, Holds},
		{"", [][]string{{"inside"}, {"open"}}, whole, Broken},
		{"t", [][]string{{"inside"}, {"open"}}, whole, Holds},
	} {
		s := plant(t, "t: [workers: p1]\nu: [workers: c1]", "")
		s.Functions = map[string]spec.Function{
			"open": {Runtime: spec.Runtime{URL: "u"}},
			"inside": {
				Runtime: spec.Runtime{URL: "u"},
				Routing: spec.Routing{Tag: "t"},
			},
			"outside": {
				Runtime: spec.Runtime{URL: "u"},
				Routing: spec.Routing{Tag: "u"},
			},
			"chain": {
				Routing: spec.Routing{Tag: test.pin},
				Runtime: spec.Runtime{Chain: test.steps},
			},
		}
		if got := s.intact().Judge(test.invariant); got.Verdict != test.want {
			t.Errorf("%s of the chain %v pinned to %q: %s", Claim(test.invariant), test.steps, test.pin, told(got))
		}
	}
}

func TestGuard(t *testing.T) {
	const edge, one, leaky = "t: [workers: [set: edge]]", "t: [workers: p1]", "t: [workers: '*']"
	with := func(script string, invariants ...spec.Invariant) *System {
		s := plant(t, script, "")
		s.Invariants = invariants
		return s
	}
	change := func(s *System, edit func(*System)) *System { edit(s); return s }
	p2Out := func(s *System) { s.workers["p2"].Healthy = false }
	stray := func(s *System) { s.Workers[2].Zone = "cloud" }
	renamed := inPlant
	renamed.Name = "renamed"
	for name, test := range map[string]struct {
		before, after *System
		want          string
	}{
		"kept":           {with(edge, inPlant), with(one, inPlant), ""},
		"broken":         {with(edge, inPlant), with(leaky, inPlant), `"stays" is broken: `},
		"added broken":   {with(leaky), with(leaky, inPlant), `"stays" is broken: `},
		"broken already": {with(leaky, inPlant), with(leaky, renamed), ""},
		"broken further": {change(with(edge, inPlant), stray), change(with(leaky, inPlant), stray), "can run on c1"},
		"broken no further": {
			change(with(edge, inPlant), stray), change(with("t: [workers: [p1, p2]]", inPlant), stray), "",
		},
		"deleted":            {with(edge, inPlant), with(edge), ""},
		"deleted and broken": {with(edge, inPlant), with(leaky), "although this change removes or alters it"},
		"no longer provable": {
			with(edge, outlives), with("t: [workers: p1, {workers: p2, invalidate: max_latency 5}]",
				outlives), "can no longer be proved",
		},
		"its tag is refused": {with(edge, inPlant), with("u: [workers: '*']"), ""},
		"its tag becomes default": {
			with(edge, inPlant), change(with("u: [workers: '*']"), func(s *System) {
				s.Settings.UnknownTagIsDefault = true
			}), "is broken",
		},
		"an outage is no bar": {change(with(edge, outlives), p2Out), change(with(edge, outlives), p2Out), ""},
		"and no excuse": {
			change(with(edge, outlives), p2Out), change(with(one, outlives), p2Out), "with the worker p1 lost",
		},
		"and is not made worse": {
			change(with(leaky, outlives), p2Out), change(with(edge, outlives), p2Out), "with p2 already out",
		},
		"before any worker": {change(with(edge), func(s *System) { s.Functions = nil }), with(one, outlives), ""},
	} {
		got := Guard(test.before, test.after)
		if len(got) != min(len(test.want), 1) || !strings.Contains(got.Error(), test.want) {
			t.Errorf("%s: %v", name, got)
		}
	}
}
