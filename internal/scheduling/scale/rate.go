package scale

import "math"

const (
	epochSeconds  = 10
	windowSeconds = 5
	// newestWeight is the weight of the last epoch in the average.
	newestWeight = 0.5
	// averageSeconds is the length of a plain count that is as noisy as that average.
	averageSeconds = epochSeconds * (2 - newestWeight) / newestWeight
	// surprise is how many standard deviations tell a change of rate from the noise of Poisson arrivals.
	surprise = 4
	// idleRate is the rate under which a function counts as unused.
	idleRate = 1.0 / 600
)

type span struct{ seconds, calls float64 }

func (s span) plus(other span) span { return span{s.seconds + other.seconds, s.calls + other.calls} }

func (s span) rate() float64 { return s.calls / s.seconds }

// deviations is how far the count lies above that expected at rate.
// Square roots make Poisson noise the same at any rate.
func (s span) deviations(rate float64) float64 {
	return 2 * (math.Sqrt(s.calls) - math.Sqrt(rate*s.seconds))
}

type rateEstimator struct {
	window []span
	epoch  span
	// average is the EWMA of epochs. Until it is settled, the epoch under way stands in for it.
	average float64
	settled bool
	// held follows the average up at once, and down only when the fall is more than noise.
	held float64
}

// tick reports whether an epoch ended.
func (r *rateEstimator) tick(last span) bool {
	r.epoch = r.epoch.plus(last)
	if burst, found := r.burst(last); found {
		r.epoch, r.settled = burst, false
	}
	if !r.settled {
		r.average, r.held = r.epoch.rate(), r.epoch.rate()
	}
	if r.epoch.seconds < epochSeconds {
		return false
	}
	if r.epoch.deviations(r.average) < -surprise {
		r.average = r.epoch.rate()
	}
	r.average += newestWeight * (r.epoch.rate() - r.average)
	if r.average < idleRate {
		r.average = 0
	}
	if r.average < r.held/4 || r.held-r.average > surprise*noise(r.held) {
		// A fall is first seen in a low epoch, so stop short of it.
		r.held = min(r.held, r.average+2*noise(r.average))
	}
	r.held = max(r.held, r.average)
	r.epoch = span{}
	r.settled = r.average > 0
	return true
}

// burst slides the short window on, and returns its most surprising end, if any is a surprise.
func (r *rateEstimator) burst(last span) (burst span, found bool) {
	r.window = append(r.window, last)
	most := float64(surprise)
	recent := span{}
	for i := len(r.window) - 1; i >= 0; i-- {
		recent = recent.plus(r.window[i])
		if d := recent.deviations(r.held); d > most {
			most = d
			burst = recent
			found = true
		}
		if recent.seconds >= windowSeconds {
			r.window = r.window[i:]
			break
		}
	}
	return burst, found
}

// noise is the standard deviation of the average at a steady rate.
func noise(rate float64) float64 { return math.Sqrt(rate / averageSeconds) }
