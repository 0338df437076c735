// Package lattice counts, in closed form, the turns that a nest of loops takes.
//
// The turns are the whole-number points of a Region, whose sides are polynomials in counters and parameters.
// A Space sums the counters away one at a time, innermost first, and leaves a Count: polynomials in the parameters
// alone, each with the conditions under which it applies. Values then evaluates a Count exactly.
//
// A Space is for one goroutine while it solves. After that it and its Counts never change, and may be shared.
package lattice

import (
	"fmt"
	"slices"
)

// The limits on solving.
const (
	MaxWork   = 200_000 // operations, each on about one term
	MaxDegree = 32
	// MaxSize bounds the terms and factors of a closed form, and so the work of every evaluation.
	MaxSize = 10_000
	maxBits = 1024
)

// variable numbers the counters by depth, then the parameters, then the derived values.
type variable = rune

// Space holds the variables of one function, and the work that is left for it.
type Space struct {
	counters   int
	params     []string
	derived    []derived
	work, size int
}

// derived is a function of the parameters that no polynomial gives: floor(of/over) or, without over, max(of, 0).
type derived struct {
	of, over *Formula
	text     string
	degree   int
}

// NewSpace makes room for so many nested counters, and for the named parameters.
func NewSpace(counters int, params []string) *Space {
	return &Space{counters: counters, params: params}
}

type limitError struct{ error }

// Within runs solve, and returns an error if it passed a limit. Every method that solves must be called under it.
func (s *Space) Within(solve func()) (err error) {
	// A limit can be met in any multiplication, and an error from each would bury the algebra.
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case limitError:
			err = cause.error
		default:
			panic(cause)
		}
	}()
	solve()
	return nil
}

func refuse(format string, args ...any) { panic(limitError{fmt.Errorf(format, args...)}) }

// Spend counts operations against MaxWork.
func (s *Space) Spend(operations int) {
	s.work += operations
	if s.work > MaxWork {
		refuse("it takes more than %d steps", MaxWork)
	}
}

// SpendOnText counts the operations of making a text.
func (s *Space) SpendOnText(text string) { s.Spend(len(text) / 16) }

// Grow counts terms and factors against MaxSize.
func (s *Space) Grow(size int) {
	s.size += size
	if s.size > MaxSize {
		refuse("its closed form has more than %d terms and factors", MaxSize)
	}
}

// Counter returns the counter of the loop at a depth.
func (s *Space) Counter(depth int) Poly { return single(variable(depth)) }

// Param returns a parameter.
func (s *Space) Param(index int) Poly { return single(variable(s.counters + index)) }

func (s *Space) isCounter(v variable) bool { return int(v) < s.counters }

func (s *Space) firstDerived() int { return s.counters + len(s.params) }

func (s *Space) name(v variable) string {
	if index := int(v) - s.firstDerived(); index >= 0 {
		return s.derived[index].text
	}
	return s.params[int(v)-s.counters]
}

func (s *Space) degree(m monomial) (degree int) {
	for _, v := range m {
		if index := int(v) - s.firstDerived(); index >= 0 {
			degree += s.derived[index].degree
		} else {
			degree++
		}
	}
	return degree
}

// floor returns floor(of/over), for a positive over. Neither may hold a counter.
func (s *Space) floor(of, over Poly) Poly {
	if len(of) == 0 {
		return nil
	}
	if divisor, ok := over.constant(); ok {
		if dividend, ok := of.constant(); ok {
			return Constant(floorOf(quotient(dividend, divisor)))
		}
	}
	return s.derive(of, derived{over: s.Compile(over), text: "floor(" + s.factor(of) + "/" + s.divisor(over) + ")"})
}

// positive returns max(of, 0), which may hold no counter.
func (s *Space) positive(of Poly) Poly {
	if value, ok := of.constant(); !ok {
		return s.derive(of, derived{text: "max(" + s.format(of) + ", 0)"})
	} else if value.Sign() < 0 {
		return nil
	}
	return of
}

func (s *Space) derive(of Poly, d derived) Poly {
	s.Spend(10 + len(d.text) + len(s.derived)/8)
	index := slices.IndexFunc(s.derived, func(known derived) bool { return known.text == d.text })
	if index < 0 {
		d.of = s.Compile(of)
		d.degree = 1
		for m := range of {
			d.degree = max(d.degree, s.degree(m))
		}
		index = len(s.derived)
		s.derived = append(s.derived, d)
	}
	return single(variable(s.firstDerived() + index))
}
