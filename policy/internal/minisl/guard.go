package minisl

import (
	"tappet/policy/internal/minisl/lattice"
	"tappet/policy/internal/minisl/syntax"
)

// truth is ordered so that "and" is the minimum, "or" the maximum, and "not" the negative.
type truth int

const (
	no truth = iota - 1
	maybe
	yes
)

// signs says whether a comparison holds when its left side is below, equal to and above its right.
var signs = map[syntax.Op][3]truth{
	"<": {yes, no, no}, "<=": {yes, yes, no}, "==": {no, yes, no},
	">": {no, no, yes}, ">=": {no, yes, yes}, "!=": {yes, no, yes},
}

// guard is a condition on the arguments alone: a logical operator on x and y, or a test of a difference's sign.
type guard struct {
	op         syntax.Op
	x, y       *guard
	difference *lattice.Formula
	holds      [3]truth
}

func (g *guard) eval(values *lattice.Values) truth {
	switch g.op {
	case syntax.Not:
		return -g.x.eval(values)
	case "&&":
		return min(g.x.eval(values), g.y.eval(values))
	case "||":
		return max(g.x.eval(values), g.y.eval(values))
	}
	if sign, known := values.Sign(g.difference); known {
		return g.holds[sign+1]
	}
	return maybe
}

func (s *solver) guard(e *syntax.Expr) *guard {
	switch e.Op {
	case syntax.Not:
		return &guard{op: e.Op, x: s.guard(e.X)}
	case "&&", "||":
		return &guard{op: e.Op, x: s.guard(e.X), y: s.guard(e.Y)}
	}
	difference, holds := s.comparison(e)
	return &guard{difference: s.space.Compile(difference), holds: holds}
}

// comparison reads a bare number as true unless it is 0.
func (s *solver) comparison(e *syntax.Expr) (difference lattice.Poly, holds [3]truth) {
	if holds, ok := signs[e.Op]; ok {
		return s.poly(e.X).Sub(s.poly(e.Y)), holds
	}
	return s.poly(e), signs["!="]
}

// narrow returns the parts of the cases in which a guard has the wanted truth.
// They do not overlap, so their turns add up.
func (s *solver) narrow(cases []lattice.Conditions, e *syntax.Expr, want truth) (parts []lattice.Conditions) {
	s.space.Spend(1)
	switch {
	case len(cases) == 0:
		return nil
	case e.Op == syntax.Not:
		return s.narrow(cases, e.X, -want)
	case e.Op == "&&" && want == yes, e.Op == "||" && want == no:
		return s.narrow(s.narrow(cases, e.X, want), e.Y, want)
	case e.Op == "&&", e.Op == "||":
		return append(s.narrow(cases, e.X, want), s.narrow(s.narrow(cases, e.X, -want), e.Y, want)...)
	}
	for _, alternative := range alternatives(s.comparison(e))[want] {
		for _, conditions := range cases {
			if part, possible := s.space.And(conditions, alternative...); possible {
				parts = append(parts, part)
			}
		}
	}
	return parts
}

// alternatives cuts the values of a difference into ranges, by whether a comparison holds in them.
func alternatives(difference lattice.Poly, holds [3]truth) map[truth][]lattice.Conditions {
	atLeast := difference
	atMost := difference.Neg()
	below, equal, above := holds[0], holds[1], holds[2]
	switch equal {
	case below:
		return map[truth][]lattice.Conditions{below: {{atMost}}, above: {{atLeast.Plus(-1)}}}
	case above:
		return map[truth][]lattice.Conditions{below: {{atMost.Plus(-1)}}, above: {{atLeast}}}
	}
	return map[truth][]lattice.Conditions{equal: {{atLeast, atMost}}, below: {{atMost.Plus(-1)}, {atLeast.Plus(-1)}}}
}
