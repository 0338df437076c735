package pool

import (
	"cmp"
	"slices"
	"time"

	"tappet/internal/spec"
	"tappet/internal/util/sorting"
)

// allocationTTL is how long an allocation holds unless it is renewed. After that the pool scales by itself.
const allocationTTL = 10 * time.Second

// Allot applies an allocation.
func (p *Pool) Allot(allocation *spec.Allocation) {
	p.mu.Lock()
	p.allocation = *allocation
	p.allotted = time.Now()
	p.mu.Unlock()
	p.sweep(time.Now())
	p.options.RoomChanged()
}

func (f *function) allotment() spec.Allotment {
	if !f.wanted() {
		return spec.Allotment{}
	}
	if f.isCanary() {
		// The allocator sizes the main revision. A canary scales by itself, and on a full worker has one instance.
		return spec.Allotment{Cap: 1}
	}
	return f.pool.allocation.Functions[f.id.Name]
}

// sized reports whether the allocator, and not each call, decides how many instances there are.
func (f *function) sized() bool { return f.definition.SLO != nil && f.allotment().Sized }

// keepsGrant reports whether granted instances start ahead of calls. On a full worker they must:
// calls may wait rather than start one, and the room would stay unused while another function needs it.
func (f *function) keepsGrant() bool { return f.sized() || f.pool.allocation.Contended }

// capped reports whether one more instance would take room that is another function's share.
func (f *function) capped() bool {
	return f.pool.allocation.Contended && roomOf(f.definition) != Room{} && f.definition.URL == "" &&
		f.size() >= f.allotment().Cap
}

// maxWait is how long a call waits for a busy instance before it starts a new one.
// For a sized function it is far above the SLO, so that only a burst which the allocator has not seen starts one.
func (f *function) maxWait() time.Duration {
	slo := f.definition.SLO
	if f.sized() {
		return max(f.times.Setup.Value(), 500*time.Millisecond, 4*slo.Wait, slo.Deadline)
	}
	return f.times.Setup.Value()
}

// cpuFor is what the instance at this rank should have. A spare one is as small as the smallest that is kept.
func (f *function) cpuFor(rank int) float64 {
	keep := f.allotment().Keep
	if len(keep) == 0 || f.definition.Image == "" || f.definition.CPU == 0 {
		return f.definition.CPU
	}
	return min(keep[min(rank, len(keep)-1)], f.definition.CPU)
}

func (f *function) roomWith(cpu float64) Room { return Room{f.definition.Memory, cpu} }

// applyAllotment marks, stops and resizes instances as the allotment says. It is idempotent.
func (f *function) applyAllotment() {
	allotment := f.allotment()
	ranked := slices.Clone(f.instances)
	slices.SortStableFunc(ranked, func(a, b *instance) int {
		return cmp.Or(cmp.Compare(b.cpu, a.cpu), sorting.TrueFirst(!a.spare, !b.spare))
	})
	for rank, i := range ranked {
		i.spare = f.sized() && rank >= len(allotment.Keep)
		if allotment.Trim && rank >= len(allotment.Keep)+allotment.Spare {
			f.retire(i)
		} else {
			f.resize(i, f.cpuFor(rank))
		}
	}
}

// resize gives an instance more CPU only if that much is free.
func (f *function) resize(i *instance, cpu float64) {
	p := f.pool
	growth := Room{CPU: cpu - i.cpu}
	if _, can := i.Instance.(Resizable); !can || cpu == i.cpu || p.total.plus(p.used, -1).lacks(growth) != "" {
		return
	}
	p.used = p.used.plus(growth, 1)
	i.cpu = cpu
	p.tasks.Go(i.applyCPU)
}

// applyCPU gives the instance its latest CPU, however many changes are under way.
func (i *instance) applyCPU() {
	p := i.function.pool
	i.resizing.Lock()
	defer i.resizing.Unlock()
	p.mu.Lock()
	cpu := i.cpu
	dropped := i.dropped
	p.mu.Unlock()
	if resizable, can := i.Instance.(Resizable); can && !dropped {
		if err := resizable.SetCPU(cpu); err != nil {
			p.options.Log.Error("cannot change an instance's CPU", "function", i.function.id.Name, "error", err)
		}
	}
}

// Level is the part of its full CPU that the lease's instance has. It is for a lease that is connected.
func (l *Lease) Level() float64 {
	p := l.function.pool
	p.mu.Lock()
	defer p.mu.Unlock()
	if l.instance == nil || l.Definition.CPU == 0 {
		return 1
	}
	return l.instance.cpu / l.Definition.CPU
}

// Instances lists, by function, those that are live or on their way.
func (p *Pool) Instances() map[string][]spec.Instance {
	p.mu.Lock()
	defer p.mu.Unlock()
	all := map[string][]spec.Instance{}
	for f := range p.active {
		for _, i := range f.instances {
			if f.wanted() {
				all[f.id.Name] = append(all[f.id.Name], spec.Instance{CPU: i.cpu, Spare: i.spare})
			}
		}
		for rank := len(f.instances); rank < f.size() && f.wanted(); rank++ {
			all[f.id.Name] = append(all[f.id.Name], spec.Instance{CPU: f.cpuFor(rank)})
		}
	}
	return all
}
