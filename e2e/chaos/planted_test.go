package chaos

import (
	"maps"
	"slices"
	"time"

	"tappet/e2e/chaos/history"
	"tappet/internal/protocol/admin"
)

// plantEachKind breaks each promise in the running system, by doing something that it leaves out of the record.
func (s *system) plantEachKind() {
	const tag, worker = "pair", "c1"
	c := s.callers[0]
	only := func(worker string) history.Script {
		script := maps.Clone(firstScript)
		script[tag] = history.Tag{
			Blocks: []history.Block{{Workers: []string{worker}, Strategy: "random"}}, Strategy: "best_first",
		}
		return script
	}
	call := func(work time.Duration) int {
		number := c.number(tag, work, "command")
		c.send(number, 1)
		return number
	}
	planted := map[int]history.Promise{}
	first := len(s.record.take().Calls)

	s.applyAs(only(worker), only("c2"))
	s.awaitBack(worker)
	planted[call(0)] = history.Permitted

	s.apply(only(worker))
	s.awaitBack(worker)
	repeated := call(0)
	c.send(repeated, 1)
	planted[repeated] = history.AtMostOnce

	undrain := s.drain(&entry{Fault: history.Fault{Parts: []string{worker}}, target: worker}, admin.KindWorker)
	s.await("the drain", func() bool {
		return s.views.agree(func(status admin.Status) bool { return member(status, worker).Drained })
	})
	planted[call(0)] = history.NoIdleWorker
	undrain()
	s.awaitBack(worker)
	// This one keeps every promise.
	call(0)

	instance := s.instance(worker, "command")
	// An instance's first second excuses a wait, as a cold start.
	s.awaitCPUTime(time.Second)
	thaw := s.freeze(instance)
	delayed := c.number(tag, 0, "command")
	s.calling.Go(func() { c.send(delayed, 1) })
	s.awaitCPUTime(2 * history.Slack)
	thaw()
	s.calling.Wait()
	planted[delayed] = history.NoIdleWorker

	stop := s.record.begin(fault{
		name: "a kill that is called a stop", target: worker, effect: history.Withdraws, parts: []string{worker},
	})
	runs, lost := len(s.record.take().Runs), make(chan int)
	go func() { lost <- call(time.Minute) }()
	s.await("the call to run", func() bool { return len(s.record.take().Runs) > runs })
	s.roles[worker].Kill()
	planted[<-lost] = history.NoNeedlessFailure
	s.record.end(stop)

	record := s.record.take()
	found := map[int]history.Promise{}
	for _, v := range slices.DeleteFunc(record.Check().Violations, func(v history.Violation) bool {
		return v.Call < first
	}) {
		found[v.Call] = v.Promise
		s.t.Logf("planted, and caught: promise %d: %s", v.Promise, v.Why)
	}
	if !maps.Equal(found, planted) {
		s.t.Errorf("by call, these promises were broken on purpose: %v; the checker found %v", planted, found)
	}
	for number, promise := range planted {
		if found[number] != promise {
			s.t.Log(record.Explain(history.Violation{Breach: history.Breach{Promise: promise}, Call: number, Why: "missed"}))
		}
	}
}
