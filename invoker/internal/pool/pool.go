package pool

import (
	"context"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"time"

	"tappet/internal/protocol/wire"
	"tappet/internal/scheduling/schedule"
	"tappet/internal/spec"
	"tappet/internal/util/backoff"
)

// Room is what instances may take together.
type Room struct {
	Memory int64
	CPU    float64
}

func roomOf(f *spec.Function) Room { return Room{f.Memory, f.CPU} }

func (r Room) plus(other Room, times int) Room {
	return Room{r.Memory + int64(times)*other.Memory, r.CPU + float64(times)*other.CPU}
}

// lacks says what r is short of, if it cannot hold need.
func (r Room) lacks(need Room) wire.Reason {
	const rounding = 1e-6
	switch {
	case need.Memory > 0 && need.Memory > r.Memory:
		return wire.NoMemory
	case need.CPU > 0 && need.CPU > r.CPU+rounding:
		return wire.NoCPU
	}
	return ""
}

// Options connect a Pool to its owner.
type Options struct {
	Runtime Runtime
	// MaxStarts is how many instances of one function may be starting at once.
	// The calls of a burst are often served by the first few, and then the rest never start.
	MaxStarts int
	Log       *slog.Logger
	// RoomChanged is called, with no lock held, when Reserve may give another answer although no call has ended.
	RoomChanged func()
	// Busy reports whether the machine is so short of CPU that a healthy instance may be slow. It may be nil.
	Busy func() bool
	// Started is told of each start: how long it took, and whether it failed.
	Started func(function string, took time.Duration, err error)
}

// Pool is safe for concurrent use.
type Pool struct {
	options Options
	ctx     context.Context
	cancel  context.CancelFunc
	tasks   sync.WaitGroup

	mu          sync.Mutex
	total, used Room
	// scarce is the one Promise that counts on room for a new instance, or nil.
	scarce     *Promise
	scheduling schedule.Settings
	// allocation is the zero value while nobody allocates.
	allocation spec.Allocation
	allotted   time.Time
	// current has the revision that takes the calls for each key, and active every revision that has instances or calls.
	current map[string]*function
	active  map[*function]bool
	// alive counts, by name, the instances of any revision from their start until they have stopped.
	alive map[string]int
}

// New returns a pool with no functions and no room.
func New(options Options) *Pool {
	p := &Pool{options: options, current: map[string]*function{}, active: map[*function]bool{}, alive: map[string]int{}}
	p.ctx, p.cancel = context.WithCancel(context.Background())
	p.tasks.Go(func() {
		ticker := time.NewTicker(200 * time.Millisecond)
		defer ticker.Stop()
		for {
			select {
			case now := <-ticker.C:
				p.sweep(now)
			case <-p.ctx.Done():
				return
			}
		}
	})
	return p
}

// removedGrace is how long a removed function still runs, for gateways that have not heard of its removal.
const removedGrace = 2 * time.Minute

// CanaryKey is the key of the revision that takes a share of a function's calls. The main one's key is the name.
// Wherever the pool takes a name, it takes either key.
func CanaryKey(name string) string { return name + canarySuffix }

// No function's name has a slash.
const canarySuffix = "/canary"

// Update sets the room and the functions. Calls under way finish on the revision that they reserved.
func (p *Pool) Update(total Room, functions map[string]spec.Function) {
	p.mu.Lock()
	p.total = total
	for name, f := range p.current {
		if _, kept := functions[name]; !kept && f.removedAt.IsZero() {
			f.removedAt = time.Now()
		}
	}
	for name, definition := range functions {
		f := p.current[name]
		if f == nil || !f.definition.SameInstances(definition) {
			f = p.replace(name, &definition)
		}
		f.definition = &definition
		f.removedAt = time.Time{}
	}
	p.mu.Unlock()
	p.sweep(time.Now())
	p.options.RoomChanged()
}

// AddRemoved takes the functions that it lacks as if they had just been removed.
func (p *Pool) AddRemoved(functions map[string]spec.Function) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for name, definition := range functions {
		if p.current[name] == nil {
			p.add(name, &definition).removedAt = time.Now()
		}
	}
}

// replace lets a canary that is promoted keep its instances.
func (p *Pool) replace(key string, definition *spec.Function) *function {
	canary := p.current[CanaryKey(key)]
	if canary == nil || !canary.definition.SameInstances(*definition) {
		return p.add(key, definition)
	}
	delete(p.current, canary.key)
	canary.key = key
	p.current[key] = canary
	return canary
}

func (p *Pool) add(key string, definition *spec.Function) *function {
	f := &function{
		pool: p, key: key, id: definition.ID(strings.TrimSuffix(key, canarySuffix)), definition: definition,
		backoff: backoff.New(500*time.Millisecond, 30*time.Second),
	}
	p.current[key] = f
	return f
}

// Restart takes a function's instances out of use. Their calls finish, and later ones get new instances.
func (p *Pool) Restart(name string) {
	p.mu.Lock()
	for f := range p.active {
		if f.id.Name == name {
			for _, i := range slices.Clone(f.instances) {
				f.retire(i)
			}
			f.settle()
		}
	}
	p.mu.Unlock()
	p.sweep(time.Now())
	p.options.RoomChanged()
}

func (p *Pool) sweep(now time.Time) {
	p.mu.Lock()
	before := p.used
	contended := p.allocation.Contended
	if now.Sub(p.allotted) > allocationTTL {
		p.allocation = spec.Allocation{}
	}
	for f := range p.active {
		f.applyAllotment()
		f.expireIdle(now)
	}
	for name, f := range p.current {
		if !f.removedAt.IsZero() && now.Sub(f.removedAt) > removedGrace {
			delete(p.current, name)
		}
		f.keepMinimum(now)
		f.redial(now)
	}
	freed := p.used != before || p.allocation.Contended != contended
	p.mu.Unlock()
	if freed {
		p.options.RoomChanged()
	}
}

// makeRoom takes room for one instance, stopping the instances that have been idle longest if that is enough.
func (p *Pool) makeRoom(need Room) wire.Reason {
	victims, reason := p.victimsFor(need)
	if reason != "" {
		return reason
	}
	for _, victim := range victims {
		victim.function.drop(victim)
	}
	p.used = p.used.plus(need, 1)
	return ""
}

func (p *Pool) victimsFor(need Room) (victims []*instance, lacking wire.Reason) {
	free := p.total.plus(p.used, -1)
	if free.lacks(need) != "" {
		for _, idle := range p.evictable(need.Memory - free.Memory) {
			short := free.lacks(need)
			held := idle.function.roomWith(idle.cpu)
			if short == wire.NoMemory && held.Memory > 0 || short == wire.NoCPU && held.CPU > 0 {
				victims = append(victims, idle)
				free = free.plus(held, 1)
			}
		}
	}
	return victims, free.lacks(need)
}

// Close stops every instance, and returns when they are gone.
func (p *Pool) Close() {
	p.mu.Lock()
	p.cancel()
	for f := range p.active {
		for len(f.instances) > 0 {
			f.drop(f.instances[0])
		}
	}
	p.mu.Unlock()
	p.tasks.Wait()
}
