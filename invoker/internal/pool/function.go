package pool

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"sync"
	"time"

	"tappet/internal/protocol/wire"
	"tappet/internal/scheduling/schedule"
	"tappet/internal/spec"
	"tappet/internal/util/backoff"
	"tappet/internal/util/sorting"
)

// function is one version of a function. The pool's mutex guards it.
type function struct {
	pool       *Pool
	key        string
	id         spec.FunctionID
	definition *spec.Function
	removedAt  time.Time

	// instances are ready for calls, oldest first.
	instances []*instance
	starting  int
	// planned has the CPU of each instance that has its room but has not begun to start.
	planned []float64
	// reserved counts the leases, and waiting holds those that have asked for an instance and got none yet.
	reserved int
	waiting  []*Lease

	times     schedule.Times
	lastStart time.Time

	// Until retryAt, no instance is started.
	startErr error
	backoff  backoff.Backoff
	retryAt  time.Time
	// failingSince is when startErr was last nil.
	failingSince time.Time

	// unreachable is set until a connection gets through.
	unreachable *unreachable

	failuresInARow int
	ejectedUntil   time.Time
}

type instance struct {
	Instance
	function *function
	busy     int
	// busySince is when it was last given a call.
	idleSince, busySince time.Time
	// A retiring instance gets no new call. A dropped one has given up its room, and is being stopped.
	retiring, dropped bool
	// cpu is what it counts for. A spare one is beyond what the allocator keeps.
	cpu      float64
	spare    bool
	resizing sync.Mutex
	responsiveness
}

func (f *function) concurrency() int {
	return cmp.Or(f.definition.CallsAtOnce(), math.MaxInt32)
}

func (f *function) size() int { return len(f.instances) + f.starting + len(f.planned) }

// needed is how many instances the leases can keep busy.
func (f *function) needed() int { return (f.reserved + f.concurrency() - 1) / f.concurrency() }

func (f *function) wanted() bool { return f.pool.current[f.key] == f && f.removedAt.IsZero() }

func (f *function) isCanary() bool { return f.key != f.id.Name }

// awaitsPredecessors reports whether the function may not run beside instances that are on their way out, and some are.
func (f *function) awaitsPredecessors() bool {
	return f.definition.StopsFirst() && f.wanted() && f.pool.alive[f.id.Name] > len(f.instances)+f.starting
}

// ended counts an instance that has stopped, or has not started after all.
func (p *Pool) ended(name string) {
	if p.alive[name]--; p.alive[name] == 0 {
		delete(p.alive, name)
	}
	if f := p.current[name]; f != nil && len(f.planned) > 0 && f.definition.StopsFirst() {
		f.settle()
	}
}

func (f *function) minimum() int {
	if !f.wanted() {
		return 0
	}
	minimum := f.definition.Min
	if f.startRecheckDue() {
		minimum = max(minimum, 1)
	}
	if f.keepsGrant() {
		return max(minimum, len(f.allotment().Keep))
	}
	return minimum
}

// mayGrow says why there cannot be one more instance, whatever room is free.
func (f *function) mayGrow(now time.Time) wire.Reason {
	switch limit := f.definition.Max; {
	case f.pool.ctx.Err() != nil:
		return wire.Draining
	case now.Before(f.retryAt) && f.size() == 0:
		return wire.StartFailed
	case now.Before(f.retryAt), limit > 0 && f.size() >= limit, f.capped():
		return wire.NoInstance
	}
	if reason := f.pool.total.lacks(roomOf(f.definition)); reason != "" {
		f.startErr = fmt.Errorf("one instance needs more %s than the worker has", reason)
		return wire.StartFailed
	}
	return ""
}

// plan takes room for one more instance, or says why there cannot be one.
func (f *function) plan(now time.Time) wire.Reason {
	if reason := f.mayGrow(now); reason != "" {
		return reason
	}
	cpu := f.cpuFor(f.size())
	reason := f.pool.makeRoom(f.roomWith(cpu))
	if reason == "" {
		f.planned = append(f.planned, cpu)
	}
	return reason
}

// settle must be called after any change: it hands out free instances, and starts or gives up planned ones.
func (f *function) settle() {
	for len(f.waiting) > 0 && f.assign(f.waiting[0]) {
		f.waiting[0].wake <- struct{}{}
		f.waiting = f.waiting[1:]
	}
	for f.size() < f.needed() && len(f.waiting) > 0 {
		if reason := f.plan(time.Now()); reason != "" {
			f.refuseWaiting(reason)
			break
		}
	}
	for last := len(f.planned) - 1; last >= 0 && f.size() > max(f.needed(), f.minimum()); last-- {
		f.freeRoom(f.planned[last])
		f.planned = f.planned[:last]
	}
	for len(f.planned) > 0 && f.starting < f.pool.options.MaxStarts && !f.awaitsPredecessors() {
		definition := *f.definition
		cpu := f.planned[0]
		f.planned = f.planned[1:]
		f.starting++
		f.pool.alive[f.id.Name]++
		f.lastStart = time.Now()
		f.pool.tasks.Go(func() { f.start(definition, cpu) })
	}
	if f.size()+f.reserved > 0 {
		f.pool.active[f] = true
	} else {
		delete(f.pool.active, f)
	}
}

