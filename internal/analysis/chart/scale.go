package chart

import (
	"math"
	"strconv"
)

// scale is an axis that starts and ends on a tick.
type scale struct {
	from, step float64
	steps      int
}

// newScale covers low to high in about six steps of 1, 2 or 5 times a power of ten.
func newScale(low, high float64) scale {
	rough := (high - low) / 6
	if rough < 1/largest {
		rough = 1
	}
	power := math.Pow(10, math.Floor(math.Log10(rough)))
	step := 10 * power
	for _, factor := range []float64{5, 2, 1} {
		if factor*power >= rough {
			step = factor * power
		}
	}
	from := math.Floor(low/step) * step
	return scale{from, step, max(int(math.Ceil((high-from)/step)), 1)}
}

func (s scale) ticks() []float64 {
	ticks := make([]float64, s.steps+1)
	for i := range ticks {
		ticks[i] = s.from + float64(i)*s.step
	}
	return ticks
}

// share is how far along the axis value lies, from 0 to 1.
func (s scale) share(value float64) float64 { return (value - s.from) / (s.step * float64(s.steps)) }

// number rounds off the error that adding up steps leaves.
func number(tick float64) string { return strconv.FormatFloat(tick, 'g', 9, 64) }
