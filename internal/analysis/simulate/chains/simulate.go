package chains

import (
	"context"
	"errors"
	"time"

	"tappet/internal/scheduling/schedule"
)

// Simulate schedules a problem. Equal arguments give equal results, and the problem is only read.
func Simulate(ctx context.Context, p *Problem, v Variant) (*Result, error) {
	if err := errors.Join(p.check(), v.Check()); err != nil {
		return nil, err
	}
	s := newSimulation(p, v)
	if err := errors.Join(s.startMinimums(), s.checkFit()); err != nil {
		return nil, err
	}
	for len(s.events.items) > 0 {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		s.now = s.events.items[0].at
		for len(s.events.items) > 0 && s.events.items[0].at == s.now {
			s.handle(s.events.pop())
		}
		s.serve()
	}
	for _, t := range s.queue {
		s.refuse(t)
	}
	return s.result, nil
}

type eventKind int

// Events of one moment are handled in this order, so that a chain under way goes before a new one.
const (
	ended eventKind = iota
	released
	waitedOut
	expired
)

type event struct {
	at       time.Duration
	kind     eventKind
	serial   uint64
	task     *task
	instance *instance
}

func (e event) before(other event) bool {
	if e.at != other.at {
		return e.at < other.at
	}
	return e.kind < other.kind || e.kind == other.kind && e.serial < other.serial
}

func (s *simulation) after(at time.Duration, e event) {
	s.arrivals++
	e.at, e.serial = at, s.arrivals
	s.events.push(e)
}

func (s *simulation) handle(e event) {
	switch e.kind {
	case released:
		s.enqueue(e.task)
	case ended:
		s.end(e.task)
	case waitedOut:
		if e.task.queued {
			s.refuse(e.task)
		}
	case expired:
		i := e.instance
		if i.tasks == 0 && i.idleSince+i.function.IdleTimeout == s.now && s.result.Instances[i.id].Removed == Forever {
			s.remove(i)
		}
	}
}

func (s *simulation) enqueue(t *task) {
	if s.result.Latencies[t.chain] == Refused {
		return
	}
	if s.Ordering == schedule.SmallestWork {
		chain := s.chains[t.chain]
		for i := t.index; i < len(chain); i++ {
			if !chain[i].joined {
				t.Work += chain[i].function.times.Duration.Value()
			}
		}
	}
	s.arrivals++
	t.Arrival = s.arrivals
	t.joined = true
	t.queued = true
	s.queue = append(s.queue, t)
	if s.problem.Patience > 0 {
		s.after(t.Release+s.problem.Patience, event{kind: waitedOut, task: t})
	}
}

func (s *simulation) dequeue(t *task) {
	if t.queued && t.at != nil {
		t.at.queued--
	}
	if t.queued && t.room != nil {
		t.room.tasks--
	}
	t.queued = false
}

// refuse ends t's chain. Those of its tasks that have an instance still run.
func (s *simulation) refuse(t *task) {
	s.result.Latencies[t.chain] = Refused
	for i := range s.chains[t.chain] {
		s.dequeue(&s.chains[t.chain][i])
	}
}

func (s *simulation) end(t *task) {
	i, f := t.instance, t.function
	s.vacate(i)
	f.times.Duration.Add(f.Duration)
	if i.fresh {
		f.times.Setup.Add(f.Setup)
		i.fresh = false
	}
	if latency := &s.result.Latencies[t.chain]; *latency != Refused {
		*latency = s.now - s.problem.Chains[t.chain].Release
	}
	for _, next := range t.next {
		if next.blockers > 0 && s.Prepare == schedule.PrepareNone {
			s.unblock(next, s.now)
		}
	}
}

// unblock tells t when one of its predecessors ends, and reports whether t has now joined the queue.
func (s *simulation) unblock(t *task, release time.Duration) bool {
	t.Release = max(t.Release, release)
	t.blockers--
	if t.blockers == 0 {
		s.enqueue(t)
	}
	return t.queued
}
