// Package chains simulates chains of functions on machines, taking every decision through package schedule.
//
// Simulate runs one Problem under one Variant, and Verify checks the result. Problems are written out by the
// caller, drawn by Parameters.Generate, or made from a project by package workload. Compare runs many in parallel.
package chains

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"tappet/policy"
)

// The limits of one problem. They keep a run short, and its sums of times from overflowing.
const (
	MaxTasks      = 50_000
	MaxChainTasks = 1000
	MaxMachines   = 1000
	MaxFunctions  = 1000
	MaxTime       = 24 * time.Hour
)

// Problem is what the paper calls an instance: the machines, and the calls that they are to run.
type Problem struct {
	Functions []Function
	Machines  []Machine
	Chains    []Chain
	// Patience is how long a task may be queued before its chain is refused. Zero means for ever.
	Patience time.Duration
	// Queue is how many tasks may wait for each machine. Zero means any number.
	Queue int
	// Seed decides whatever the scheduler leaves to chance.
	Seed uint64
}

// Function is what the paper calls a family.
type Function struct {
	Name            string
	Duration, Setup time.Duration
	Size            int64
	// Concurrency is how many tasks one instance runs at once. Zero means one.
	Concurrency int
	// Min instances are ready on each machine from the start, as room allows, and stay. A Max of zero is no bound.
	Min, Max int
	// IdleTimeout is how long an idle instance is kept. Zero means until its room is needed.
	IdleTimeout time.Duration
	// Order, if set, lists every machine's index, and replaces the function's hash order.
	Order []int
}

// Machine is a worker.
type Machine struct {
	Name     string
	Capacity int64
	// Slots is how many tasks it takes at once. Zero means any number.
	Slots int
	// Weight is its share of first places in hash orders. Zero means 1.
	Weight int
}

// Chain is one call.
type Chain struct {
	Name    string
	Release time.Duration
	Tasks   []Task
}

// Task is one call of one function within a chain.
type Task struct {
	// Function indexes Problem.Functions.
	Function int
	// After indexes the earlier tasks of the chain that must end first.
	After []int
	// Plan says where it may run, by the machines' names. Nil means anywhere.
	Plan *policy.Plan
}

// Sequence returns a chain that calls the functions one after another.
func Sequence(release time.Duration, functions ...int) Chain {
	chain := Chain{Release: release, Tasks: make([]Task, len(functions))}
	for i, function := range functions {
		chain.Tasks[i].Function = function
		if i > 0 {
			chain.Tasks[i].After = []int{i - 1}
		}
	}
	return chain
}

func (p *Problem) check() error {
	switch {
	case len(p.Machines) == 0 || len(p.Machines) > MaxMachines:
		return fmt.Errorf("a simulation takes from 1 to %d workers, found %d", MaxMachines, len(p.Machines))
	case len(p.Functions) > MaxFunctions:
		return fmt.Errorf("a simulation takes at most %d functions, found %d", MaxFunctions, len(p.Functions))
	case p.Patience < 0 || p.Patience > MaxTime || p.Queue < 0:
		return errors.New("the patience must be from 0 to 24h, and the queue not negative")
	}
	for _, m := range p.Machines {
		if m.Capacity < 0 || m.Slots < 0 || m.Weight < 0 {
			return fmt.Errorf("worker %q has a negative capacity, weight or number of slots", m.Name)
		}
	}
	for _, f := range p.Functions {
		if err := f.check(len(p.Machines)); err != nil {
			return fmt.Errorf("function %q: %w", f.Name, err)
		}
	}
	tasks := 0
	for i, chain := range p.Chains {
		tasks += len(chain.Tasks)
		if tasks > MaxTasks {
			return fmt.Errorf("a simulation takes at most %d tasks", MaxTasks)
		}
		if err := chain.check(len(p.Functions)); err != nil {
			return fmt.Errorf("chain %d: %w", i, err)
		}
	}
	return nil
}

func (f *Function) check(machines int) error {
	switch {
	case f.Duration <= 0 || f.Duration > MaxTime:
		return errors.New("its duration must be above 0 and at most 24h")
	case min(f.Setup, f.IdleTimeout) < 0 || max(f.Setup, f.IdleTimeout) > MaxTime:
		return errors.New("its setup time and idle timeout must be from 0 to 24h")
	case f.Size < 0 || min(f.Concurrency, f.Min, f.Max) < 0:
		return errors.New("its size, concurrency, min and max may not be negative")
	case f.Order != nil && !slices.Equal(slices.Sorted(slices.Values(f.Order)), listed(machines)):
		return errors.New("its order must list every machine once")
	}
	return nil
}

func (c *Chain) check(functions int) error {
	if len(c.Tasks) == 0 || len(c.Tasks) > MaxChainTasks || c.Release < 0 || c.Release > MaxTime {
		return fmt.Errorf("it must have from 1 to %d tasks, and a release time from 0 to 24h", MaxChainTasks)
	}
	for i, task := range c.Tasks {
		if task.Function < 0 || task.Function >= functions {
			return fmt.Errorf("task %d: there is no function %d", i, task.Function)
		}
		if slices.ContainsFunc(task.After, func(before int) bool { return before < 0 || before >= i }) {
			return fmt.Errorf("task %d may follow only earlier tasks, found %v", i, task.After)
		}
	}
	return nil
}