func (f *function) freeRoom(cpus ...float64) {
	for _, cpu := range cpus {
		f.pool.used = f.pool.used.plus(f.roomWith(cpu), -1)
	}
}

// assign prefers a kept instance to a spare one, then the fastest, and then the oldest,
// so that the newer ones fall idle and expire when the load drops.
func (f *function) assign(lease *Lease) bool {
	var best *instance
	for _, i := range f.instances {
		if i.busy < f.concurrency() && !i.suspect &&
			(best == nil || cmp.Or(sorting.TrueFirst(!i.spare, !best.spare), cmp.Compare(best.cpu, i.cpu)) < 0) {
			best = i
		}
	}
	if best != nil {
		best.busy++
		best.busySince = time.Now()
		lease.instance = best
	}
	return best != nil
}

// refuseWaiting turns away the newest of the calls that no instance, ready or coming, has a place for.
func (f *function) refuseWaiting(reason wire.Reason) {
	keep := min(len(f.waiting), (f.starting+len(f.planned))*f.concurrency())
	for _, lease := range f.waiting[keep:] {
		lease.refusal = reason
		lease.wake <- struct{}{}
	}
	f.waiting = f.waiting[:keep]
}

func (f *function) start(definition spec.Function, cpu float64) {
	p := f.pool
	began := time.Now()
	ctx, cancel := context.WithTimeout(p.ctx, definition.StartTimeout)
	defer cancel()
	started, err := p.options.Runtime.Start(ctx, f.id.Name, definition)
	p.options.Started(f.id.Name, time.Since(began), err)

	defer p.options.RoomChanged()
	p.mu.Lock()
	defer p.mu.Unlock()
	defer f.settle()
	f.starting--
	if err != nil {
		f.freeRoom(cpu)
		f.startFailed(err)
		p.ended(f.id.Name)
		return
	}
	f.times.Setup.Add(time.Since(began))
	i := &instance{Instance: started, function: f, idleSince: time.Now(), cpu: cpu}
	if cpu != definition.CPU {
		p.tasks.Go(i.applyCPU)
	}
	f.instances = append(f.instances, i)
	f.startErr = nil
	f.retryAt = time.Time{}
	if p.ctx.Err() != nil {
		f.drop(i)
	} else if i.Done() != nil {
		p.tasks.Go(func() { f.watch(i) })
	}
}

func (f *function) startFailed(err error) {
	if now := time.Now(); !now.Before(f.retryAt) {
		f.retryAt = now.Add(f.backoff.NextBackOff())
	}
	if f.startErr == nil {
		f.failingSince = time.Now()
	}
	f.startErr = err
	f.freeRoom(f.planned...)
	f.planned = nil
	if !errors.Is(err, context.Canceled) {
		f.pool.options.Log.Error("a function did not start", "function", f.id.Name, "id", f.id, "error", err,
			"retry_in", time.Until(f.retryAt).Round(time.Millisecond))
	}
}

func (f *function) watch(i *instance) {
	select {
	case <-i.Done():
	case <-f.pool.ctx.Done():
	}
	f.pool.mu.Lock()
	if !i.dropped && f.pool.ctx.Err() == nil {
		f.pool.options.Log.Warn("an instance ended by itself", "function", f.id.Name, "id", f.id, "outcome", i.Outcome())
	}
	f.drop(i)
	f.settle()
	f.pool.mu.Unlock()
	f.pool.options.RoomChanged()
}

// retire takes an instance out of use at once. Its calls may finish.
func (f *function) retire(i *instance) {
	i.retiring = true
	f.instances = slices.DeleteFunc(f.instances, func(other *instance) bool { return other == i })
	if i.busy == 0 {
		f.drop(i)
	}
}

// drop stops an instance, off the call's path.
func (f *function) drop(i *instance) {
	if i.dropped {
		return
	}
	i.dropped = true
	f.instances = slices.DeleteFunc(f.instances, func(other *instance) bool { return other == i })
	f.freeRoom(i.cpu)
	f.pool.tasks.Go(func() {
		i.Stop()
		f.pool.mu.Lock()
		defer f.pool.mu.Unlock()
		f.pool.ended(f.id.Name)
	})
}
