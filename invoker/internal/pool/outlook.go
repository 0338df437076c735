package pool

import (
	"slices"
	"time"

	"tappet/internal/protocol/wire"
	"tappet/internal/scheduling/schedule"
)

// Ask says which instances a call accepts. The zero Ask takes a free instance or starts one.
type Ask struct {
	Want wire.Want
	// MayQueue says that the offer lets the call queue, so it is enough that its function has instances here.
	MayQueue bool
	// Early says that if nobody takes the call, it will be offered again with MayQueue.
	Early bool
	// Patient lets it wait for a busy instance, behind Ahead other calls. Lead is how long it is until it needs one.
	Patient bool
	Ahead   int
	Lead    time.Duration
}

// SetScheduling applies to decisions from now on.
func (p *Pool) SetScheduling(settings schedule.Settings) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.scheduling = settings
}

// Outlook says whether an instance could take a call at once, how long a call runs,
// and how long one may wait for a busy instance.
func (p *Pool) Outlook(name string) (warm bool, duration, maxWait time.Duration) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if f := p.current[name]; f != nil {
		return f.hasPlace(), f.times.Duration.Value(), f.maxWait()
	}
	return false, 0, 0
}

func (f *function) hasPlace() bool { return f.reserved < f.size()*f.concurrency() }

// weigh says why a call for which no instance has a place should not start one, or returns "".
func (f *function) weigh(ask Ask, now time.Time) wire.Reason {
	p := f.pool
	if f.sized() {
		return f.weighSized(ask)
	}
	machine := schedule.Machine{Room: p.total.plus(p.used, -1).lacks(roomOf(f.definition)) == "", RoomAfterRemoval: true}
	machine.Busy = ask.Patient && f.size() > 0 && f.times.Duration.Known() && f.times.Setup.Known()
	if machine.Busy {
		machine.FreeIn = f.freeIn(ask.Ahead, now) - ask.Lead
	}
	switch action := p.scheduling.Action(&machine, f.times.Setup.Value()); {
	case ask.Want == wire.WantIdle:
		return wire.NotWarm
	case action == schedule.Await:
		return wire.SoonFree
	case ask.Want == wire.WantSoon && (!ask.MayQueue || f.size() == 0),
		ask.Want == wire.WantRoom && action != schedule.Start:
		return wire.NotWarm
	}
	return ""
}

// weighSized sends a call to the instances that are kept for it:
// a free one if any worker has one, and else a queue where they are.
func (f *function) weighSized(ask Ask) wire.Reason {
	switch {
	case ask.Early, ask.Want != "" && f.size() == 0:
		return wire.NotWarm
	case ask.Patient && f.size() > 0:
		return wire.SoonFree
	}
	return ""
}

// freeIn is when a place should be free for a call that has this many ahead of it.
func (f *function) freeIn(ahead int, now time.Time) time.Duration {
	duration := f.times.Duration.Value()
	var ends []time.Duration
	for _, i := range f.instances {
		left := duration - now.Sub(i.busySince)
		// A call that has overrun may well run as long again.
		ends = append(ends, max(left, -left))
	}
	for range f.starting + len(f.planned) {
		ends = append(ends, max(0, f.times.Setup.Value()-now.Sub(f.lastStart))+duration)
	}
	slices.Sort(ends)
	return ends[ahead%len(ends)] + time.Duration(ahead/(len(ends)*f.concurrency()))*duration
}

// evictable lists every spare instance: first those that the removal policy would give up to free this much memory,
// in its order.
func (p *Pool) evictable(memory int64) []*instance {
	var spare []*instance
	var idle []schedule.Idle
	for f := range p.active {
		for _, i := range f.evictable() {
			idle = append(idle, schedule.Idle{
				ID:       len(spare),
				Function: f.id.Name,
				Size:     f.definition.Memory,
				Since:    time.Duration(i.idleSince.UnixNano()),
				Setup:    f.times.Setup.Value(),
				Family:   len(f.instances),
			})
			spare = append(spare, i)
		}
	}
	victims, _, _ := p.scheduling.Victims(idle, memory)
	slices.SortFunc(idle[len(victims):], func(a, b schedule.Idle) int { return p.scheduling.CompareIdle(&a, &b) })
	ordered := make([]*instance, len(idle))
	for place, entry := range idle {
		ordered[place] = spare[entry.ID]
	}
	return ordered
}
