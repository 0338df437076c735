package scale

import (
	"cmp"
	"container/heap"
	"slices"

	"tappet/internal/util/sorting"
)

// place grants full instances in several passes, from the strongest claim to the weakest. Each pass grants running
// instances before new ones, so that successive plans do not churn.
func (r *round) place() {
	for _, f := range r.functions {
		f.goal = max(min(f.Share.count(f.Size), f.Wanted), f.Guaranteed)
		f.findHomes()
	}
	r.keepRunning()
	r.startShares()
	r.enforceGuarantees()

	for _, functions := range r.tenants {
		roundUp(functions)
	}
	r.fill()
	for _, f := range r.functions {
		f.goal = min(f.Wanted, 1)
	}
	r.fill()
	for _, f := range r.functions {
		f.goal = f.Wanted
	}
	r.fill()
	for r.promote() {
		r.fill()
	}
}

// findHomes ranks the running instances, and keeps those that are wanted.
func (f *function) findHomes() {
	type home struct {
		*seat
		Instance
		// backed says that the seat's CPU covers this instance at full size, so it is not one that deflation added.
		backed bool
	}
	homes := make([]home, 0, len(f.Running))
	for i := range f.seats {
		s := &f.seats[i]
		cpu := int64(0)
		for _, instance := range s.running {
			if !instance.Spare {
				cpu += instance.CPU
			}
		}
		for _, instance := range s.running[:min(len(s.running), f.perWorker())] {
			if !instance.Spare {
				cpu -= f.Size.CPU
			}
			homes = append(homes, home{s, instance, cpu >= 0})
		}
	}
	slices.SortFunc(homes, func(a, b home) int {
		bySize := 0
		if f.goal == f.Wanted {
			bySize = cmp.Compare(b.CPU, a.CPU)
		}
		return cmp.Or(
			sorting.TrueFirst(!a.Spare, !b.Spare),
			bySize,
			sorting.TrueFirst(a.backed, b.backed),
			cmp.Compare(a.tier, b.tier),
			cmp.Compare(len(b.running), len(a.running)),
			cmp.Compare(a.w.index, b.w.index),
		)
	})
	for _, h := range homes[:min(len(homes), f.Wanted)] {
		if !h.Spare && h.backed {
			f.homes = append(f.homes, h.seat)
			h.w.pending = h.w.pending.plus(f.Size, 1)
		}
	}
}

// keepRunning grants running instances up to each function's goal.
func (r *round) keepRunning() {
	for _, f := range r.functions {
		for ; f.Granted < f.goal && len(f.homes) > 0; f.homes = f.homes[1:] {
			s := f.homes[0]
			s.w.pending = s.w.pending.plus(f.Size, -1)
			if s.fits() {
				s.grant(1)
			}
		}
	}
}

// startShares takes one function at a time, so that its instances stay together, and the largest first,
// as they are hardest to fit.
func (r *round) startShares() {
	bySize := slices.Clone(r.functions)
	slices.SortStableFunc(bySize, func(a, b *function) int {
		return cmp.Or(cmp.Compare(b.Size.CPU, a.Size.CPU),
			cmp.Compare(b.Size.Memory, a.Size.Memory), cmp.Compare(len(a.seats), len(b.seats)))
	})
	for _, f := range bySize {
		for f.Granted < f.goal {
			if !f.start() && !r.makeRoom(f) {
				break
			}
		}
	}
}

// roundUp spends the fractions of instances in a tenant's shares on whole ones,
// or a tenant of many small functions would lose them.
func roundUp(functions []*function) {
	var left Room
	for _, f := range functions {
		left = left.plus(f.Share, 1).plus(f.Size, -f.Granted)
	}
	functions = slices.Clone(functions)
	slices.SortStableFunc(functions, func(a, b *function) int {
		return cmp.Or(sorting.TrueFirst(a.Granted == 0, b.Granted == 0),
			sorting.TrueFirst(len(a.homes) > 0, len(b.homes) > 0))
	})
	for _, f := range functions {
		if f.Granted == f.goal && f.goal < f.Wanted && left.holds(f.Size) {
			f.goal++
			left = left.plus(f.Size, -1)
		}
	}
}

// fill brings every function as near to its goal as the free room allows.
func (r *round) fill() {
	r.keepRunning()
	r.inTurn(func(f *function) bool { return f.Granted < f.goal }, (*function).start)
}

// inTurn repeatedly gives one more instance to the function that wants one and has the least of its share, until give
// has failed for each.
func (r *round) inTurn(wants, give func(*function) bool) {
	line := turns(slices.DeleteFunc(slices.Clone(r.functions), func(f *function) bool { return !wants(f) }))
	heap.Init(&line)
	for len(line) > 0 {
		if give(line[0]) && wants(line[0]) {
			heap.Fix(&line, 0)
		} else {
			heap.Pop(&line)
		}
	}
}

type turns []*function

func (t turns) Len() int      { return len(t) }
func (t turns) Swap(i, j int) { t[i], t[j] = t[j], t[i] }
func (t turns) Less(i, j int) bool {
	return cmp.Or(cmp.Compare(t[i].served(), t[j].served()), cmp.Compare(t[i].index, t[j].index)) < 0
}
func (t *turns) Push(f any) { *t = append(*t, f.(*function)) }
func (t *turns) Pop() any {
	last := (*t)[len(*t)-1]
	*t = (*t)[:len(*t)-1]
	return last
}

// served is what f has, as a part of its share.
func (f *function) served() float64 {
	return max(float64(f.CPU)/float64(max(f.Share.CPU, 1)),
		float64(f.Granted)*float64(f.Size.Memory)/float64(max(f.Share.Memory, 1)))
}

// start grants one more instance on the best worker with room, if there is one.
func (f *function) start() bool {
	if s := f.lastPlaced; s == nil || !s.fits() || !s.displacesNobody() || s.keep == len(s.running) {
		f.lastPlaced = f.bestSeat(nil)
	}
	if f.lastPlaced != nil {
		f.lastPlaced.grant(1)
	}
	return f.lastPlaced != nil
}

func (f *function) bestSeat(except *worker) (best *seat) {
	for i := range f.seats {
		if s := &f.seats[i]; s.w != except && s.fits() && (best == nil || s.better(best)) {
			best = s
		}
	}
	return best
}

// displacesNobody reports whether one more instance fits without evicting a running one that is wanted.
func (s *seat) displacesNobody() bool { return s.w.free.plus(s.w.pending, -1).holds(s.f.Size) }

// better ranks seats for a new instance. It prefers, in turn: one that displaces nobody, the earlier tier, an instance
// that already runs, more instances of the same function, and more free room.
func (s *seat) better(other *seat) bool {
	if a, b := s.displacesNobody(), other.displacesNobody(); a != b {
		return a
	}
	if s.tier != other.tier {
		return s.tier < other.tier
	}
	return cmp.Or(
		sorting.TrueFirst(s.keep < len(s.running), other.keep < len(other.running)),
		cmp.Compare(other.keep, s.keep),
		cmp.Compare(other.w.free.CPU, s.w.free.CPU),
		cmp.Compare(other.w.free.Memory, s.w.free.Memory),
		cmp.Compare(s.w.index, other.w.index),
	) < 0
}
