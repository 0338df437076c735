package scaling

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"

	"tappet/internal/scheduling/scale"
)

type simulation struct {
	Settings
	snapshot  scale.Snapshot
	functions []*function
	byName    map[string]*function
	// drainedAt is when each worker's ended instances have all finished their calls.
	drainedAt []float64
}

// Run simulates a scenario from cold, with a round of the allocator every second.
func Run(scenario Scenario, settings Settings) (Result, error) {
	if err := scenario.check(); err != nil {
		return Result{}, err
	}
	s := newSimulation(scenario, settings)
	overloaded := 0
	for second := range 60 * scenario.Minutes {
		for i, f := range s.functions {
			f.serve(second)
			f.describe(&s.snapshot.Functions[i])
		}
		plan, err := scale.Allocate(s.snapshot)
		if err != nil {
			return Result{}, err
		}
		for w, worker := range plan.Workers {
			if used := s.carryOut(w, worker, float64(second+1)); used > scenario.CPU {
				return Result{}, fmt.Errorf("the plan of second %d overfills %s", second, worker.Label)
			}
		}
		full := slices.ContainsFunc(plan.Functions, func(g scale.Grant) bool {
			return g.CPU < int64(g.Wanted)*s.byName[g.Name].CPU
		})
		if full {
			overloaded++
		}
		for _, g := range plan.Functions {
			s.byName[g.Name].record(second, g, full)
		}
	}
	return s.result(scenario, overloaded), nil
}

func newSimulation(scenario Scenario, settings Settings) *simulation {
	s := &simulation{Settings: settings, byName: map[string]*function{}, drainedAt: make([]float64, scenario.Workers)}
	s.snapshot = scale.Snapshot{Tenants: scenario.Tenants, Rule: s.Rule, Reclaim: s.Reclaim}
	var labels []string
	for w := range scenario.Workers {
		// Plans list workers by label, which the padding makes the order of their numbers.
		labels = append(labels, fmt.Sprintf("worker-%04d", w))
		s.snapshot.Workers = append(s.snapshot.Workers, scale.Worker{
			Label: labels[w], Capacity: scale.Room{CPU: scenario.CPU},
		})
	}
	for i, spec := range scenario.Functions {
		f := &function{
			Function: spec,
			settings: &s.Settings,
			random:   rand.New(rand.NewPCG(s.Seed, uint64(i))),
			byWorker: make([][]*instance, len(labels)),
		}
		s.functions = append(s.functions, f)
		s.byName[f.Name] = f
		s.snapshot.Functions = append(s.snapshot.Functions, scale.Function{
			Name:      f.Name,
			Tenant:    f.Tenant,
			Size:      scale.Room{CPU: f.CPU},
			Deflation: s.Deflation,
			Target:    &s.Target,
			Tiers:     [][]string{labels},
		})
	}
	return s
}

// carryOut does what an invoker would, and returns the CPU that the worker's instances then have.
func (s *simulation) carryOut(w int, plan scale.WorkerPlan, now float64) (used int64) {
	for _, action := range plan.Actions {
		f := s.byName[action.Function]
		instances := f.byWorker[w]
		slices.SortStableFunc(instances, byRank)
		for _, in := range instances[len(instances)-action.End:] {
			s.drainedAt[w] = max(s.drainedAt[w], in.freeAt)
			f.ending = append(f.ending, in)
		}
		f.byWorker[w] = instances[:len(instances)-action.End]
		f.ends += action.End
	}
	for _, action := range plan.Actions {
		f := s.byName[action.Function]
		for len(f.byWorker[w]) < action.Keep {
			ready := max(now, s.drainedAt[w]) + s.ColdStart.Seconds()
			f.byWorker[w] = append(f.byWorker[w], &instance{Instance: scale.Instance{Worker: plan.Label}, freeAt: ready})
			f.starts++
		}
		for i, in := range f.byWorker[w] {
			in.Spare = i >= action.Keep
			if !in.Spare {
				in.CPU = action.CPU[i]
				in.freeAt = max(in.freeAt, now)
			}
			used += in.CPU
		}
	}
	return used
}

func byRank(a, b *instance) int {
	if a.CPU != b.CPU || a.Spare == b.Spare {
		return cmp.Compare(b.CPU, a.CPU)
	}
	if a.Spare {
		return 1
	}
	return -1
}
