package chains

import (
	"fmt"
	"math"
	"slices"

	"tappet/internal/scheduling/schedule"
	"tappet/policy"
)

// choice is a machine for a task, or none, with the bound on calls that the script sets there. Zero is no bound.
type choice struct {
	machine *machine
	limit   int
}

// look fills in the schedule.Machine of each machine that t may go to.
func (s *simulation) look(t *task) {
	f := t.function
	order := t.function.order
	if t.at != nil {
		order = []int{t.at.index}
	}
	for rank, index := range order {
		m := &s.machines[index]
		m.view = schedule.Machine{Rank: rank}
		m.soonest = nil
		m.family = 0
	}
	for _, i := range f.instances {
		m := i.machine
		m.family++
		if t.at != nil && t.at != m || m.view.Idle || !s.admits(m, t) {
			continue
		}
		if i.hasLane() {
			m.view.Idle = true
			m.soonest = i
		} else if freeIn := s.freeIn(i); !m.view.Busy || freeIn < m.view.FreeIn {
			m.view.Busy = true
			m.view.FreeIn = freeIn
			m.soonest = i
		}
	}
	for _, index := range order {
		m := &s.machines[index]
		if f.Size > m.spare || !s.admits(m, t) || f.Max > 0 && m.family >= f.Max {
			continue
		}
		m.view.Room = f.Size <= m.free
		m.view.RoomAfterRemoval = true
		if s.Removal != schedule.LRU {
			_, m.view.Loss = s.victims(m, f)
		}
	}
}

func (s *simulation) chooseToRun(t *task) choice {
	setup := t.function.times.Setup.Value()
	accepts := func(c choice) bool {
		others := c.machine.running
		if t.at == nil {
			others += c.machine.queued
		}
		return s.Action(&c.machine.view, setup) != schedule.Full && (c.limit == 0 || others < c.limit)
	}
	if t.at == nil {
		return s.choose(t, accepts, false)
	}
	if c := (choice{t.at, t.limit}); accepts(c) {
		return c
	}
	return choice{}
}

func (s *simulation) chooseToQueue(t *task) choice {
	return s.choose(t, func(c choice) bool {
		return c.machine.fits(t.function) && (s.problem.Queue == 0 || c.machine.queued < s.problem.Queue)
	}, true)
}

// choose walks t's plan, and returns the first machine that accepts.
func (s *simulation) choose(t *task, accepts func(choice) bool, atRandom bool) choice {
	w := walk{s, t.function, accepts, atRandom}
	if t.plan == nil {
		return w.among(policy.Platform, len(s.machines), func(i int) (choice, int) { return w.offer(&s.machines[i], 0), 1 })
	}
	for _, stage := range t.plan.Stages {
		if c := w.node(&policy.Node{Order: stage.Order, Children: stage.Blocks}); c.machine != nil {
			return c
		}
	}
	return choice{}
}

// walk is one search for a machine. The scheduler has a say only where the script leaves the order to the platform.
type walk struct {
	*simulation
	function *function
	accepts  func(choice) bool
	// atRandom treats the platform and least_loaded strategies as random.
	atRandom bool
}

func (w *walk) node(n *policy.Node) choice {
	if n.Offer != nil {
		return w.offer(w.byName[n.Offer.Worker], n.Offer.Rule.MaxConcurrent)
	}
	if n.Order == policy.LeastLoaded && !w.atRandom {
		return w.leastLoaded(n.Children)
	}
	return w.among(n.Order, len(n.Children), func(i int) (choice, int) {
		return w.node(&n.Children[i]), max(n.Children[i].Weight, 1)
	})
}

// leastLoaded follows Envoy's balancer. With equal weights it takes a machine with the fewest tasks.
// Otherwise each gets a share: its weight over its tasks plus one.
func (w *walk) leastLoaded(nodes []policy.Node) (best choice) {
	weighted := slices.ContainsFunc(nodes, func(n policy.Node) bool { return max(n.Weight, 1) != max(nodes[0].Weight, 1) })
	fewest, total := math.MaxInt, 0.0
	for i := range nodes {
		c := w.node(&nodes[i])
		if c.machine == nil {
			continue
		}
		tasks := c.machine.running + c.machine.queued
		if !weighted && tasks > fewest {
			continue
		}
		if !weighted && tasks < fewest {
			fewest = tasks
			total = 0
		}
		share := float64(max(nodes[i].Weight, 1)) / float64(tasks+1)
		total += share
		if w.random.Float64()*total < share {
			best = c
		}
	}
	return best
}

func (w *walk) offer(m *machine, limit int) choice {
	if m == nil || !w.accepts(choice{m, limit}) {
		return choice{}
	}
	return choice{m, limit}
}

func (w *walk) among(order policy.Strategy, n int, child func(int) (c choice, weight int)) (best choice) {
	total := 0
	setup := w.function.times.Setup.Value()
	for i := range n {
		switch c, weight := child(i); {
		case c.machine == nil:
		case order == policy.Random || w.atRandom && (order == policy.Platform || order == policy.LeastLoaded):
			total += weight
			if w.random.IntN(total) < weight {
				best = c
			}
		case order != policy.Platform:
			return c
		case best.machine == nil || w.CompareMachines(&c.machine.view, &best.machine.view, setup) < 0:
			best = c
		}
	}
	return best
}

// fits reports whether m could run f once every other task had ended.
func (m *machine) fits(f *function) bool {
	room := m.Capacity
	for _, i := range m.instances {
		if !i.pinned {
			break // the pinned ones come first
		}
		room -= i.function.Size
		if i.function == f {
			return true
		}
	}
	return f.Size <= room
}

// home is the machine that keeps its room for t once t is overdue. It is nil if t can run nowhere.
func (s *simulation) home(t *task) *machine {
	if t.at != nil {
		return t.at
	}
	for _, index := range t.function.order {
		if m := &s.machines[index]; m.fits(t.function) && permits(t.plan, m.Name) {
			return m
		}
	}
	return nil
}

// permits reports whether the plan offers calls to the worker while every controller is up.
func permits(plan *policy.Plan, worker string) bool {
	return plan == nil || len(plan.Candidates(policy.State{
		Accepts: func(o policy.Offer) bool { return o.Worker == worker },
	})) > 0
}

// checkFit names a function that could never run.
func (s *simulation) checkFit() error {
	checked := make([][]*policy.Plan, len(s.functions))
	for _, chain := range s.chains {
		for i := range chain {
			t := &chain[i]
			if slices.Contains(checked[t.function.index], t.plan) {
				continue
			}
			if s.home(t) == nil {
				return fmt.Errorf("function %q can run nowhere: no worker is both permitted and large enough", t.function.Name)
			}
			checked[t.function.index] = append(checked[t.function.index], t.plan)
		}
	}
	return nil
}
