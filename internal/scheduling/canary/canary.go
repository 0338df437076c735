// Package canary judges a new revision against the old one, and splits calls between them.
// Workers and control planes use the same rules, each on the calls that it knows of.
package canary

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"maps"
	"math"
	"slices"
	"time"

	"tappet/internal/spec"
)

// bandRatio is the width of a band of durations.
const bandRatio = 1.1

func band(took time.Duration) int { return int(math.Log(float64(took+1)) / math.Log(bandRatio)) }

// Count adds one call to a tally.
func Count(t *spec.Tally, failed bool, took time.Duration) {
	t.Calls++
	if failed {
		t.Errors++
		return
	}
	if t.Took == nil {
		t.Took = map[int]int{}
	}
	t.Took[band(took)]++
}

// Sum returns a tally of its own with the calls of all.
func Sum(tallies ...spec.Tally) spec.Tally {
	sum := spec.Tally{Took: map[int]int{}}
	for _, t := range tallies {
		sum.Calls += t.Calls
		sum.Errors += t.Errors
		for band, calls := range t.Took {
			sum.Took[band] += calls
		}
	}
	return sum
}

// P90 is how long nine in ten of the calls that succeeded took at most, or zero if none did.
func P90(t spec.Tally) time.Duration {
	seen := 0
	for _, band := range slices.Sorted(maps.Keys(t.Took)) {
		seen += t.Took[band]
		if 10*seen >= 9*(t.Calls-t.Errors) {
			return time.Duration(math.Pow(bandRatio, float64(band+1)))
		}
	}
	return 0
}

// Verdict is what the calls so far show. A greater one is worse.
type Verdict int

const (
	Within Verdict = iota
	// Unsure is over a limit, but that may be chance.
	Unsure
	Over
)

// A rollout is judged again and again, so chance gets many tries. It is aborted at three standard deviations.
const certain = 3

// Judge compares the new revision's calls with the old one's. Unless they are Within, it also says why.
// Too few calls are Within: whoever ends a step must also count them.
func Judge(limits spec.Rollout, next, old spec.Tally) (Verdict, string) {
	if next.Calls < max(limits.MinCalls, 1) {
		return Within, ""
	}
	verdict, why := judgeErrors(limits, next, old)
	if slow, whySlow := judgeLatency(limits, next, old); slow > verdict {
		return slow, whySlow
	}
	return verdict, why
}

func judgeErrors(limits spec.Rollout, next, old spec.Tally) (Verdict, string) {
	allowed := limits.MaxErrors / 100
	verdict := Unsure
	switch {
	case wilson(next.Errors, next.Calls, 0) <= allowed+wilson(old.Errors, old.Calls, 0):
		return Within, ""
	// The old revision's rate is known only from a sample too, so it is taken a little high.
	case wilson(next.Errors, next.Calls, -certain) > allowed+wilson(old.Errors, old.Calls, 1):
		verdict = Over
	}
	return verdict, fmt.Sprintf("%d of its %d calls failed, against %d of the old revision's %d",
		next.Errors, next.Calls, old.Errors, old.Calls)
}

func judgeLatency(limits spec.Rollout, next, old spec.Tally) (Verdict, string) {
	// noise is what scheduling alone adds to a call, which for a quick function is many times its own time.
	const fewestOld, noise, slowShare = 20, 5 * time.Millisecond, 0.1
	if old.Calls-old.Errors < fewestOld {
		return Within, ""
	}
	limit := band(time.Duration(float64(P90(old))*(1+limits.MaxSlowdown/100)) + noise)
	slow := 0
	for band, calls := range next.Took {
		if band > limit {
			slow += calls
		}
	}
	verdict := Unsure
	switch succeeded := next.Calls - next.Errors; {
	case wilson(slow, succeeded, 0) <= slowShare:
		return Within, ""
	case wilson(slow, succeeded, -certain) > slowShare:
		verdict = Over
	}
	return verdict, fmt.Sprintf("it takes %s at p90, against the old revision's %s",
		P90(next).Round(100*time.Microsecond), P90(old).Round(100*time.Microsecond))
}

// wilson is the end of Wilson's score interval for a share, z standard deviations away. With no sample it is zero.
func wilson(hits, sample int, z float64) float64 {
	if sample == 0 {
		return 0
	}
	n := float64(sample)
	share := float64(hits) / n
	return (share + z*z/(2*n) + z*math.Sqrt(share*(1-share)/n+z*z/(4*n*n))) / (1 + z*z/n)
}

// Percentile places a sticky key from 0 up to 100. The new revision takes the keys below its share, so a key that has
// moved to it stays there as the share grows. Each revision starts with other keys.
func Percentile(revision, key string) float64 {
	sum := sha256.Sum256([]byte(revision + key))
	return 100 * float64(binary.BigEndian.Uint32(sum[:])) / (1 << 32)
}
