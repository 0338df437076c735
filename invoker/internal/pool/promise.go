package pool

import (
	"slices"
	"time"

	"tappet/internal/protocol/wire"
)

// Promise is Reserve for a call that may never come. It holds a place on an instance that is there already,
// but starts and stops none: many workers may promise room to one call.
type Promise struct {
	pool  *Pool
	name  string
	lease Lease
	// need is the room for a new instance that it counts on, which victims would give up.
	need    Room
	victims []*instance
}

// Promise fills in promise, or says why the function has no room. A promise must be ended.
func (p *Pool) Promise(name string, ask Ask, promise *Promise) wire.Reason {
	p.mu.Lock()
	defer p.mu.Unlock()
	*promise = Promise{pool: p, name: name}
	f := p.current[name]
	now := time.Now()
	if f == nil || f.ejected() || f.hasPlace() {
		return p.reserve(name, ask, &promise.lease)
	}
	if reason := f.weigh(ask, now); reason != "" {
		return reason
	}
	if reason := f.mayGrow(now); reason != "" {
		return reason
	}
	need := f.roomWith(f.cpuFor(f.size()))
	victims, reason := p.victimsFor(need)
	if reason != "" {
		return reason
	}
	if need == (Room{}) && f.definition.Max == 0 {
		return ""
	}
	if p.scarce != nil {
		return wire.NoInstance
	}
	p.scarce = promise
	promise.need = need
	promise.victims = victims
	return ""
}

// standsInTheWayOf reports whether a call to f would take room that has been promised. The promise may be nil.
func (r *Promise) standsInTheWayOf(f *function) bool {
	if r == nil || r.need == (Room{}) || roomOf(f.definition) == (Room{}) {
		return false
	}
	return !f.hasPlace() || slices.ContainsFunc(r.victims, func(i *instance) bool { return i.function == f })
}

// Keep turns the promise into a lease, or says why that is no longer possible.
func (r *Promise) Keep(lease *Lease) wire.Reason {
	if r.lease.function != nil {
		*lease = r.lease
		r.lease = Lease{}
		return ""
	}
	r.End()
	return r.pool.Reserve(r.name, Ask{MayQueue: true}, lease)
}

// End gives up whatever the promise still holds.
func (r *Promise) End() {
	if r.lease.function != nil {
		r.lease.Release(Unknown)
		r.lease = Lease{}
	}
	r.pool.mu.Lock()
	defer r.pool.mu.Unlock()
	if r.pool.scarce == r {
		r.pool.scarce = nil
	}
}
