package scale

import (
	"cmp"
	"slices"
)

// deflationRounds makes deflation gradual: in one round, an instance loses at most 1/deflationRounds of its full CPU.
const deflationRounds = 10

func (r *round) plan() Plan {
	plan := Plan{Functions: make([]Grant, len(r.functions)), Workers: make([]WorkerPlan, len(r.workers))}
	for i, f := range r.functions {
		plan.Functions[i] = f.Grant
		f.occupy()
	}
	slices.SortFunc(plan.Functions, func(a, b Grant) int { return cmp.Compare(a.Name, b.Name) })
	for i, w := range r.workers {
		plan.Workers[i] = w.plan()
	}
	return plan
}

// occupy lists f on each worker where it has instances, and marks the workers where it is short of room as contended.
func (f *function) occupy() {
	for i := range f.seats {
		s := &f.seats[i]
		if s.keep > 0 || len(s.running) > 0 {
			s.w.occupied = append(s.w.occupied, s)
		}
		if f.Granted < f.Wanted && s.keep < f.perWorker() || s.cpu < int64(s.keep)*f.Size.CPU {
			s.w.contended = true
		}
	}
}

// plan returns this round's actions, which move what runs towards what was granted, within the worker's capacity.
func (w *worker) plan() WorkerPlan {
	plan := WorkerPlan{Label: w.Label, Contended: w.contended}
	seats := w.occupied
	slices.SortFunc(seats, func(a, b *seat) int { return cmp.Compare(a.f.Grant.Name, b.f.Grant.Name) })
	plan.Actions = make([]Action, len(seats))
	free := w.Capacity
	for i, s := range seats {
		plan.Actions[i] = s.shrink(&free)
	}
	for i, s := range seats {
		s.grow(&plan.Actions[i], &free)
		plan.Contended = plan.Contended || plan.Actions[i].Keep < s.keep
	}
	for i, s := range seats {
		s.markSpare(&plan.Actions[i], &free)
	}
	return plan
}

// shrink keeps the granted instances that run, and lowers their CPU towards the grant by what one round allows.
func (s *seat) shrink(free *Room) Action {
	action := Action{Function: s.f.Grant.Name, Keep: min(s.keep, len(s.running)), CPU: make([]int64, 0, s.keep)}
	mostLost := max(s.f.Size.CPU/deflationRounds, 1)
	for n, instance := range s.running[:action.Keep] {
		cpu := max(min(instance.CPU, s.cpuOf(n)), instance.CPU-mostLost)
		action.CPU = append(action.CPU, cpu)
		*free = free.plus(Room{cpu, s.f.Size.Memory}, -1)
	}
	return action
}

// grow gives instances their CPU back and starts new ones, as far as the free room allows. On a worker that is
// overcommitted, it deflates to the grant at once instead.
func (s *seat) grow(action *Action, free *Room) {
	for n := range slices.Backward(action.CPU) {
		if cpu := action.CPU[n]; free.CPU < 0 && cpu > s.cpuOf(n) {
			action.CPU[n] = s.cpuOf(n)
			free.CPU += cpu - action.CPU[n]
		}
	}
	for n, cpu := range action.CPU {
		more := max(min(s.cpuOf(n)-cpu, free.CPU), 0)
		action.CPU[n] += more
		free.CPU -= more
	}
	for ; action.Keep < s.keep; action.Keep++ {
		size := Room{s.cpuOf(action.Keep), s.f.Size.Memory}
		if !free.holds(size) {
			break
		}
		action.CPU = append(action.CPU, size.CPU)
		*free = free.plus(size, -1)
	}
}

// markSpare leaves the instances that are not kept alone while their room is not needed.
func (s *seat) markSpare(action *Action, free *Room) {
	for _, instance := range s.running[min(action.Keep, len(s.running)):] {
		if size := (Room{instance.CPU, s.f.Size.Memory}); action.End == 0 && free.holds(size) {
			action.Spare++
			*free = free.plus(size, -1)
		} else {
			action.End++
		}
	}
	action.Cap = action.Keep + action.Spare
}
