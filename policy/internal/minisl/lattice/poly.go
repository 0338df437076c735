package lattice

import (
	"maps"
	"math/big"
	"slices"
	"strings"
)

// monomial is a product of variables, one rune each, in order. The empty one is 1.
type monomial = string

// Poly is a polynomial. It holds no zero coefficient, and neither it nor its coefficients change once it is made.
type Poly map[monomial]*big.Rat

// Constant returns the polynomial that is always value.
func Constant(value *big.Rat) Poly {
	p := Poly{}
	p.accumulate("", value)
	return p
}

func whole(n int64) Poly { return Constant(big.NewRat(n, 1)) }

func single(v variable) Poly { return Poly{string(v): big.NewRat(1, 1)} }

// accumulate adds a term to a polynomial that is still being made.
func (p Poly) accumulate(m monomial, coefficient *big.Rat) {
	if old, ok := p[m]; ok {
		coefficient = new(big.Rat).Add(old, coefficient)
	}
	p[m] = coefficient
	if coefficient.Sign() == 0 {
		delete(p, m)
	}
}

// Add returns p + q.
func (p Poly) Add(q Poly) Poly {
	sum := make(Poly, len(p)+len(q))
	maps.Copy(sum, p)
	for m, coefficient := range q {
		sum.accumulate(m, coefficient)
	}
	return sum
}

// Sub returns p - q.
func (p Poly) Sub(q Poly) Poly { return p.Add(q.Neg()) }

// Neg returns -p.
func (p Poly) Neg() Poly {
	negated := make(Poly, len(p))
	for m, coefficient := range p {
		negated[m] = new(big.Rat).Neg(coefficient)
	}
	return negated
}

// Plus returns p + n.
func (p Poly) Plus(n int64) Poly { return p.Add(whole(n)) }

// scale multiplies by a factor other than zero.
func (p Poly) scale(factor *big.Rat) Poly {
	scaled := make(Poly, len(p))
	for m, coefficient := range p {
		scaled[m] = new(big.Rat).Mul(coefficient, factor)
	}
	return scaled
}

// Mul returns p * q.
func (s *Space) Mul(p, q Poly) Poly {
	s.Spend(1 + len(p)*len(q))
	product := Poly{}
	for m, a := range p {
		for n, b := range q {
			variables := []rune(m + n)
			slices.Sort(variables)
			product.accumulate(string(variables), new(big.Rat).Mul(a, b))
		}
	}
	for m := range product {
		if s.degree(m) > MaxDegree {
			refuse("its polynomial has a degree above %d", MaxDegree)
		}
	}
	for _, coefficient := range product {
		if max(coefficient.Num().BitLen(), coefficient.Denom().BitLen()) > maxBits {
			refuse("it needs numbers of more than %d bits", maxBits)
		}
	}
	return product
}

func (p Poly) constant() (*big.Rat, bool) {
	if len(p) == 0 {
		return new(big.Rat), true
	}
	value, ok := p[""]
	return value, ok && len(p) == 1
}

func (p Poly) equal(q Poly) bool {
	return maps.EqualFunc(p, q, func(a, b *big.Rat) bool { return a.Cmp(b) == 0 })
}

// powers returns the coefficients of p as a polynomial in v, lowest power first. There is always at least one.
func (p Poly) powers(v variable) []Poly {
	powers := []Poly{{}}
	for m, coefficient := range p {
		power := strings.Count(m, string(v))
		for len(powers) <= power {
			powers = append(powers, Poly{})
		}
		powers[power][strings.ReplaceAll(m, string(v), "")] = coefficient
	}
	return powers
}

func (s *Space) substitute(p Poly, v variable, value Poly) (result Poly) {
	for _, coefficient := range slices.Backward(p.powers(v)) {
		s.Spend(len(coefficient))
		result = s.Mul(result, value).Add(coefficient)
	}
	return result
}

// sumBelow returns the sum of p over 0 <= v < n, as a polynomial in which v stands for n.
func (s *Space) sumBelow(p Poly, v variable) (sum Poly) {
	// The sum of v^k is n^(k+1)/(k+1) plus lower powers. Take that top term, remove what it accounts for, and repeat.
	for len(p) > 0 {
		powers := p.powers(v)
		top := powers[len(powers)-1].scale(big.NewRat(1, int64(len(powers))))
		for range powers {
			top = s.Mul(top, single(v))
		}
		sum = sum.Add(top)
		p = p.Sub(s.substitute(top, v, single(v).Plus(1)).Sub(top))
	}
	return sum
}

// splitCounters cuts a monomial into its counters and the rest.
func (s *Space) splitCounters(m monomial) (counters, rest monomial) {
	rest = strings.TrimLeftFunc(m, s.isCounter)
	return m[:len(m)-len(rest)], rest
}

func (s *Space) hasCounter(p Poly) bool {
	for m := range p {
		if strings.ContainsFunc(m, s.isCounter) {
			return true
		}
	}
	return false
}

func (p Poly) monomials() []monomial { return slices.Sorted(maps.Keys(p)) }

// denominator is the least number that makes every coefficient whole.
func (p Poly) denominator() *big.Int {
	multiple := big.NewInt(1)
	for _, coefficient := range p {
		common := new(big.Int).GCD(nil, nil, multiple, coefficient.Denom())
		multiple.Mul(multiple, common.Quo(coefficient.Denom(), common))
	}
	return multiple
}

func quotient(a, b *big.Rat) *big.Rat { return new(big.Rat).Quo(a, b) }

func floorOf(r *big.Rat) *big.Rat { return new(big.Rat).SetInt(new(big.Int).Div(r.Num(), r.Denom())) }
