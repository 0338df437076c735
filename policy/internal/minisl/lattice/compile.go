package lattice

import "math/big"

// Formula is a polynomial with no counters, laid out for evaluation.
type Formula struct {
	terms       []term
	denominator *big.Int
}

type term struct {
	coefficient *big.Int
	// factors index the parameters and then the derived values.
	factors []int
}

// Count is a number of turns, as a function of the parameters.
type Count struct {
	pieces []compiledPiece
	text   string
	size   int
}

type compiledPiece struct {
	weight *Formula
	when   []*Formula
}

// String prints the count so that it can stand in a product.
func (c *Count) String() string { return c.text }

// IsZero reports whether the count is plainly 0, whatever the parameters.
func (c *Count) IsZero() bool { return len(c.pieces) == 0 }

// Use charges for evaluating and printing a count in one more place.
func (s *Space) Use(c *Count) {
	s.Grow(c.size)
	s.SpendOnText(c.text)
}

// Compile prepares a polynomial that holds no counter.
func (s *Space) Compile(p Poly) *Formula {
	s.Spend(len(p))
	formula := &Formula{denominator: p.denominator()}
	p = p.scale(new(big.Rat).SetInt(formula.denominator))
	for _, m := range p.monomials() {
		t := term{coefficient: p[m].Num()}
		for _, v := range m {
			t.factors = append(t.factors, int(v)-s.counters)
		}
		s.Grow(1 + len(t.factors))
		formula.terms = append(formula.terms, t)
	}
	return formula
}

func (s *Space) compileCount(pieces []piece) *Count {
	count := &Count{text: s.formatPieces(pieces)}
	before := s.size
	for _, p := range pieces {
		compiled := compiledPiece{weight: s.Compile(p.weight)}
		for _, condition := range p.when {
			compiled.when = append(compiled.when, s.Compile(condition))
		}
		count.pieces = append(count.pieces, compiled)
	}
	// A count costs nothing until it is used.
	count.size = s.size - before
	s.size = before
	return count
}
