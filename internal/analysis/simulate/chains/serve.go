package chains

import (
	"slices"

	"tappet/internal/scheduling/schedule"
)

// serve places whatever can be placed at this moment.
func (s *simulation) serve() {
	for i := range s.machines {
		s.machines[i].holder = nil
	}
	if s.Dispatch == Paper {
		s.serveBatch(&s.Settings, false)
	} else {
		// A worker serves the waiting calls the moment that it has room, and new calls then reach it in the order sent.
		s.serveBatch(&s.Settings, true)
		arriving := s.Settings
		arriving.Ordering = schedule.FIFO
		s.serveBatch(&arriving, false)
	}
	s.queue = slices.DeleteFunc(s.queue, func(t *task) bool { return !t.queued })
}

// serveBatch tries, in order, the tasks that are waiting, or else those that are not.
func (s *simulation) serveBatch(order *schedule.Settings, waiting bool) {
	s.survey()
	batch := heap[*task]{
		items: s.batch[:0], less: func(a, b *task) bool { return order.Compare(&a.Task, &b.Task, s.now) < 0 },
	}
	for _, t := range s.queue {
		if t.waiting() == waiting && s.worthTrying(t) {
			batch.items = append(batch.items, s.describe(t))
		}
	}
	batch.arrange()
	for len(batch.items) > 0 {
		placed, reorder := s.try(batch.pop())
		if !placed {
			continue
		}
		if reorder && !waiting {
			batch.items = append(batch.items, s.early...)
			s.early = s.early[:0]
			for _, t := range batch.items {
				s.describe(t)
			}
		}
		before := len(batch.items)
		batch.items = slices.DeleteFunc(batch.items, func(t *task) bool { return !s.worthTrying(t) })
		if reorder || len(batch.items) < before {
			batch.arrange()
		}
	}
	// Successors that are left follow the rest. Each one that is placed may add its own.
	for i := 0; i < len(s.early) && !waiting; i++ {
		if s.worthTrying(s.early[i]) {
			s.try(s.early[i])
		}
	}
	s.batch = batch.items
	s.early = s.early[:0]
}

// describe brings up to date what the ordering knows of t.
func (s *simulation) describe(t *task) *task {
	t.Duration = t.function.times.Duration.Value()
	t.Warm = s.Ordering == schedule.ExistingFirst && slices.ContainsFunc(t.function.instances, func(i *instance) bool {
		return i.hasLane() && (t.at == nil || t.at == i.machine)
	})
	return t
}

// survey follows any change of room, and has worthTrying look afresh.
func (s *simulation) survey() {
	s.epoch++
	s.mostSpare = -1
	for i := range s.machines {
		if m := &s.machines[i]; m.hasSlot() {
			s.mostSpare = max(s.mostSpare, m.spare)
		}
	}
}

// worthTrying cheaply rules out tasks for which try would do nothing. In a long queue that is nearly all of them.
func (s *simulation) worthTrying(t *task) bool {
	f := t.function
	switch {
	case !t.queued, t.at != nil && !s.admits(t.at, t):
		return false
	case s.Overdue(&t.Task, s.now), s.mustWait(t):
		return true
	case t.at != nil && f.Size <= t.at.spare, t.at == nil && f.Size <= s.mostSpare:
		return true
	}
	if f.epoch != s.epoch {
		f.epoch = s.epoch
		f.usable = slices.ContainsFunc(f.instances, func(i *instance) bool {
			return i.machine.hasSlot() && (i.hasLane() || s.ShouldWait(s.freeIn(i), f.times.Setup.Value()))
		})
	}
	return f.usable
}

// mustWait reports whether t has to wait if none takes it now.
func (s *simulation) mustWait(t *task) bool {
	return s.Dispatch != Paper && !t.waiting() && t.Release <= s.now
}

// try gives t an instance if it can, and otherwise has it queue.
func (s *simulation) try(t *task) (placed, reorder bool) {
	if !t.queued {
		return false, false
	}
	s.look(t)
	if chosen := s.chooseToRun(t); chosen.machine != nil {
		return true, s.place(t, chosen.machine)
	}
	if s.mustWait(t) && !s.wait(t) {
		s.refuse(t)
		return false, false
	}
	if s.Overdue(&t.Task, s.now) {
		s.saveRoomFor(t)
	}
	return false, false
}

// wait reports whether t has found somewhere to wait.
func (s *simulation) wait(t *task) bool {
	if s.Dispatch == Tappet {
		return s.enterRoom(t)
	}
	chosen := s.chooseToQueue(t)
	if chosen.machine == nil {
		return false
	}
	t.at, t.limit = chosen.machine, chosen.limit
	t.at.queued++
	return true
}

// place lines t up on m, and queues its successors if they are to be prepared.
func (s *simulation) place(t *task, m *machine) (reorder bool) {
	f := t.function
	i := m.soonest
	if action := s.Action(&m.view, f.times.Setup.Value()); action >= schedule.Start {
		victims, _ := s.victims(m, f)
		for _, victim := range victims {
			s.remove(s.instances[victim.ID])
		}
		i = s.create(f, m, s.now)
		i.fresh = true
		s.result.ColdStarts++
	}
	start := s.occupy(i, t.Release)
	s.dequeue(t)
	t.instance = i
	s.result.Runs[t.chain][t.index] = Run{Instance: i.id, Start: start}
	s.after(start+f.Duration, event{kind: ended, task: t})
	s.survey()
	successor := s.Successor(start, f.Duration)
	for _, next := range t.next {
		if successor.Early && s.unblock(next, successor.Release) {
			s.early = append(s.early, next)
			reorder = successor.Reorder
		}
	}
	return reorder
}
