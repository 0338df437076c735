package canary

import (
	"math/rand/v2"
	"testing"
	"time"

	"tappet/internal/spec"
)

func tally(calls, errors int, took time.Duration) (t spec.Tally) {
	for i := range calls {
		Count(&t, i < errors, took)
	}
	return t
}

func TestVerdicts(t *testing.T) {
	const ms = time.Millisecond
	for name, c := range map[string]struct {
		next, old spec.Tally
		want      Verdict
	}{
		"too few calls":              {tally(19, 19, ms), tally(100, 0, ms), Within},
		"just enough":                {tally(20, 20, ms), tally(100, 0, ms), Over},
		"the old one had no calls":   {tally(20, 20, ms), spec.Tally{}, Over},
		"one error may be chance":    {tally(20, 1, ms), tally(100, 0, ms), Unsure},
		"that rate over many is not": {tally(2000, 100, ms), tally(2000, 0, ms), Over},
		"the old one fails as often": {tally(2000, 100, ms), tally(2000, 100, ms), Within},
		"nearly twice as slow":       {tally(50, 0, 190*ms), tally(50, 0, 100*ms), Within},
		"three times as slow":        {tally(50, 0, 300*ms), tally(50, 0, 100*ms), Over},
		"slower, but only by noise":  {tally(50, 0, 4*ms), tally(50, 0, ms/10), Within},
		"too few old calls for time": {tally(50, 0, 300*ms), tally(19, 0, 100*ms), Within},
	} {
		if got, why := Judge(spec.RolloutKeys.Defaults(), c.next, c.old); got != c.want || (why == "") != (got == Within) {
			t.Errorf("%s: got %d (%s), want %d", name, got, why, c.want)
		}
	}
}

// Each trial judges after every call, as a worker may.
func TestAnEqualRevisionIsSeldomAborted(t *testing.T) {
	const trials, calls, allowed = 200, 300, 4
	random := rand.New(rand.NewPCG(1, 1))
	for _, errorRate := range []float64{0.01, 0.1} {
		aborted := 0
		for range trials {
			var next, old spec.Tally
			for range calls {
				for _, t := range []*spec.Tally{&next, &old} {
					Count(t, random.Float64() < errorRate, time.Duration(random.ExpFloat64()*float64(50*time.Millisecond)))
				}
				if verdict, _ := Judge(spec.RolloutKeys.Defaults(), next, old); verdict == Over {
					aborted++
					break
				}
			}
		}
		if aborted > allowed {
			t.Errorf("with %g of calls failing in both, %d of %d rollouts were aborted", errorRate, aborted, trials)
		}
	}
}
