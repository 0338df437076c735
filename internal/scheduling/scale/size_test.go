package scale

import (
	"errors"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"
)

const ms = time.Millisecond

func load(rate float64, service time.Duration) Load {
	return Load{Rate: rate, Service: ServiceTime{Mean: service}}
}

func TestSize(t *testing.T) {
	for _, c := range []struct {
		load         Load
		target       Target
		paper, exact int
	}{
		{load(10, 200*ms), Target{Wait: 100 * ms, Percentile: 95}, 4, 5},
		{load(30, 100*ms), Target{Wait: 100 * ms, Percentile: 95}, 5, 5},
		{load(100, 100*ms), Target{Wait: 100 * ms, Percentile: 99}, 13, 14},
		{load(10_000, 100*ms), Target{Wait: 10 * ms, Percentile: 99}, 1032, 1032},
		{load(0, 100*ms), Target{Wait: 10 * ms, Percentile: 99}, 0, 0},
		{Load{100, ServiceTime{Mean: 100 * ms}, 13}, Target{Wait: 100 * ms, Percentile: 99}, 1, 2},
		{Load{10, ServiceTime{Mean: 200 * ms, Tail: 300 * ms}, 1}, Target{Deadline: 400 * ms, Percentile: 95}, 4, 5},
		// An exponential time with a mean of 200 ms is 599.1 ms at percentile 95.
		{load(10, 200*ms), Target{Deadline: 700 * ms, Percentile: 95}, 4, 5},
	} {
		for rule, want := range map[Rule]int{Paper: c.paper, Exact: c.exact} {
			if got, _, err := Size(c.load, c.target, rule); got != want || err != nil {
				t.Errorf("Size(%v, %v, %v) = %d, %v; want %d", c.load, c.target, rule, got, err, want)
			}
		}
	}
}

func TestUnequalSpeeds(t *testing.T) {
	existing := []time.Duration{100 * ms, time.Second / 7, 100 * ms, time.Second / 7}
	for rule, want := range map[Rule]float64{Paper: 0.9389, Exact: 0.9260} {
		added, within, err := SizeBeside(existing, load(20, 100*ms), Target{Wait: 100 * ms, Percentile: 90}, rule)
		if added != 0 || math.Abs(within-want) > 5e-5 || err != nil {
			t.Errorf("rule %v: %d more, %.5f within, %v; want 0 and %v", rule, added, within, err, want)
		}
		if added, _, _ = SizeBeside(existing, load(20, 100*ms), Target{Wait: 100 * ms, Percentile: 95}, rule); added != 1 {
			t.Errorf("rule %v: %d more for percentile 95, want 1", rule, added)
		}
	}
}

func TestEqualSpeedsAreACaseOfUnequalOnes(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		l := load(rapid.Float64Range(0.01, 3000).Draw(t, "rate"), time.Duration(rapid.IntRange(1, 500).Draw(t, "service"))*ms)
		target := Target{
			Wait:       time.Duration(rapid.IntRange(0, 300).Draw(t, "wait")) * ms,
			Percentile: rapid.Float64Range(50, 99.99).Draw(t, "percentile"),
		}
		equal, _, _ := Size(l, target, Exact)
		if added, _, _ := SizeBeside([]time.Duration{l.Service.Mean}, l, target, Exact); added+1 != equal {
			t.Fatalf("%d instances beside one, but %d from none", added, equal)
		}
	})
}

func TestDeadlineOutOfReach(t *testing.T) {
	got, _, err := Size(load(10, 200*ms), Target{Deadline: 599 * ms, Percentile: 95}, Exact)
	if !errors.Is(err, ErrDeadline) || got != 6 {
		t.Errorf("got %d, %v; want 6 and ErrDeadline", got, err)
	}
}

func TestSizeRefuses(t *testing.T) {
	good := Target{Wait: ms, Percentile: 95}
	for _, c := range []struct {
		load   Load
		target Target
		want   string
	}{
		{load(math.NaN(), ms), good, "rate"},
		{load(1, 0), good, "service time"},
		{load(1e300, ms), good, "at once"},
		{load(1, ms), Target{Percentile: 100}, "percentile"},
		{load(1, ms), Target{ms, ms, 95}, "not both"},
	} {
		if _, _, err := Size(c.load, c.target, Exact); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("Size(%v, %v): %v, want %q", c.load, c.target, err, c.want)
		}
	}
}

func BenchmarkSize1000(b *testing.B) {
	for name, existing := range map[string][]time.Duration{
		"equal": nil, "unequal": slices.Repeat([]time.Duration{100 * ms, 130 * ms}, 500),
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				added, _, err := SizeBeside(existing, load(10_000, 100*ms), Target{Wait: 10 * ms, Percentile: 99}, Exact)
				if added == 0 || err != nil {
					b.Fatal(added, err)
				}
			}
		})
	}
}
