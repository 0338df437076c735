package scale

import (
	"cmp"
	"math"
	"slices"
	"time"
)

// deflate lets functions that are short keep more instances on the CPU that they were granted, and fills leftover CPU
// with deflated ones. Those under their share go first, and in each group those that already run deflated, so that
// leftovers do not change hands.
func (r *round) deflate() {
	for _, pastShare := range []bool{false, true} {
		wants := func(f *function) bool {
			return f.leastCPU() < f.Size.CPU && (pastShare || f.CPU < f.Share.CPU) && r.short(f)
		}
		r.inTurn(wants, func(f *function) bool { return f.squeeze((*seat).keepsDeflated, true) })
		r.inTurn(wants, func(f *function) bool {
			return f.squeeze(func(s *seat) bool { return s.w.free.CPU > 0 || s.keep < len(s.running) }, false)
		})
	}
	for _, f := range r.functions {
		for i := range f.seats {
			if s := &f.seats[i]; s.keep > 0 {
				s.inflate(math.MaxInt64)
			}
		}
	}
}

// short says that f has less CPU than it wants, and that its slower instances do not meet its target either.
func (r *round) short(f *function) bool {
	if f.Granted < f.Wanted {
		return true
	}
	if f.CPU >= int64(f.Wanted)*f.Size.CPU || !f.sized() || f.Load.Rate == 0 ||
		f.Granted*max(f.Load.Concurrency, 1) > MaxBusy {
		return false
	}
	services := make([]time.Duration, 0, f.Granted)
	for i := range f.seats {
		s := &f.seats[i]
		for n := range s.keep {
			services = append(services, f.Load.Service.At(float64(s.cpuOf(n))/float64(f.Size.CPU)))
		}
	}
	wait, _ := f.Target.Allowance(f.Load.Service)
	slices.Sort(services)
	q := newQueue(f.Load.Rate).with(services, f.Load.Concurrency)
	return q.within(wait.Seconds(), r.rule) < f.Target.Percentile/100
}

func (f *function) leastCPU() int64 {
	return f.Size.CPU - whole(float64(f.Size.CPU)*f.Deflation)
}

func (s *seat) keepsDeflated() bool {
	return s.keep < len(s.running) && !s.running[s.keep].Spare
}

// squeeze adds an instance where the function's CPU and the leftover can carry one more.
// With asBefore, it takes no more of the leftover than it has now or must have,
// and leaves the rest to neighbours that are in the same case.
func (f *function) squeeze(allowed func(*seat) bool, asBefore bool) bool {
	var best *seat
	least := f.leastCPU()
	unmet := int64(f.Wanted)*f.Size.CPU - f.CPU
	for i := range f.seats {
		s := &f.seats[i]
		if int64(s.keep+1)*least > s.cpu+min(s.w.free.CPU, unmet) || s.keep >= f.perWorker() ||
			f.Size.Memory > s.w.free.Memory || !allowed(s) {
			continue
		}
		if best == nil || cmp.Or(cmp.Compare(s.tier, best.tier), cmp.Compare(best.w.free.CPU, s.w.free.CPU),
			cmp.Compare(best.keep, s.keep), cmp.Compare(s.w.index, best.w.index)) < 0 {
			best = s
		}
	}
	if best == nil {
		return false
	}
	best.keep++
	f.Granted++
	best.w.free.Memory -= f.Size.Memory
	limit := int64(math.MaxInt64)
	if asBefore {
		limit = 0
		for _, instance := range best.running[:best.keep] {
			limit += max(instance.CPU, least)
		}
	}
	best.inflate(limit)
	return true
}

// inflate gives the seat's instances free CPU, up to limit for them all.
func (s *seat) inflate(limit int64) {
	f := s.f
	more := max(min(s.w.free.CPU, min(limit, int64(s.keep)*f.Size.CPU)-s.cpu, int64(f.Wanted)*f.Size.CPU-f.CPU), 0)
	s.cpu += more
	f.CPU += more
	s.w.free.CPU -= more
}

// cpuOf returns the CPU of the seat's nth instance. The CPU is spread evenly, and the first ones get the remainder.
func (s *seat) cpuOf(instance int) int64 {
	n := int64(s.keep)
	return (s.cpu + n - 1 - int64(instance)) / n
}
