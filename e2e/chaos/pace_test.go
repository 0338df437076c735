package chaos

import (
	"math/rand/v2"
	"time"
)

// pace is how many faults a campaign has, and how long things take in it.
type pace struct {
	faults int
	// gap is the mean time from one fault to the next, unless too many are under way.
	// perFault is about what that comes to, and the calls are spread evenly by it.
	gap, perFault time.Duration
	// longHolds is the share of faults that outlast every check and every stream's patience.
	longHolds float64
	// longestCall is also how long an orderly stop may take.
	longestCall time.Duration
}

// paceOf returns a brief campaign for no number of faults.
func paceOf(faults int) pace {
	if faults == 0 {
		return pace{
			faults: len(kinds), gap: 500 * time.Millisecond, perFault: 1200 * time.Millisecond, longestCall: 3 * time.Second,
		}
	}
	return pace{
		faults: faults, gap: time.Second, perFault: 2600 * time.Millisecond, longHolds: 0.2, longestCall: 15 * time.Second,
	}
}

func (p pace) lasts() time.Duration { return time.Duration(p.faults) * p.perFault }

func (p pace) hold(random *rand.Rand) time.Duration {
	if random.Float64() < p.longHolds {
		return lasting(6*time.Second, 10*time.Second)(random)
	}
	return lasting(0, 2500*time.Millisecond)(random)
}

// freezeHold outlasts the time for which a frozen member may hold a call.
var freezeHold = lasting(12*time.Second, 14*time.Second)
