package scale

import "slices"

// maxSearches bounds the work that a round spends on moving neighbours. Guarantees do not depend on it.
const maxSearches = 2000

// makeRoom grants f an instance by moving neighbours to other workers that they may use.
func (r *round) makeRoom(f *function) bool {
	for i := 0; i < len(f.seats) && r.searches > 0; i++ {
		if s := &f.seats[i]; s.keep < f.perWorker() && r.vacate(s) {
			s.grant(1)
			return true
		}
	}
	return false
}

// vacate moves neighbours away until s has room for one more instance, or else leaves all as it was.
func (r *round) vacate(s *seat) bool {
	r.searches--
	var moves [][2]*seat
	for _, from := range s.w.seats {
		for from.keep > 0 && from != s && !from.f.unmovable && from.relieves(s) {
			r.searches--
			to := from.f.bestSeat(s.w)
			if to == nil {
				from.f.unmovable = len(moves) == 0 && !from.fits()
				break
			}
			from.grant(-1)
			to.grant(1)
			moves = append(moves, [2]*seat{from, to})
		}
	}
	if s.fits() {
		return true
	}
	for _, move := range moves {
		move[1].grant(-1)
		move[0].grant(1)
	}
	return false
}

// relieves reports whether moving s's instances away would free a resource that the other seat lacks.
func (s *seat) relieves(other *seat) bool {
	need := other.f.Size
	free := s.w.free
	return s.f.Size.CPU > 0 && need.CPU > free.CPU || s.f.Size.Memory > 0 && need.Memory > free.Memory
}

// enforceGuarantees gives a function that is still under its guarantee its own part of a worker, taken from functions
// that hold more than their part there. No function loses its own part, so the loop ends.
func (r *round) enforceGuarantees() {
	for again := true; again; {
		again = false
		for _, f := range r.functions {
			for i := 0; i < len(f.seats) && f.Granted < f.Guaranteed; i++ {
				for s := &f.seats[i]; s.keep < s.guaranteed && f.Granted < f.Guaranteed && s.evict(); again = true {
					s.grant(1)
				}
			}
		}
	}
}

func (s *seat) evict() bool {
	for _, other := range slices.Backward(s.w.seats) {
		for other.keep > other.guaranteed && other.relieves(s) {
			other.grant(-1)
		}
	}
	return s.fits()
}

// promote moves instances to earlier tiers that have room, since calls are offered there first.
func (r *round) promote() (moved bool) {
	for _, f := range r.functions {
		for i := len(f.seats) - 1; i > 0 && f.seats[i].tier > f.seats[0].tier; i-- {
			for from := &f.seats[i]; from.keep > 0; moved = true {
				to := f.bestSeat(from.w)
				if to == nil || to.tier >= from.tier {
					break
				}
				from.grant(-1)
				to.grant(1)
			}
		}
	}
	return moved
}
