package lattice

import (
	"math/big"
	"slices"
	"strings"
)

// Conditions holds where each of its polynomials is at least 0. Their coefficients are whole numbers.
type Conditions []Poly

// And returns the conditions with more added, leaving out what is plainly implied.
// If they plainly contradict each other, possible is false.
func (s *Space) And(conditions Conditions, more ...Poly) (all Conditions, possible bool) {
	all = slices.Clone(conditions)
	for _, p := range more {
		p = tighten(p)
		s.Spend((1 + len(all)) * (1 + len(p)))
		if s.neverNegative(p) || slices.ContainsFunc(all, func(q Poly) bool { return s.neverNegative(p.Sub(q)) }) {
			continue
		}
		if s.alwaysNegative(p) || slices.ContainsFunc(all, func(q Poly) bool { return s.alwaysNegative(p.Add(q)) }) {
			return nil, false
		}
		all = append(slices.DeleteFunc(all, func(q Poly) bool { return s.neverNegative(q.Sub(p)) }), p)
	}
	return all, true
}

// tighten divides a condition by the common factor of its variables' coefficients: 2i - 3 >= 0 becomes i - 2 >= 0.
func tighten(p Poly) Poly {
	common := new(big.Int)
	for m, coefficient := range p {
		if m != "" {
			common.GCD(nil, nil, common, coefficient.Num())
		}
	}
	if common.BitLen() <= 1 {
		return p
	}
	tight := Poly{}
	for m, coefficient := range p {
		tight.accumulate(m, floorOf(quotient(coefficient, new(big.Rat).SetInt(common))))
	}
	return tight
}

// neverNegative is true only if p is a sum of terms that cannot be negative: of counters, and of squares.
func (s *Space) neverNegative(p Poly) bool {
	for m, coefficient := range p {
		_, rest := s.splitCounters(m)
		if coefficient.Sign() < 0 ||
			strings.ContainsFunc(rest, func(v variable) bool { return strings.Count(rest, string(v))%2 == 1 }) {
			return false
		}
	}
	return true
}

func (s *Space) alwaysNegative(p Poly) bool { return s.neverNegative(p.Neg().Plus(-1)) }

// withoutCommonCounters divides p by the counters in all of its terms. That keeps its sign wherever it is not 0.
func (s *Space) withoutCommonCounters(p Poly) Poly {
	for v := range variable(s.counters) {
		for len(p) > 0 && len(p.powers(v)[0]) == 0 {
			divided := Poly{}
			for m, coefficient := range p {
				divided[strings.Replace(m, string(v), "", 1)] = coefficient
			}
			p = divided
		}
	}
	return p
}
