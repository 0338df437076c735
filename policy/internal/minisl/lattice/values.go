package lattice

import (
	"math"
	"math/big"
)

// mantissaBits is how many bits of a whole number a float64 holds.
const mantissaBits = 53

// Values evaluates formulas for one set of arguments, in whole numbers of any size: a closed form subtracts
// large terms to get a small count, which floating point would lose.
// Once used, it can be used again without allocating.
type Values struct {
	space *Space
	// slots has the parameters and then the derived values.
	slots []slot

	sum, total, remainder, spare big.Int
	products                     [2]big.Int
}

type slot struct {
	value big.Int
	known bool
}

// NewValues returns values in which every parameter is unknown.
func (s *Space) NewValues() *Values {
	return &Values{space: s, slots: make([]slot, len(s.params)+len(s.derived))}
}

// Set gives a parameter a whole value, or makes it unknown with NaN. Call Derive once all are set.
func (v *Values) Set(param int, value float64) {
	s := &v.slots[param]
	s.known = !math.IsNaN(value)
	switch {
	case !s.known:
	case math.Abs(value) < 1<<63:
		s.value.SetInt64(int64(value))
	default:
		fraction, exponent := math.Frexp(value)
		s.value.Lsh(v.spare.SetInt64(int64(fraction*(1<<mantissaBits))), uint(exponent-mantissaBits))
	}
}

// Derive computes the values that follow from the parameters.
func (v *Values) Derive() {
	for i, d := range v.space.derived {
		s := &v.slots[len(v.space.params)+i]
		s.known = v.numerator(d.of, &s.value) && (d.over == nil || v.numerator(d.over, &v.sum))
		switch {
		case !s.known:
		case d.over == nil && s.value.Sign() >= 0:
		case d.over == nil || v.sum.Sign() <= 0:
			// A quotient is used only under the condition that its divisor is positive.
			s.value.SetInt64(0)
		default:
			s.value.QuoRem(v.spare.Set(&s.value), &v.sum, &v.remainder)
			if v.remainder.Sign() < 0 {
				s.value.Sub(&s.value, one)
			}
		}
	}
}

var one = big.NewInt(1)

// Sign returns -1, 0 or 1.
func (v *Values) Sign(f *Formula) (sign int, known bool) {
	known = v.numerator(f, &v.sum)
	return v.sum.Sign(), known
}

// numerator sets sum to the formula times its denominator, and reports whether that is known.
func (v *Values) numerator(f *Formula, sum *big.Int) bool {
	sum.SetInt64(0)
	for _, t := range f.terms {
		product := t.coefficient
		known := true
		next := 0
		for _, factor := range t.factors {
			if s := &v.slots[factor]; s.known {
				// math/big allocates if a product overwrites one of its factors.
				product = v.products[next].Mul(product, &s.value)
				next = 1 - next
			} else {
				known = false
			}
		}
		if !known && product.Sign() != 0 {
			return false
		}
		sum.Add(sum, product)
	}
	return true
}

// Count returns the count, rounded up and at most math.MaxFloat64, or NaN if it depends on an unknown parameter.
func (v *Values) Count(c *Count) float64 {
	v.total.SetInt64(0)
	for _, p := range c.pieces {
		holds, known := v.allHold(p.when)
		if !holds {
			continue
		}
		if !v.numerator(p.weight, &v.sum) || !known && v.sum.Sign() != 0 {
			return math.NaN()
		}
		v.spare.QuoRem(&v.sum, p.weight.denominator, &v.remainder)
		if v.remainder.Sign() != 0 {
			// Turns are whole, so this is the single piece of AtLeastZero.
			return RoundUp(new(big.Rat).SetFrac(&v.sum, p.weight.denominator))
		}
		v.total.Add(&v.total, &v.spare)
	}
	return v.roundedTotal()
}

// allHold is false if some condition surely fails.
func (v *Values) allHold(conditions []*Formula) (holds, known bool) {
	known = true
	for _, condition := range conditions {
		sign, ok := v.Sign(condition)
		if ok && sign < 0 {
			return false, true
		}
		known = known && ok
	}
	return true, known
}

func (v *Values) roundedTotal() float64 {
	dropped := max(v.total.BitLen()-mantissaBits, 0)
	mantissa := v.spare.Rsh(&v.total, uint(dropped)).Int64()
	if v.total.TrailingZeroBits() < uint(dropped) {
		mantissa++
	}
	return min(math.Ldexp(float64(mantissa), dropped), math.MaxFloat64)
}

// RoundUp returns the least float64 that is not below r, or math.MaxFloat64 if there is none.
func RoundUp(r *big.Rat) float64 {
	f, exact := r.Float64()
	f = min(f, math.MaxFloat64)
	if !exact && new(big.Rat).SetFloat64(f).Cmp(r) < 0 {
		f = math.Nextafter(f, math.MaxFloat64)
	}
	return f
}
