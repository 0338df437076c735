package proof

import (
	"reflect"
	"testing"

	"pgregory.net/rapid"

	"tappet/internal/spec"
	"tappet/internal/spec/topologies"
	"tappet/policy"
)

// The filter must make any invariant hold, take away no worker that it need not, and leave other verdicts true.
func TestEnforcedInvariantsHold(t *testing.T) {
	filtered := 0
	rapid.Check(t, func(t *rapid.T) {
		written, fenced := randomSystem(t, false), randomInvariant(t)
		if !fenced.Confines() {
			return
		}
		written.Invariants = []spec.Invariant{fenced}
		served := written.Enforcing(nil)
		if (oracle{served}).smallest(fenced) != never {
			t.Fatalf("%s can be broken although it is enforced", Claim(fenced))
		}
		excluded := len(served.Exclusions(served.Parsed.Tags()...)) > 0
		if broken := written.Judge(fenced).Verdict == Broken; broken != excluded {
			t.Fatalf("%s: broken as written: %v, but some member is said to be left out: %v", Claim(fenced), broken, excluded)
		} else if broken {
			filtered++
		}
		for _, tag := range served.Parsed.Tags() {
			was, is := written.Parsed.Plan(tag, &served.Topology, ""), served.Parsed.Plan(tag, &served.Topology, "")
			if !excluded && len(served.Controllers) == 0 && !reflect.DeepEqual(was, is) {
				t.Fatalf("%s changes the plan of %s, although it holds", Claim(fenced), tag)
			}
			for _, w := range served.Topology.Workers {
				_, offered := firstOffer(is, func(o policy.Offer) bool { return o.Worker == w.Label })
				if served.Parsed.Reaches(tag, w, served.Topology.Controllers) != offered {
					t.Fatalf("the plan of %s has an offer for %s: %v, and Reaches says otherwise", tag, w.Label, offered)
				}
			}
		}
		other := randomInvariant(t)
		if err := disagreement(served, other, served.Judge(other), false); err != nil {
			t.Fatalf("%s, with %s enforced: %v", Claim(other), Claim(fenced), err)
		}
	})
	if filtered < 20 {
		t.Errorf("only %d plans were filtered", filtered)
	}
}

func TestFencesFollowCalls(t *testing.T) {
	const text = "- t:\n    - workers: [set: ]\n- u:\n    - workers: [set: ]\n- default:\n    - workers: [set: ]\n"
	script, _ := policy.Parse(policy.File{Name: "policy.yaml", Text: text})
	step := spec.Function{Routing: spec.Routing{Tag: "u"}}
	step.URL = "http://127.0.0.1:1"
	chain := spec.Function{Routing: spec.Routing{Tag: "t"}}
	chain.Chain = [][]string{{"step"}}
	free := step
	free.Tag = ""
	plant := &spec.Places{Zones: []string{"plant"}}
	site := topologies.Listed([]spec.Profile{{Label: "stray", Zone: "cloud"}}, nil)
	for name, c := range map[string]struct {
		invariant spec.Invariant
		functions map[string]spec.Function
		want      []string
	}{
		"a tag, with its followup":   {spec.Invariant{Tag: "t"}, nil, []string{"t"}},
		"the default tag":            {spec.Invariant{Tag: "default"}, nil, []string{"default"}},
		"a chain's pinned step":      {spec.Invariant{Tag: "t"}, map[string]spec.Function{"step": step, "c": chain}, []string{"t", "u"}},
		"a pinned function":          {spec.Invariant{Function: "f"}, map[string]spec.Function{"f": step}, []string{"u"}},
		"a function that has no pin": {spec.Invariant{Function: "f"}, map[string]spec.Function{"f": free}, script.Tags()},
	} {
		c.invariant.OnlyIn = plant
		s := New(spec.Content{Functions: c.functions, Invariants: []spec.Invariant{c.invariant}}, script, site).Enforcing(nil)
		var closed []string
		for _, tag := range script.Tags() {
			if !s.Parsed.Reaches(tag, s.Topology.Workers[0], nil) {
				closed = append(closed, tag)
			}
		}
		if !reflect.DeepEqual(closed, c.want) {
			t.Errorf("%s: the stray is left out of %q, want %q", name, closed, c.want)
		}
	}
}
