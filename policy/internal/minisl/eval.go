package minisl

import (
	"math"
	"math/bits"

	"tappet/policy/internal/minisl/lattice"
)

// maxFractions is how many fractional arguments are tried both ways. Each doubles the work, so any more are unknown.
const maxFractions = 4

// evaluation is the scratch space of one call of Eval.
type evaluation struct {
	args      []float64
	latencies []float64
	values    *lattice.Values
	// known has a bit for each parameter that has a whole value.
	known uint64
}

// Eval returns the cost in milliseconds. It asks for each value at most once.
func (c *Cost) Eval(arg, latency func(name string) (float64, bool)) (ms float64, known bool) {
	e, ok := c.evaluations.Get().(*evaluation)
	if !ok {
		e = &evaluation{
			args: make([]float64, len(c.fn.Params)), latencies: make([]float64, len(c.fn.Services)), values: c.space.NewValues(),
		}
	}
	defer c.evaluations.Put(e)
	// Reading every latency now keeps the callbacks out of e, so that a caller's closures stay on its stack.
	for i, service := range c.fn.Services {
		if e.latencies[i], ok = latency(service); !ok || e.latencies[i] < 0 {
			e.latencies[i] = math.NaN()
		}
	}
	fractions := c.readArguments(e, arg)
	ms = c.worst(e, fractions)
	if math.IsNaN(ms) {
		return 0, false
	}
	return ms, true
}

// readArguments returns a bit for each argument that lies between two whole numbers and is still to be set.
func (c *Cost) readArguments(e *evaluation, arg func(string) (float64, bool)) (fractions uint64) {
	e.known = 0
	for rest := c.used; rest != 0; rest &= rest - 1 {
		i := bits.TrailingZeros64(rest)
		value, ok := arg(c.fn.Params[i])
		if !ok || math.IsInf(value, 0) {
			value = math.NaN()
		}
		e.args[i] = value
		switch {
		case math.IsNaN(value) || c.whole&(1<<i) == 0:
			e.values.Set(i, math.NaN())
			continue
		case value == math.Floor(value):
			e.values.Set(i, value)
		case bits.OnesCount64(fractions) < maxFractions:
			fractions |= 1 << i
		default:
			e.values.Set(i, math.NaN())
			continue
		}
		e.known |= 1 << i
	}
	return fractions
}

// worst tries each fraction rounded both ways, since a larger argument can as well lower a cost as raise it.
func (c *Cost) worst(e *evaluation, fractions uint64) float64 {
	if fractions == 0 {
		e.values.Derive()
		return c.root.eval(e)
	}
	i := bits.TrailingZeros64(fractions)
	rest := fractions & (fractions - 1)
	e.values.Set(i, math.Floor(e.args[i]))
	below := c.worst(e, rest)
	e.values.Set(i, math.Ceil(e.args[i]))
	return math.Max(below, c.worst(e, rest))
}
