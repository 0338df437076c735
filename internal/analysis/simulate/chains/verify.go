package chains

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"
)

// The paper's three constraints. Verify's errors wrap them.
var (
	ErrScheduling = errors.New("a task needs a prepared instance with room for it")
	ErrDependency = errors.New("a task may not start before its chain's release or its predecessors' end")
	ErrCapacity   = errors.New("a machine's instances may not exceed its capacity")
)

// Verify checks a schedule against the paper's three constraints, the tasks' plans and the latencies that it reports.
// It shares no state with the simulator.
func Verify(p *Problem, r *Result) error {
	busy := make([]usage, len(r.Instances))
	for c, chain := range p.Chains {
		end := chain.Release
		for k, task := range chain.Tasks {
			run := r.Runs[c][k]
			f := &p.Functions[task.Function]
			if run.Instance < 0 && r.Latencies[c] == Refused {
				continue
			}
			if err := verifyRun(p, r, c, k); err != nil {
				return fmt.Errorf("task %d of chain %d: %w", k, c, err)
			}
			busy[run.Instance].add(run.Start, run.Start+f.Duration, 1)
			end = max(end, run.Start+f.Duration)
		}
		if latency := r.Latencies[c]; latency != Refused && latency != end-chain.Release {
			return fmt.Errorf("chain %d took %v, but its latency is given as %v", c, end-chain.Release, latency)
		}
	}
	taken := make([]usage, len(p.Machines))
	for id, i := range r.Instances {
		f := &p.Functions[i.Function]
		if at, over := busy[id].exceeds(int64(max(f.Concurrency, 1))); over {
			return fmt.Errorf("instance %d at %v: %w", id, at, ErrScheduling)
		}
		taken[i.Machine].add(i.Created, i.Removed, f.Size)
	}
	for id, m := range p.Machines {
		if at, over := taken[id].exceeds(m.Capacity); over {
			return fmt.Errorf("machine %d at %v: %w", id, at, ErrCapacity)
		}
	}
	return nil
}

func verifyRun(p *Problem, r *Result, c, k int) error {
	chain := &p.Chains[c]
	run := r.Runs[c][k]
	if run.Instance < 0 || run.Instance >= len(r.Instances) {
		return ErrScheduling
	}
	task := chain.Tasks[k]
	i := r.Instances[run.Instance]
	if run.Start < chain.Release {
		return ErrDependency
	}
	for _, before := range task.After {
		earlier := r.Runs[c][before]
		if earlier.Instance < 0 || run.Start < earlier.Start+p.Functions[chain.Tasks[before].Function].Duration {
			return ErrDependency
		}
	}
	f := &p.Functions[task.Function]
	if i.Function != task.Function || run.Start < i.Created+f.Setup || run.Start+f.Duration > i.Removed {
		return ErrScheduling
	}
	if name := p.Machines[i.Machine].Name; !permits(task.Plan, name) {
		return fmt.Errorf("its plan does not permit %q", name)
	}
	return nil
}

// usage is how much of something is taken over time.
type usage []change

type change struct {
	at time.Duration
	by int64
}

func (u *usage) add(from, to time.Duration, amount int64) {
	*u = append(*u, change{from, amount}, change{to, -amount})
}

func (u usage) exceeds(limit int64) (at time.Duration, over bool) {
	// What is given back at a moment may be taken again at that moment.
	slices.SortFunc(u, func(a, b change) int { return cmp.Or(cmp.Compare(a.at, b.at), cmp.Compare(a.by, b.by)) })
	for _, c := range u {
		limit -= c.by
		if limit < 0 {
			return c.at, true
		}
	}
	return 0, false
}
