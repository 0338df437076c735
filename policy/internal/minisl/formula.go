package minisl

import (
	"tappet/policy/internal/minisl/lattice"
	"tappet/policy/internal/minisl/syntax"
)

// amount solves the short form. A number of calls below zero counts as zero, like a loop that takes no turn.
func (s *solver) amount(e *syntax.Expr) node {
	s.at = e.Pos
	switch {
	case e.Op == syntax.Number:
		return number(lattice.RoundUp(e.Value))
	case e.Op == syntax.Param:
		s.used |= e.Params
		return argument{e.Index, e.Text}
	case e.Op == syntax.Service:
		return s.service(e.Index)
	case e.Op == syntax.Max:
		return maximum{s.amount(e.X), s.amount(e.Y)}
	case e.Op == "+" && !isDifference(e):
		return total(s.amount(e.X), s.amount(e.Y))
	case e.Op == "*" && e.X.HasService():
		return product{s.amount(e.Y), s.amount(e.X)}
	case e.Op == "*":
		return product{s.amount(e.X), s.amount(e.Y)}
	}
	return &turns{count: s.space.AtLeastZero(s.poly(e))}
}

// isDifference finds a sum such as "1 - m + r", which must be added up before it is held at zero.
func isDifference(e *syntax.Expr) bool {
	return !e.HasService() && !e.Has(syntax.Max) && (e.Has("-") || e.Has(syntax.Negate))
}
