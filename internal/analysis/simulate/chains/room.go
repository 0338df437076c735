package chains

import "tappet/policy"

// room is the tasks of one plan that wait in Tappet's gateway.
type room struct {
	tasks int
	// permitted are the plan's machines.
	permitted []*machine
}

func (s *simulation) roomOf(plan *policy.Plan) *room {
	if s.rooms[plan] == nil {
		r := &room{}
		for i := range s.machines {
			if m := &s.machines[i]; permits(plan, m.Name) {
				r.permitted = append(r.permitted, m)
			}
		}
		s.rooms[plan] = r
	}
	return s.rooms[plan]
}

// enterRoom reports whether t may wait. It waits for room on some machine, but not for a rule to hold.
func (s *simulation) enterRoom(t *task) bool {
	r := s.roomOf(t.plan)
	worthWaiting := func(c choice) bool {
		return c.machine.fits(t.function) && (c.limit == 0 || c.machine.running < c.limit)
	}
	full := s.problem.Queue > 0 && r.tasks >= s.problem.Queue*len(r.permitted)
	if full || s.choose(t, worthWaiting, false).machine == nil {
		return false
	}
	t.room = r
	r.tasks++
	return true
}

// saveRoomFor has machines keep their room for an overdue task. One in the gateway has a ticket at every machine.
func (s *simulation) saveRoomFor(t *task) {
	machines := []*machine{s.home(t)}
	if t.room != nil {
		machines = t.room.permitted
	}
	for _, m := range machines {
		if m.holder == nil && m.fits(t.function) {
			m.holder = t
		}
	}
}
