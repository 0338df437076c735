package chains

import (
	"errors"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"tappet/internal/scheduling/schedule"
	"tappet/policy"
)

func TestVerifyCatchesPlantedFaults(t *testing.T) {
	elsewhere := &policy.Plan{Stages: []policy.Stage{{Blocks: []policy.Node{{Offer: &policy.Offer{Worker: "m1"}}}}}}
	for name, c := range map[string]struct {
		plant func(*Problem, *Result)
		want  error
	}{
		"no instance":             {func(_ *Problem, r *Result) { r.Runs[0][0].Instance = -1 }, ErrScheduling},
		"another's instance":      {func(_ *Problem, r *Result) { r.Runs[0][1].Instance = 0 }, ErrScheduling},
		"still being set up":      {func(_ *Problem, r *Result) { r.Instances[0].Created++ }, ErrScheduling},
		"removed while it runs":   {func(_ *Problem, r *Result) { r.Instances[0].Removed = 12*ms - 1 }, ErrScheduling},
		"two tasks in one":        {func(_ *Problem, r *Result) { r.Runs[1][0].Instance = 0 }, ErrScheduling},
		"before its predecessor":  {func(_ *Problem, r *Result) { r.Runs[0][1].Start = 12*ms - 1 }, ErrDependency},
		"before its release":      {func(p *Problem, _ *Result) { p.Chains[1].Release = 10*ms + 1 }, ErrDependency},
		"removed a moment late":   {func(_ *Problem, r *Result) { r.Instances[0].Removed++ }, ErrCapacity},
		"on an overfull machine":  {func(_ *Problem, r *Result) { r.Instances[1].Machine = 0 }, ErrCapacity},
		"its latency is given as": {func(_ *Problem, r *Result) { r.Latencies[0]-- }, nil},
		"does not permit":         {func(p *Problem, _ *Result) { p.Chains[0].Tasks[0].Plan = elsewhere }, nil},
	} {
		p := &Problem{
			Functions: []Function{
				fn("a", 2, 10, 1),
				fn("b", 1, 10, 1),
			},
			Machines: machines(1, 1),
			Chains:   []Chain{Sequence(0, 0, 1), Sequence(0, 0)},
		}
		r := simulate(t, p, paper(schedule.FIFO, false, schedule.PrepareNone))
		c.plant(p, r)
		err := Verify(p, r)
		if err == nil || c.want != nil && !errors.Is(err, c.want) || c.want == nil && !strings.Contains(err.Error(), name) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

// This covers what the paper's generator does not: forks and joins, releases, slots, and shared or expiring instances.
func TestAnyProblemGetsAValidSchedule(t *testing.T) {
	variants := everyVariant()
	problems := rapid.Custom(func(t *rapid.T) *Problem {
		upTo := func(low, high int) int { return rapid.IntRange(low, high).Draw(t, "n") }
		p := &Problem{Patience: Unit * 8 * time.Duration(upTo(0, 1))}
		for _, m := range machines(make([]int64, upTo(1, 3))...) {
			m.Capacity, m.Slots = int64(upTo(6, 9)), upTo(0, 3)
			p.Machines = append(p.Machines, m)
		}
		for i, name := range []string{"a", "b", "c", "d"} {
			p.Functions = append(p.Functions, Function{
				Name:        name,
				Duration:    Unit * time.Duration(upTo(1, 5)),
				Setup:       Unit * time.Duration(upTo(0, 6)),
				Size:        int64(upTo(0, 3)),
				Concurrency: upTo(0, 3),
				Min:         upTo(0, 1-min(i, 1)),
				Max:         upTo(0, 2),
				IdleTimeout: Unit * time.Duration(upTo(0, 4)),
			})
		}
		for range upTo(5, 25) {
			chain := Chain{Release: Unit * time.Duration(upTo(0, 10))}
			for k := range upTo(1, 5) {
				task := Task{Function: upTo(0, 3)}
				for range upTo(0, min(k, 2)) {
					task.After = append(task.After, upTo(0, k-1))
				}
				chain.Tasks = append(chain.Tasks, task)
			}
			p.Chains = append(p.Chains, chain)
		}
		return p
	})
	for seed := range 2 * len(variants) {
		p, v := problems.Example(seed), variants[seed%len(variants)]
		v.OverdueAfter = Unit * time.Duration(1+seed%11)
		for chain, latency := range simulate(t, p, v).Latencies {
			if latency == Refused && p.Patience == 0 {
				t.Fatalf("seed %d, %v: chain %d is never served", seed, v, chain)
			}
		}
	}
}
