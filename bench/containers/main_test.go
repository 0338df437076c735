// Package containers measures cold starts, the invoker's size, and the tAPP paper's overhead functions.
package containers

import (
	"slices"
	"testing"
	"time"

	"tappet/internal/testbed/containerbed"
)

func TestMain(m *testing.M) { containerbed.Main(m) }

// samples are times, summed up by their median, which a busy moment does not move.
type samples []time.Duration

func (s *samples) time(work func()) {
	began := time.Now()
	work()
	*s = append(*s, time.Since(began))
}

func (s samples) medianMillis() float64 {
	return slices.Sorted(slices.Values(s))[len(s)/2].Seconds() * 1000
}
