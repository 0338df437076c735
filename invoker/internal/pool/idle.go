package pool

import (
	"slices"
	"time"
)

// spare returns the idle instances that neither a lease nor the function's minimum needs, newest first.
func (f *function) spare() []*instance { return f.idleBeyond(f.minimum()) }

// evictable is spare, but a canary's minimum gives way too. It must not keep the main revision from starting.
func (f *function) evictable() []*instance {
	if f.isCanary() {
		return f.idleBeyond(0)
	}
	return f.spare()
}

func (f *function) idleBeyond(minimum int) []*instance {
	var spare []*instance
	limit := len(f.instances) - max(f.needed(), minimum)
	for _, i := range slices.Backward(f.instances) {
		if i.busy == 0 && (i.spare || !f.sized()) && len(spare) < limit {
			spare = append(spare, i)
		}
	}
	return spare
}

func (f *function) expireIdle(now time.Time) {
	for _, i := range f.spare() {
		if !f.wanted() || now.Sub(i.idleSince) >= f.definition.IdleTimeout {
			f.drop(i)
		}
	}
	f.settle()
}

// keepMinimum uses only room that is free, unless the allocator has granted more.
func (f *function) keepMinimum(now time.Time) {
	p := f.pool
	for f.size() < f.minimum() && (f.keepsGrant() || p.total.plus(p.used, -1).lacks(roomOf(f.definition)) == "") && f.plan(now) == "" {
		f.settle()
	}
}
