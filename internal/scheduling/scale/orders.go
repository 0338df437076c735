package scale

import (
	"cmp"
	"slices"
)

// deflationSteps is into how many steps an instance's full CPU is cut. It loses at most one in a round.
const deflationSteps = 10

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

// occupy tells the workers where f has instances, and where it is short of room.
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

// plan takes one step from what runs towards what was granted, within the worker's capacity.
func (w *worker) plan() WorkerPlan {
	plan, seats := WorkerPlan{Label: w.Label, Contended: w.contended}, w.occupied
	slices.SortFunc(seats, func(a, b *seat) int { return cmp.Compare(a.f.Grant.Name, b.f.Grant.Name) })
	plan.Orders = make([]Order, len(seats))
	free := w.Capacity
	for i, s := range seats {
		plan.Orders[i] = s.stepDown(&free)
	}
	for i, s := range seats {
		s.stepUp(&plan.Orders[i], &free)
		plan.Contended = plan.Contended || plan.Orders[i].Keep < s.keep
	}
	for i, s := range seats {
		s.markSpare(&plan.Orders[i], &free)
	}
	return plan
}

// stepDown keeps running instances, each at most one step nearer to a lower grant.
func (s *seat) stepDown(free *Room) Order {
	order := Order{Function: s.f.Grant.Name, Keep: min(s.keep, len(s.running)), CPU: make([]int64, 0, s.keep)}
	step := max(s.f.Size.CPU/deflationSteps, 1)
	for n, instance := range s.running[:order.Keep] {
		cpu := max(min(instance.CPU, s.cpuOf(n)), instance.CPU-step)
		order.CPU = append(order.CPU, cpu)
		*free = free.plus(Room{cpu, s.f.Size.Memory}, -1)
	}
	return order
}

// stepUp inflates and starts instances as far as there is room yet. On a worker that runs more than it holds, it
// deflates at once instead.
func (s *seat) stepUp(order *Order, free *Room) {
	for n := range slices.Backward(order.CPU) {
		if cpu := order.CPU[n]; free.CPU < 0 && cpu > s.cpuOf(n) {
			order.CPU[n] = s.cpuOf(n)
			free.CPU += cpu - order.CPU[n]
		}
	}
	for n, cpu := range order.CPU {
		more := max(min(s.cpuOf(n)-cpu, free.CPU), 0)
		order.CPU[n] += more
		free.CPU -= more
	}
	for ; order.Keep < s.keep; order.Keep++ {
		size := Room{s.cpuOf(order.Keep), s.f.Size.Memory}
		if !free.holds(size) {
			break
		}
		order.CPU = append(order.CPU, size.CPU)
		*free = free.plus(size, -1)
	}
}

// markSpare leaves the instances that are not kept alone while their room is not needed.
func (s *seat) markSpare(order *Order, free *Room) {
	for _, instance := range s.running[min(order.Keep, len(s.running)):] {
		if size := (Room{instance.CPU, s.f.Size.Memory}); order.End == 0 && free.holds(size) {
			order.Spare++
			*free = free.plus(size, -1)
		} else {
			order.End++
		}
	}
	order.Cap = order.Keep + order.Spare
}
