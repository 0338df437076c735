package scale

import (
	"math"
	"slices"
	"time"
)

const (
	// levels is how finely service times are told apart by CPU.
	levels = 20
	// remembered is about how many calls a mean or a percentile rests on.
	remembered = 1000
	// trusted is how many calls make a level's mean worth using beside others.
	trusted = 30
)

// runningMean is a mean of nanoseconds, with hysteresis: held moves only when the mean has moved by more than noise,
// and sooner up than down.
type runningMean struct {
	calls      int
	mean, held float64
}

func (m *runningMean) add(value float64) {
	m.calls = min(m.calls+1, remembered)
	m.mean += (value - m.mean) / float64(m.calls)
	margin := m.mean / math.Sqrt(2*remembered)
	switch {
	case m.calls < remembered || m.mean > m.held+margin:
		m.held = m.mean
	case m.mean < m.held-surprise*margin:
		m.held = m.mean + 2*margin
	}
}

type serviceEstimator struct {
	byLevel [levels + 1]runningMean
	// recent is a ring of the last calls at any level, so that a deadline allows for deflation.
	// sorted is its copy for one epoch.
	recent, sorted []time.Duration
	next           int
}

func (s *serviceEstimator) add(took time.Duration, level float64) {
	s.byLevel[max(int(math.Round(level*levels)), 1)].add(float64(took))
	if len(s.recent) < remembered {
		s.recent = append(s.recent, took)
		return
	}
	s.recent[s.next] = took
	s.next = (s.next + 1) % remembered
}

func (s *serviceEstimator) estimate(percentile float64) (service ServiceTime) {
	enough := 1
	for _, m := range s.byLevel {
		enough = max(enough, min(m.calls, trusted))
	}
	var slowest time.Duration
	for level, m := range slices.Backward(s.byLevel[:]) {
		if m.calls < enough {
			continue
		}
		// Less CPU is never faster. Until a full instance is seen, the least deflated one stands in for it.
		slowest = max(slowest, duration(m.held))
		if service.Mean == 0 {
			service.Mean = slowest
		}
		if level < levels {
			service.Deflated = append(service.Deflated, Point{float64(level) / levels, slowest})
		}
	}
	if percentile > 0 && percentile < 100 && len(s.recent) > 0 {
		if len(s.sorted) < trusted {
			s.sorted = append(s.sorted[:0], s.recent...)
			slices.Sort(s.sorted)
		}
		service.Tail = s.sorted[int(float64(len(s.sorted)-1)*percentile/100+0.5)]
	}
	return service
}
