package lattice

import (
	"cmp"
	"math/big"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

// format prints a polynomial that holds no counter, highest degree first and over one denominator.
func (s *Space) format(p Poly) string {
	if denominator := p.denominator(); denominator.BitLen() > 1 {
		return s.factor(p.scale(new(big.Rat).SetInt(denominator))) + "/" + denominator.String()
	}
	monomials := p.monomials()
	slices.SortStableFunc(monomials, func(a, b monomial) int {
		return cmp.Or(utf8.RuneCountInString(b)-utf8.RuneCountInString(a), p[b].Sign()-p[a].Sign())
	})
	var out strings.Builder
	for i, m := range monomials {
		switch negative := p[m].Sign() < 0; {
		case negative && i == 0:
			out.WriteString("-")
		case negative:
			out.WriteString(" - ")
		case i > 0:
			out.WriteString(" + ")
		}
		text := s.formatTerm(new(big.Rat).Abs(p[m]).RatString(), m)
		s.SpendOnText(text)
		out.WriteString(text)
	}
	return cmp.Or(out.String(), "0")
}

func (s *Space) formatTerm(coefficient string, m monomial) string {
	var factors []string
	if coefficient != "1" || m == "" {
		factors = append(factors, coefficient)
	}
	for _, v := range slices.Compact([]rune(m)) {
		factor := s.name(v)
		if power := strings.Count(m, string(v)); power > 1 {
			factor += "^" + strconv.Itoa(power)
		}
		factors = append(factors, factor)
	}
	return strings.Join(factors, "*")
}

// factor prints p so that it can stand in a product.
func (s *Space) factor(p Poly) string {
	text := s.format(p)
	if len(p) > 1 && p.denominator().BitLen() == 1 || text[0] == '-' {
		return "(" + text + ")"
	}
	return text
}

func (s *Space) divisor(p Poly) string {
	text := s.format(p)
	if strings.ContainsAny(text, " *-") {
		return "(" + text + ")"
	}
	return text
}

// formatCondition prints p >= 0 with no minus sign, where it can.
func (s *Space) formatCondition(p Poly) string {
	left, right := Poly{}, Poly{}
	for m, coefficient := range p {
		if coefficient.Sign() > 0 {
			left[m] = coefficient
		} else {
			right[m] = new(big.Rat).Neg(coefficient)
		}
	}
	if _, ok := left.constant(); ok {
		return s.format(right) + " <= " + s.format(left)
	}
	return s.format(left) + " >= " + s.format(right)
}

// formatPieces prints a count so that it can stand in a product.
func (s *Space) formatPieces(pieces []piece) string {
	texts := make([]string, len(pieces))
	for i, p := range pieces {
		texts[i] = s.formatPiece(p, len(pieces) == 1)
	}
	if len(texts) > 1 {
		return "(" + strings.Join(texts, " + ") + ")"
	}
	return cmp.Or(strings.Join(texts, ""), "0")
}

func (s *Space) formatPiece(p piece, alone bool) string {
	weight := s.factor(p.weight)
	if len(p.when) == 0 {
		return weight
	}
	// A negative factor counts as 0, so a plain loop needs no condition.
	if alone && len(p.when) == 1 && p.weight.denominator().BitLen() == 1 && p.when[0].equal(tighten(p.weight.Plus(-1))) {
		if weight[0] != '(' && strings.Contains(weight, "*") {
			return "(" + weight + ")"
		}
		return weight
	}
	conditions := make([]string, len(p.when))
	for i, condition := range p.when {
		conditions[i] = s.formatCondition(condition)
	}
	text := "[" + strings.Join(conditions, ", ") + "]"
	if weight != "1" {
		text += "*" + weight
	}
	return text
}
