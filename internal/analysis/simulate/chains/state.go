package chains

import (
	"cmp"
	"math"
	"math/rand/v2"
	"time"

	"tappet/internal/scheduling/schedule"
	"tappet/policy"
)

// simulation is the state of one run.
type simulation struct {
	Variant
	problem *Problem
	result  *Result
	random  *rand.Rand
	now     time.Duration
	events  heap[event]

	functions []function
	machines  []machine
	byName    map[string]*machine
	chains    [][]task
	instances []*instance

	queue    []*task
	rooms    map[*policy.Plan]*room
	arrivals uint64
	// early holds the successors that joined the queue as the last tasks were placed.
	early []*task
	// mostSpare is the largest spare room of any machine, and epoch rises whenever it is worked out.
	mostSpare int64
	epoch     int

	// These are scratch space.
	batch []*task
	idle  []schedule.Idle
}

type function struct {
	*Function
	index     int
	times     *schedule.Times
	order     []int
	instances []*instance
	// usable says whether some instance could take a task, as of epoch.
	usable bool
	epoch  int
}

type machine struct {
	*Machine
	index     int
	instances []*instance
	// free is the room that no instance takes. spare adds that of the instances that could be removed.
	free, spare     int64
	running, queued int
	// holder is the first overdue task that the machine is keeping its room for.
	holder *task

	// These are how it looks to the task that is being placed.
	view    schedule.Machine
	soonest *instance
	family  int
}

type instance struct {
	id       int
	function *function
	machine  *machine
	ready    time.Duration
	// lanes has, for each task that it runs side by side, when the last one lined up there ends.
	lanes []time.Duration
	// tasks counts those that it has been given and that have not ended.
	tasks     int
	idleSince time.Duration
	// A pinned instance is one of its function's Min. A fresh one has yet to end a task.
	pinned, fresh bool
}

type task struct {
	schedule.Task
	function     *function
	plan         *policy.Plan
	chain, index int
	next         []*task
	// blockers counts the predecessors that keep it out of the queue.
	blockers       int
	joined, queued bool
	// at is the machine whose queue it is in, if any, and limit the bound on calls that the script sets there.
	at    *machine
	limit int
	// room is where it waits instead, under Tappet's dispatch.
	room     *room
	instance *instance
}

// waiting reports whether t has been offered to every machine in vain.
func (t *task) waiting() bool { return t.at != nil || t.room != nil }

func newSimulation(p *Problem, v Variant) *simulation {
	s := &simulation{
		Variant: v, problem: p, random: rand.New(rand.NewPCG(p.Seed, 1)),
		result:    &Result{Latencies: make([]time.Duration, len(p.Chains)), Runs: make([][]Run, len(p.Chains))},
		functions: make([]function, len(p.Functions)), machines: make([]machine, len(p.Machines)),
		byName: map[string]*machine{}, rooms: map[*policy.Plan]*room{}, chains: make([][]task, len(p.Chains)),
	}
	s.events.less = event.before
	for i := range p.Machines {
		m := &p.Machines[i]
		s.machines[i] = machine{Machine: m, index: i, free: m.Capacity, spare: m.Capacity}
		s.byName[m.Name] = &s.machines[i]
	}
	for i := range p.Functions {
		f := &s.functions[i]
		*f = function{Function: &p.Functions[i], index: i, times: new(schedule.Times)}
		f.order = v.Dispatch.order(f.Function, p.Machines)
		if v.Dispatch == Paper {
			f.times.Duration.Add(f.Duration)
			f.times.Setup.Add(f.Setup)
		}
	}
	for i := range p.Chains {
		s.addChain(i)
	}
	return s
}

func (s *simulation) addChain(index int) {
	chain := &s.problem.Chains[index]
	tasks, runs := make([]task, len(chain.Tasks)), make([]Run, len(chain.Tasks))
	for i, given := range chain.Tasks {
		t := &tasks[i]
		*t = task{
			function: &s.functions[given.Function], plan: given.Plan, chain: index, index: i, blockers: len(given.After),
		}
		t.Release = chain.Release
		runs[i].Instance = -1
		for _, before := range given.After {
			tasks[before].next = append(tasks[before].next, t)
		}
		if t.blockers == 0 {
			s.after(chain.Release, event{kind: released, task: t})
		}
	}
	s.chains[index] = tasks
	s.result.Runs[index] = runs
}

func (m *machine) hasSlot() bool { return m.running < cmp.Or(m.Slots, math.MaxInt) }

// admits reports whether m would take t if it had an instance for it.
func (s *simulation) admits(m *machine, t *task) bool {
	return m.hasSlot() && (m.holder == nil || !s.Blocks(&m.holder.Task, &t.Task, s.now))
}

func (i *instance) hasLane() bool { return i.tasks < max(i.function.Concurrency, 1) }

// freeAt is when the first of a busy instance's lanes is free.
func (i *instance) freeAt() time.Duration { return i.lanes[i.firstLane()] }

func (i *instance) firstLane() (first int) {
	for lane, end := range i.lanes {
		if end < i.lanes[first] {
			first = lane
		}
	}
	return first
}
