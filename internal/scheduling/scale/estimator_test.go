package scale

import (
	"math"
	"math/rand/v2"
	"testing"
	"time"
)

// feed ticks through so many seconds of Poisson arrivals.
func feed(e *Estimator, random *rand.Rand, rate float64, seconds int) {
	for range seconds {
		calls := 0
		for at := random.ExpFloat64() / rate; at < 1; at += random.ExpFloat64() / rate {
			calls++
		}
		e.Tick(time.Second, calls)
	}
}

func TestSteadyLoadHoldsTheCountStill(t *testing.T) {
	for _, rate := range []float64{2, 10, 30, 100} {
		e, random, target := new(Estimator), rand.New(rand.NewPCG(1, 2)), Target{Wait: 100 * ms, Percentile: 95}
		model, _, _ := Size(load(rate, 100*ms), target, Exact)
		feed(e, random, rate, 120)
		changes, off, last := -1, 0, 0
		for range 3600 {
			feed(e, random, rate, 1)
			n, _, _ := Size(load(e.Rate(), 100*ms), target, Exact)
			if n != last {
				changes, last = changes+1, n
			}
			if n < model || n > model+1 {
				off++
			}
		}
		if changes > 12 || off > 36 {
			t.Errorf("at %v a second, in an hour: %d changes, and %d s outside %d to %d instances",
				rate, changes, off, model, model+1)
		}
	}
}

func TestRateFollowsJumps(t *testing.T) {
	e, random := new(Estimator), rand.New(rand.NewPCG(1, 2))
	for _, phase := range []struct {
		rate    float64
		seconds int
	}{{20, 63}, {80, 2}, {80, 60}, {95, 40}, {10, 30}, {0, 30}, {50, 2}} {
		feed(e, random, phase.rate, phase.seconds)
		if got := e.Rate(); got < 0.8*phase.rate || got > 1.3*phase.rate {
			t.Errorf("after %d s at %v a second, the rate is %v", phase.seconds, phase.rate, got)
		}
	}
}

func TestServiceTimesAreLearnedByLevel(t *testing.T) {
	e, random := new(Estimator), rand.New(rand.NewPCG(1, 2))
	if got := e.Service(95); got.Mean != 0 || got.Tail != 0 {
		t.Errorf("before any call: %+v", got)
	}
	near := func(what string, got, want time.Duration) {
		if math.Abs(float64(got)/float64(want)-1) > 0.1 {
			t.Errorf("%s is %v, want about %v", what, got, want)
		}
	}
	complete := func(mean time.Duration, level float64) {
		for range 4000 {
			e.Complete(time.Duration(random.ExpFloat64()*float64(mean)), level)
		}
	}
	complete(100*ms, 1)
	near("the tail", e.Service(95).Tail, 300*ms)
	near("an unseen level", e.Service(0).At(0.5), 200*ms)
	complete(120*ms, 0.6)
	for level, want := range map[float64]time.Duration{1: 100 * ms, 0.8: 110 * ms, 0.6: 120 * ms, 0.3: 240 * ms} {
		near("a level", e.Service(0).At(level), want)
	}
	complete(50*ms, 1)
	near("the mean after a change", e.Service(0).Mean, 50*ms)
}
