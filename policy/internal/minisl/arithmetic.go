package minisl

import "math"

// smallestExact is a product below which its rounding error may itself be too small to represent.
const smallestExact = 0x1p-900

// add rounds upward. An unreachable service outweighs an unknown one, since no value could make up for it.
func add(a, b float64) float64 {
	if math.IsInf(a, 1) || math.IsInf(b, 1) {
		return math.Inf(1)
	}
	total := a + b
	return settle(total, total-max(a, b) < min(a, b))
}

// multiply rounds upward. Times is finite and positive, or unknown.
func multiply(times, each float64) float64 {
	if each == 0 || math.IsInf(each, 1) {
		return each
	}
	total := float64(times * each) // The conversion keeps the compiler from fusing this with what follows.
	return settle(total, total < smallestExact || math.FMA(times, each, -total) > 0)
}

// settle rounds up a result that fell short, and keeps +Inf to mean unreachable.
func settle(result float64, short bool) float64 {
	if short {
		result = math.Nextafter(result, math.MaxFloat64)
	}
	return min(result, math.MaxFloat64)
}
