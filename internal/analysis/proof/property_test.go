package proof

import (
	"flag"
	"fmt"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"tappet/internal/spec"
	"tappet/policy"
)

// TestMain fixes the seed, which -rapid.seed and -rapid.checks still override.
func TestMain(m *testing.M) {
	for name, value := range map[string]string{"rapid.seed": "10", "rapid.checks": "400", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	m.Run()
}

// disagreement compares a result with trying every state.
// Affinity excuses an unknown, and a scenario that does not claim to be the smallest.
func disagreement(s *System, i spec.Invariant, got Result, affinity bool) error {
	o, smallest := oracle{s}, never
	if len(i.Survives) == 0 {
		smallest = o.smallest(i)
	} else if o.fails(i) {
		smallest = 0
	}
	size := 0
	for n, event := range got.Events {
		size += len(event.Full) + len(event.DownControllers) + len(event.DrainedControllers) + len(event.Loads)
		if err := replay(s, i, got.Events[:n+1]); err != nil {
			return err
		}
	}
	switch {
	case got.Verdict == Unknown && affinity:
	case got.Verdict == Unknown || (got.Verdict == Holds) != (smallest == never):
		return fmt.Errorf("the verdict is %s, and trying every state finds it broken: %v", got.Verdict, smallest != never)
	case got.Verdict == Broken && len(i.Survives) == 0 && (got.Smallest && size != smallest || !got.Smallest && !affinity):
		return fmt.Errorf("the scenario has %d facts, and the smallest has %d", size, smallest)
	}
	return nil
}

// replay checks that the last event happens as told.
func replay(s *System, i spec.Invariant, events []Event) error {
	event := events[len(events)-1]
	first := events[0]
	if len(events) > 1 && event.Loads == nil {
		event.Loads = map[string]Load{first.Worker: {Calls: 1, Running: []string{first.Call.Tag}, Through: first.Controller}}
	}
	offers := s.Candidates(event.Call, event.Situation)
	happens := slices.ContainsFunc(offers, func(o policy.Offer) bool {
		return o.Worker == event.Worker && o.Controller == event.Controller
	})
	switch {
	case len(i.Survives) > 0:
		happens = len(offers) == 0
	case len(i.NeverTogether) > 0:
		happens = happens && event.Worker == events[0].Worker
	default:
		happens = happens && oracle{s}.forbids(i, event.Worker, event.Controller)
	}
	if !happens {
		return fmt.Errorf("%+v does not break it: the call goes to %+v", event, offers)
	}
	return nil
}

func TestVerdictsAgreeWithTryingEveryState(t *testing.T) {
	for _, affinity := range []bool{false, true} {
		verdicts := map[Verdict]int{}
		rapid.Check(t, func(t *rapid.T) {
			s, i := randomSystem(t, affinity), randomInvariant(t)
			got := s.Judge(i)
			verdicts[got.Verdict]++
			if err := disagreement(s, i, got, affinity); err != nil {
				t.Fatalf("%s: %s: %v", Claim(i), got.Scenario, err)
			}
		})
		t.Logf("affinity %v: %v", affinity, verdicts)
		if min(verdicts[Holds], verdicts[Broken]) < 4*verdicts[Unknown]+1 {
			t.Errorf("too few were decided each way: %v", verdicts)
		}
	}
}

// Each bug is a prover that sees the system wrongly in one way.
func TestTheComparisonCatchesPlantedBugs(t *testing.T) {
	for name, buggy := range map[string]func(*System, spec.Invariant) Result{
		"it takes all workers to be alike": func(s *System, i spec.Invariant) Result {
			s.classes = s.classify()
			clear(s.classes.of)
			return s.Judge(i)
		},
		"it forgets isolation": func(s *System, i spec.Invariant) Result {
			for n := range s.Topology.Workers {
				s.Topology.Workers[n].Distribution = policy.Shared
			}
			return s.Judge(i)
		},
		"it takes the first scenario for the smallest": func(s *System, i spec.Invariant) Result {
			s.budget = -1
			result := s.Judge(i)
			result.Smallest = true
			return result
		},
	} {
		caught := rapid.Custom(func(t *rapid.T) bool {
			s, i := randomSystem(t, false), randomInvariant(t)
			return disagreement(s, i, buggy(s.intact(), i), false) != nil
		})
		seed := 0
		for ; seed < 2000 && !caught.Example(seed); seed++ {
		}
		t.Logf("%s: caught at example %d", name, seed)
		if seed == 2000 {
			t.Errorf("%s, and nothing noticed", name)
		}
	}
}
