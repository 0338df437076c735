package workload

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"tappet/internal/analysis/simulate/chains"
	"tappet/internal/spec"
	"tappet/policy"
)

// Copies returns the project's workers, with n of each of those that have the given labels, or of all if none is given.
// A copy has its original's zone and sets, under a label of its own.
func (w *Workload) Copies(n int, labels []string) ([]spec.Profile, error) {
	var workers []spec.Profile
	for _, worker := range w.project.Workers {
		workers = append(workers, worker)
		for i := 2; i <= n && len(workers) <= chains.MaxMachines && (len(labels) == 0 || slices.Contains(labels,
			worker.Label)); i++ {
			twin := worker
			// No label of a project has a comma, so this one is not taken.
			twin.Label = fmt.Sprintf("%s,%d", worker.Label, i)
			workers = append(workers, twin)
		}
	}
	if len(workers) > chains.MaxMachines {
		return nil, fmt.Errorf("a simulation takes at most %d workers", chains.MaxMachines)
	}
	return workers, nil
}

// Problem draws the moments of the calls, and sets them on the given workers.
func (w *Workload) Problem(workers []spec.Profile, seed uint64) *chains.Problem {
	e := w.expand(workers)
	settings := w.project.Settings
	// The problem's zeros mean no bound, and the project's mean no waiting.
	p := &chains.Problem{Functions: e.functions, Seed: seed, Patience: max(settings.Wait, 1), Queue: settings.Queue}
	if settings.Queue == 0 {
		p.Patience = 1
	}
	for _, worker := range workers {
		p.Machines = append(p.Machines, chains.Machine{
			Name: worker.Label, Capacity: cmp.Or(worker.Memory, math.MaxInt64), Slots: worker.Slots, Weight: worker.Weight,
		})
	}
	random := rand.New(rand.NewPCG(seed, 0))
	for i, c := range w.calls {
		for range c.count {
			release := c.from + time.Duration(random.Float64()*float64(c.span))
			p.Chains = append(p.Chains, chains.Chain{Name: c.function, Release: release, Tasks: e.tasks[i]})
		}
	}
	return p
}

// expansion is the workload with its chains flattened.
type expansion struct {
	*Workload
	topology  policy.Topology
	plans     map[string]*policy.Plan
	functions []chains.Function
	index     map[string]int
	// tasks has those of one call, for each item of calls.
	tasks [][]chains.Task
}

func (w *Workload) expand(workers []spec.Profile) *expansion {
	scaled := *w.project
	scaled.Workers = workers
	e := &expansion{Workload: w, topology: scaled.Topology(), plans: map[string]*policy.Plan{}, index: map[string]int{}}
	for _, name := range slices.Sorted(maps.Keys(w.project.Functions)) {
		f := w.project.Functions[name]
		// A function that is never called still takes the room of its minimum.
		if t, timed := w.times[name]; timed || f.Min > 0 {
			e.index[name] = len(e.functions)
			e.functions = append(e.functions, chains.Function{
				Name: name, Duration: max(t.duration, 1), Setup: t.setup, Size: f.Memory,
				Concurrency: cmp.Or(f.CallsAtOnce(), math.MaxInt32), Min: f.Min, Max: f.Max, IdleTimeout: f.IdleTimeout,
			})
		}
	}
	for _, c := range w.calls {
		var tasks []chains.Task
		e.add(&tasks, c.function, cmp.Or(c.tag, policy.DefaultTag), nil)
		e.tasks = append(e.tasks, tasks)
	}
	return e
}

// add appends the tasks of one call of a function, and returns those that end it.
func (e *expansion) add(tasks *[]chains.Task, name, tag string, after []int) (last []int) {
	f := e.project.Functions[name]
	tag = cmp.Or(f.Tag, tag)
	if len(f.Chain) == 0 {
		*tasks = append(*tasks, chains.Task{Function: e.index[name], After: after, Plan: e.plan(tag)})
		return []int{len(*tasks) - 1}
	}
	for _, step := range f.Chain {
		last = nil
		for _, member := range step {
			last = append(last, e.add(tasks, member, tag, after)...)
		}
		after = last
	}
	return last
}

func (e *expansion) plan(tag string) *policy.Plan {
	if e.plans[tag] == nil {
		plan := e.project.Script.Plan(tag, &e.topology, e.zone)
		e.plans[tag] = &plan
	}
	return e.plans[tag]
}
