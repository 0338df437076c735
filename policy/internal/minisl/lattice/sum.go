package lattice

import (
	"math/big"
	"slices"
)

// maxStride is the largest coefficient for which an outer counter is split by its remainders.
const maxStride = 16

// span is a piece while its conditions on one counter are turned into limits: from <= counter < to, for each of them.
type span struct {
	piece
	from, to []Poly
}

// sumOver sums a piece over the counter v. It fails if a condition cannot be solved for v.
func (s *Space) sumOver(p piece, v variable) (parts []piece, ok bool) {
	if outer, stride := s.obstacle(p, v); stride > 0 {
		for remainder := range stride {
			for _, part := range s.stride(p, outer, stride, remainder) {
				summed, ok := s.sumOver(part, v)
				if !ok {
					return nil, false
				}
				parts = append(parts, summed...)
			}
		}
		return parts, true
	}
	spans := []span{{piece: piece{weight: p.weight}, from: []Poly{nil}}}
	for _, condition := range p.when {
		var next []span
		for _, current := range spans {
			limited, ok := s.limit(current, condition, v)
			if !ok {
				return nil, false
			}
			next = append(next, limited...)
		}
		spans = next
	}
	sum := s.sumBelow(p.weight, v)
	for _, current := range spans {
		parts = append(parts, s.between(current, sum, v)...)
	}
	return parts, true
}

// obstacle finds an outer counter that would end up inside a floor, as j does in 2v <= j, and the divisor.
func (s *Space) obstacle(p piece, v variable) (outer variable, stride int64) {
	for _, condition := range p.when {
		powers := condition.powers(v)
		if len(powers) != 2 {
			continue
		}
		slope, ok := powers[1].constant()
		if !ok || slope.Num().CmpAbs(big.NewInt(maxStride)) > 0 {
			continue
		}
		_, rest := divide(powers[0], slope)
		for _, m := range rest.monomials() {
			// Splitting the first counter of a product leaves the next, so this ends.
			if counters, _ := s.splitCounters(m); counters != "" {
				return []rune(counters)[0], new(big.Int).Abs(slope.Num()).Int64()
			}
		}
	}
	return 0, 0
}

// stride keeps the turns in which outer leaves a remainder, and lets it count those turns instead.
func (s *Space) stride(p piece, outer variable, stride, remainder int64) []piece {
	value := single(outer).scale(big.NewRat(stride, 1)).Plus(remainder)
	var when Conditions
	for _, condition := range p.when {
		when = append(when, s.substitute(condition, outer, value))
	}
	return s.restrict([]piece{{weight: s.substitute(p.weight, outer, value)}}, when...)
}

// divide returns the terms of p that a number divides, divided, and the others as they are.
func divide(p Poly, by *big.Rat) (exact, rest Poly) {
	exact, rest = Poly{}, Poly{}
	for m, coefficient := range p {
		if q := quotient(coefficient, by); q.IsInt() {
			exact[m] = q
		} else {
			rest[m] = coefficient
		}
	}
	return exact, rest
}

// limit adds one condition to a span. Where the sign of v's coefficient depends on a parameter,
// it gives a span for each sign.
func (s *Space) limit(current span, condition Poly, v variable) (spans []span, ok bool) {
	powers := condition.powers(v)
	if len(powers) > 2 || len(powers) == 2 && s.hasCounter(powers[1]) {
		return nil, false
	}
	offset := powers[0]
	slope := Poly{}
	if len(powers) == 2 {
		slope = powers[1]
	}
	if when, possible := s.And(current.when, slope, slope.Neg(), offset); possible {
		spans = append(spans, span{piece{current.weight, when}, current.from, current.to})
	}
	if when, possible := s.And(current.when, slope.Plus(-1)); possible {
		q, ok := s.floorQuotient(offset, slope)
		if !ok {
			return nil, false
		}
		spans = append(spans, span{piece{current.weight, when}, append(slices.Clip(current.from), q.Neg()), current.to})
	}
	if when, possible := s.And(current.when, slope.Neg().Plus(-1)); possible {
		q, ok := s.floorQuotient(offset, slope.Neg())
		if !ok {
			return nil, false
		}
		spans = append(spans, span{piece{current.weight, when}, current.from, append(slices.Clip(current.to), q.Plus(1))})
	}
	return spans, true
}

// floorQuotient returns floor(of/over), unless that would put a counter inside the floor.
func (s *Space) floorQuotient(of, over Poly) (Poly, bool) {
	var exact Poly
	if divisor, ok := over.constant(); ok {
		exact, of = divide(of, divisor)
	}
	if s.hasCounter(of) {
		return nil, false
	}
	return exact.Add(s.floor(of, over)), true
}

// between gives a piece for each choice of the greatest lower limit and the least upper one. A tie goes to the first.
func (s *Space) between(current span, sum Poly, v variable) (parts []piece) {
	for i, from := range current.from {
		for j, to := range current.to {
			var chosen Conditions
			for k, other := range current.from {
				chosen = append(chosen, from.Sub(other).Plus(tieBreak(k, i)))
			}
			for k, other := range current.to {
				chosen = append(chosen, other.Sub(to).Plus(tieBreak(k, j)))
			}
			// An empty run sums to 0, so its condition is needed only where the length could be negative.
			if length := s.withoutCommonCounters(to.Sub(from)); !s.neverNegative(length) {
				chosen = append(chosen, length.Plus(-1))
			}
			if when, possible := s.And(current.when, chosen...); possible {
				parts = append(parts, piece{s.substitute(sum, v, to).Sub(s.substitute(sum, v, from)), when})
			}
		}
	}
	return parts
}

func tieBreak(other, chosen int) int64 {
	if other < chosen {
		return -1
	}
	return 0
}
