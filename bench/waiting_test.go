package bench

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"tappet/internal/testbed"
)

const anyWorker = "- default: [{workers: [{set: , strategy: random}]}]\n"

func projectOf(url string, workers, slots int) string {
	config := fmt.Sprintf("version: 1\nwait: 1m\nfunctions: {f: {url: %q}}\nworkers:\n", url)
	for i := range workers {
		config += fmt.Sprintf("  w%d: {slots: %d}\n", i, slots)
	}
	return config
}

type arrival struct{ at, service time.Duration }

// mixedArrivals keeps the slots 80% busy for 90 s. One call in ten takes 25 times as long as the others.
func mixedArrivals(slots int) (all []arrival) {
	const short, long = 40 * time.Millisecond, time.Second
	const meanService = (9*short + long) / 10
	meanGap := float64(meanService) / (0.8 * float64(slots))
	random := rand.New(rand.NewPCG(1, 0))
	for at := time.Duration(0); at < 90*time.Second; at += time.Duration(random.ExpFloat64() * meanGap) {
		next := arrival{at, short}
		if random.IntN(10) == 0 {
			next.service = long
		}
		all = append(all, next)
	}
	return all
}

// waits are in milliseconds.
type waits []float64

func (w waits) mean() (mean float64) {
	for _, wait := range w {
		mean += wait / float64(len(w))
	}
	return mean
}

func (w waits) p99() float64 { return slices.Sorted(slices.Values(w))[len(w)*99/100] }

// idealWaits are those of one queue, served in order, whose slots are never idle between calls.
func idealWaits(arrivals []arrival, slots int) (all waits) {
	freeAt := make([]time.Duration, slots)
	for _, a := range arrivals {
		slices.Sort(freeAt)
		start := max(a.at, freeAt[0])
		freeAt[0] = start + a.service
		all = append(all, 1000*(start-a.at).Seconds())
	}
	return all
}

// realWaits are from when each call was due until its function began, so they include the way there.
func realWaits(b *testing.B, up build, arrivals []arrival, workers int) waits {
	began := make([]atomic.Int64, len(arrivals))
	function := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		i, _ := strconv.Atoi(r.URL.RawQuery)
		began[i].Store(time.Now().UnixNano())
		time.Sleep(arrivals[i].service)
	}))
	defer function.Close()
	s := up(b, testbed.Files{"tappet.yaml": projectOf(function.URL, workers, 1), "policy.yaml": anyWorker}.Dir(b))
	defer s.Signal(syscall.SIGTERM)
	replies := make([]testbed.Reply, len(arrivals))
	var calls sync.WaitGroup
	start := time.Now()
	for i, a := range arrivals {
		time.Sleep(time.Until(start.Add(a.at)))
		calls.Go(func() { replies[i] = s.Do(testbed.Call{Target: fmt.Sprint("f?", i)}) })
	}
	calls.Wait()
	testbed.MustAllSucceed(b, replies)
	var all waits
	for i, a := range arrivals {
		all = append(all, 1000*time.Unix(0, began[i].Load()).Sub(start.Add(a.at)).Seconds())
	}
	return all
}

// BenchmarkWaiting gives the same arrivals to this tree, the last release and an ideal queue.
func BenchmarkWaiting(b *testing.B) {
	const workers = 8
	arrivals := mixedArrivals(workers)
	ideal := idealWaits(arrivals, workers)
	ours, released := realWaits(b, testbed.Up, arrivals, workers), realWaits(b, testbed.UpReleased, arrivals, workers)
	for measure, of := range map[string]func(waits) float64{"Mean wait": waits.mean, "Wait at p99": waits.p99} {
		times := of(ours) / of(ideal)
		record(b, measure, "**%.2f**; %.0f and %.0f ms | %s | %.2f",
			times, of(ours), of(ideal), atMost(1.35).verdict(times), of(released)/of(ideal))
	}
}
