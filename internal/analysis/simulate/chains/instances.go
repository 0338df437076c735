package chains

import (
	"fmt"
	"slices"
	"time"

	"tappet/internal/scheduling/schedule"
)

// startMinimums gives each machine the instances that it always keeps.
func (s *simulation) startMinimums() error {
	for fi := range s.functions {
		for mi := range s.machines {
			f, m := &s.functions[fi], &s.machines[mi]
			for n := 0; n < f.Min && f.Size <= m.free; n++ {
				if len(s.instances) == MaxTasks {
					return fmt.Errorf("the functions' min comes to more than %d instances", MaxTasks)
				}
				s.create(f, m, -f.Setup).pinned = true
				m.spare -= f.Size
			}
		}
	}
	return nil
}

func (s *simulation) create(f *function, m *machine, at time.Duration) *instance {
	i := &instance{id: len(s.instances), function: f, machine: m, ready: at + f.Setup}
	s.instances = append(s.instances, i)
	f.instances = append(f.instances, i)
	m.instances = append(m.instances, i)
	s.result.Instances = append(s.result.Instances, Instance{
		Function: f.index, Machine: m.index, Created: at, Removed: Forever,
	})
	m.free -= f.Size
	return i
}

func (s *simulation) remove(i *instance) {
	same := func(other *instance) bool { return other == i }
	i.function.instances = slices.DeleteFunc(i.function.instances, same)
	i.machine.instances = slices.DeleteFunc(i.machine.instances, same)
	i.machine.free += i.function.Size
	s.result.Instances[i.id].Removed = s.now
}

// occupy lines a task up in the instance, and returns when it starts.
func (s *simulation) occupy(i *instance, release time.Duration) (start time.Duration) {
	f := i.function
	lane := i.firstLane()
	if len(i.lanes) == 0 || i.lanes[lane] > s.now && len(i.lanes) < f.Concurrency {
		lane = len(i.lanes)
		i.lanes = append(i.lanes, 0)
	}
	start = max(s.now, release, i.ready, i.lanes[lane])
	i.lanes[lane] = start + f.Duration
	i.machine.running++
	i.tasks++
	if i.tasks == 1 && !i.pinned {
		i.machine.spare -= f.Size
	}
	return start
}

func (s *simulation) vacate(i *instance) {
	i.machine.running--
	i.tasks--
	if i.tasks > 0 || i.pinned {
		return
	}
	i.machine.spare += i.function.Size
	i.idleSince = s.now
	if i.function.IdleTimeout > 0 {
		s.after(s.now+i.function.IdleTimeout, event{kind: expired, instance: i})
	}
}

// freeIn is how long a busy instance is expected to stay so. With no duration learned, there is no end in sight.
func (s *simulation) freeIn(i *instance) time.Duration {
	if !i.function.times.Duration.Known() {
		return Forever
	}
	return i.freeAt() - s.now
}

// victims returns the instances that m would remove to make room for one of f.
func (s *simulation) victims(m *machine, f *function) ([]schedule.Idle, int64) {
	s.idle = s.idle[:0]
	if f.Size <= m.free {
		return nil, 0
	}
	for _, i := range m.instances {
		of := i.function
		if i.tasks == 0 && !i.pinned {
			idle := schedule.Idle{
				ID:       i.id,
				Function: of.Name,
				Size:     of.Size,
				Since:    i.idleSince,
				Setup:    of.times.Setup.Value(),
				Family:   len(of.instances),
			}
			s.idle = append(s.idle, idle)
		}
	}
	victims, loss, _ := s.Victims(s.idle, f.Size-m.free)
	return victims, loss
}
