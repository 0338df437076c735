package catalog

import (
	"maps"
	"time"
)

// belief is what we take one feed's instances to be: its latest answer, less the losses that are still in doubt.
type belief struct {
	latest   answer
	answered bool
	failing  bool
	holds    map[instanceID]hold
	dampers  map[instanceID]*damper
}

// hold keeps an instance as it was before a doubtful loss.
type hold struct {
	instance
	until time.Time
}

func newBelief() *belief {
	return &belief{holds: map[instanceID]hold{}, dampers: map[instanceID]*damper{}}
}

func (b *belief) current() bool { return b.answered && !b.failing }

// accept takes an answer. Losses that it puts in doubt are held until the given time.
func (b *belief) accept(next answer, until time.Time) {
	afterOutage := b.answered && b.failing
	if afterOutage {
		// Nobody could register meanwhile, so the wait starts again.
		for id, h := range b.holds {
			b.holds[id] = hold{h.instance, until}
		}
	}
	for _, lost := range next.doubtful(b.latest, afterOutage) {
		if _, held := b.holds[lost.id]; !held {
			b.holds[lost.id] = hold{lost, until}
		}
	}
	b.latest, b.answered, b.failing = next, true, false
	b.releaseReturned()
}

// releaseReturned ends the hold on each instance that is back, under its own ID or another.
func (b *belief) releaseReturned() {
	live := map[string]bool{}
	for _, found := range b.latest.instances {
		live[found.Label] = live[found.Label] || found.Healthy
	}
	maps.DeleteFunc(b.holds, func(id instanceID, h hold) bool {
		_, present := b.latest.instances[id]
		return live[h.Label] || present && !h.Healthy
	})
}

// instances returns them with their health damped, and whether time alone may change them.
func (b *belief) instances(now time.Time) (all []instance, unsettled bool) {
	if b.current() {
		maps.DeleteFunc(b.holds, func(_ instanceID, h hold) bool { return !now.Before(h.until) })
	}
	for id, found := range b.latest.instances {
		if _, held := b.holds[id]; held {
			found.Healthy, found.held = true, true
		}
		all = append(all, found)
	}
	for id, h := range b.holds {
		if _, present := b.latest.instances[id]; !present {
			h.held = true
			all = append(all, h.instance)
		}
	}
	dampers := make(map[instanceID]*damper, len(all))
	for i := range all {
		found := &all[i]
		d := b.dampers[found.id]
		if d == nil {
			d = new(damper)
		}
		dampers[found.id] = d
		healthy := d.filter(found.Healthy, now)
		unsettled = unsettled || healthy != found.Healthy
		found.Healthy, found.unconfirmed = healthy, found.held || b.failing
	}
	b.dampers = dampers
	return all, unsettled || len(b.holds) > 0
}
