package lattice

import "slices"

// Loop runs its counter from 0 up to, and not including, Bound.
type Loop struct {
	Depth int
	Bound Poly
}

// Region is the turns of a nest of loops, outermost first, in which one of the Cases holds. No two cases hold together.
type Region struct {
	Loops []Loop
	Cases []Conditions
}

// piece is a weight that counts wherever its conditions hold. Counters are never negative, which goes unstated.
type piece struct {
	weight Poly
	when   Conditions
}

// Count returns the number of turns in a region, or nil if it finds no exact closed form.
func (s *Space) Count(region Region) *Count {
	var pieces []piece
	for _, when := range region.Cases {
		pieces = append(pieces, piece{whole(1), when})
	}
	// Each loop's end is a side from the start, so that it follows along when a counter is split by remainders.
	for _, loop := range region.Loops {
		pieces = s.restrict(pieces, loop.Bound.Sub(s.Counter(loop.Depth)).Plus(-1))
	}
	for _, loop := range slices.Backward(region.Loops) {
		var summed []piece
		for _, p := range pieces {
			parts, ok := s.sumOver(p, variable(loop.Depth))
			if !ok {
				return nil
			}
			summed = append(summed, parts...)
		}
		pieces = s.merge(summed)
	}
	return s.compileCount(pieces)
}

// Box returns a count that is at least that of the loops, by giving each the longest run that it could have.
func (s *Space) Box(loops []Loop) *Count {
	last := map[variable]Poly{}
	turns := whole(1)
	for _, loop := range loops {
		factors := Poly{}
		for m := range loop.Bound {
			counters, _ := s.splitCounters(m)
			factors[counters] = nil
		}
		var longest Poly
		for _, counters := range factors.monomials() {
			term := s.coefficientOf(loop.Bound, counters)
			if counters != "" {
				term = s.positive(term)
			}
			for _, v := range counters {
				term = s.Mul(term, last[v])
			}
			longest = longest.Add(term)
		}
		// If this loop is empty its last turn is nonsense, but the whole product is then 0.
		longest = s.positive(longest)
		last[variable(loop.Depth)] = longest.Plus(-1)
		turns = s.Mul(turns, longest)
	}
	return s.compileCount([]piece{{weight: turns}})
}

// coefficientOf returns what multiplies exactly these counters in p.
func (s *Space) coefficientOf(p Poly, counters monomial) Poly {
	s.Spend(len(p))
	result := Poly{}
	for m, coefficient := range p {
		if own, rest := s.splitCounters(m); own == counters {
			result[rest] = coefficient
		}
	}
	return result
}

// AtLeastZero returns max(p, 0), for a p that holds no counter and may have fractions in it.
func (s *Space) AtLeastZero(p Poly) *Count {
	formula := s.Compile(p)
	return &Count{pieces: []compiledPiece{{formula, []*Formula{formula}}}, text: s.factor(p)}
}

func (s *Space) restrict(pieces []piece, more ...Poly) (kept []piece) {
	for _, p := range pieces {
		if when, possible := s.And(p.when, more...); possible {
			kept = append(kept, piece{p.weight, when})
		}
	}
	return kept
}

// merge adds up the pieces that have the same conditions.
func (s *Space) merge(pieces []piece) (merged []piece) {
	for _, p := range pieces {
		s.Spend(len(p.weight) + len(merged)/8)
		if i := slices.IndexFunc(merged, func(q piece) bool { return slices.EqualFunc(p.when, q.when, Poly.equal) }); i >= 0 {
			merged[i].weight = merged[i].weight.Add(p.weight)
		} else {
			merged = append(merged, p)
		}
	}
	return slices.DeleteFunc(merged, func(p piece) bool { return len(p.weight) == 0 })
}
