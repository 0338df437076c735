package bench

import (
	"context"
	"net/http"
	"net/http/httptest"
	"strconv"
	"sync"
	"testing"
	"time"

	"tappet/internal/protocol/wire"
	"tappet/internal/testbed"
)

const randomAndLeastLoaded = `
- default: [{workers: [{set: , strategy: random}]}]
- least: [{workers: [{set: , strategy: least_loaded}]}]
  followup: fail
`

// BenchmarkSlowWorker has four workers, one of which takes ten times as long over each call. None is ever full.
// In each turn both strategies get the same arrivals, which do not wait for each other.
func BenchmarkSlowWorker(b *testing.B) {
	const workers, slots, slowdown = 4, 200, 10
	function := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		pause, _ := time.ParseDuration(r.URL.RawQuery)
		if r.Header.Get(wire.WorkerHeader) == "w0" {
			pause *= slowdown
		}
		time.Sleep(pause)
	}))
	defer function.Close()
	project := testbed.Files{"tappet.yaml": projectOf(function.URL, workers, slots), "policy.yaml": randomAndLeastLoaded}
	s := testbed.Up(b, project.Dir(b))
	for _, tag := range []string{"least", "default"} {
		meanLatency(b, s, tag, 0)
	}
	latency := ratio{unit: "ms"}
	for turn := range uint64(*turns) {
		latency.ours = append(latency.ours, meanLatency(b, s, "least", turn+1))
		latency.theirs = append(latency.theirs, meanLatency(b, s, "default", turn+1))
	}
	record(b, "Mean latency under `least_loaded`", "%s", latency.against(atMost(0.5)))
}

// meanLatency is that of one turn, in milliseconds.
func meanLatency(b *testing.B, s *testbed.System, tag string, seed uint64) float64 {
	const rate, meanService = 200, 20 * time.Millisecond
	ctx, cancel := context.WithTimeout(b.Context(), *duration)
	defer cancel()
	var mu sync.Mutex
	var latencies waits
	var replies []testbed.Reply
	testbed.Poisson(ctx, seed, rate, meanService, func(service time.Duration) {
		began := time.Now()
		reply := s.Do(testbed.Call{Target: "f?" + strconv.FormatInt(service.Microseconds(), 10) + "us", Tag: tag})
		took := time.Since(began)
		mu.Lock()
		defer mu.Unlock()
		latencies = append(latencies, 1000*took.Seconds())
		replies = append(replies, reply)
	})
	testbed.MustAllSucceed(b, replies)
	return latencies.mean()
}
