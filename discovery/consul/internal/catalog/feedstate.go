package catalog

import (
	"maps"
	"time"
)

// feedState is one feed's latest answer, and the instances that are held although that answer lost them.
type feedState struct {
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

func newFeedState() *feedState {
	return &feedState{holds: map[instanceID]hold{}, dampers: map[instanceID]*damper{}}
}

func (f *feedState) current() bool { return f.answered && !f.failing }

// accept takes an answer. Losses that it puts in doubt are held until the given time.
func (f *feedState) accept(next answer, until time.Time) {
	afterOutage := f.answered && f.failing
	if afterOutage {
		// Nobody could register meanwhile, so the wait starts again.
		for id, h := range f.holds {
			f.holds[id] = hold{h.instance, until}
		}
	}
	for _, lost := range next.doubtful(f.latest, afterOutage) {
		if _, held := f.holds[lost.id]; !held {
			f.holds[lost.id] = hold{lost, until}
		}
	}
	f.latest = next
	f.answered, f.failing = true, false
	f.releaseReturned()
}

// releaseReturned ends the hold on each instance that is back, under its own ID or another.
func (f *feedState) releaseReturned() {
	live := map[string]bool{}
	for _, found := range f.latest.instances {
		live[found.Label] = live[found.Label] || found.Healthy
	}
	maps.DeleteFunc(f.holds, func(id instanceID, h hold) bool {
		_, present := f.latest.instances[id]
		return live[h.Label] || present && !h.Healthy
	})
}

// instances returns them with their health damped, and whether time alone may change them.
func (f *feedState) instances(now time.Time) (all []instance, unsettled bool) {
	if f.current() {
		maps.DeleteFunc(f.holds, func(_ instanceID, h hold) bool { return !now.Before(h.until) })
	}
	for id, found := range f.latest.instances {
		if _, held := f.holds[id]; held {
			found.Healthy, found.held = true, true
		}
		all = append(all, found)
	}
	for id, h := range f.holds {
		if _, present := f.latest.instances[id]; !present {
			h.held = true
			all = append(all, h.instance)
		}
	}
	dampers := make(map[instanceID]*damper, len(all))
	for i := range all {
		found := &all[i]
		d := f.dampers[found.id]
		if d == nil {
			d = new(damper)
		}
		dampers[found.id] = d
		healthy := d.filter(found.Healthy, now)
		unsettled = unsettled || healthy != found.Healthy
		found.Healthy = healthy
		found.unconfirmed = found.held || f.failing
	}
	f.dampers = dampers
	return all, unsettled || len(f.holds) > 0
}
