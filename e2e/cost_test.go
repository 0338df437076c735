package e2e

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/http"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"tappet/internal/protocol/wire"
	"tappet/internal/testbed"
)

func awaitFigures(t testing.TB, s *testbed.System, services int) {
	testbed.Await(t, "every worker's figures", func() bool {
		for _, w := range s.Status().Workers {
			if w.Load == nil || len(w.Load.Latencies) < services {
				return false
			}
		}
		return true
	})
}

func awaitWorker(t testing.TB, g *testbed.Gateway, c call, worker string) {
	t.Helper()
	testbed.Await(t, fmt.Sprint(c.Target, " with the tag ", c.Tag, " to go to ", worker),
		func() bool { return g.Do(c).Worker == worker })
}

func upCostExample(t testing.TB) (s *testbed.System, services string) {
	dir, services := testbed.Example(t, "cost"), testbed.FreeAddress(t)
	testbed.Start(t, exec.Command(testbed.Build(t, "examples/cost/services"), "-listen", services))
	awaitListening(t, services)
	edit(t, dir, "127.0.0.1:7400", services).WriteTo(t, dir)
	s = testbed.Up(t, dir)
	awaitFigures(t, s, 5)
	awaitWorker(t, s.Gateway, call{Target: "by-flag?premium=0"}, "west-1")
	return s, services
}

func TestCostExample(t *testing.T) {
	s, services := upCostExample(t)
	for target, worker := range map[string]string{
		"by-flag?premium=1": "east-1", "by-flag?premium=0": "west-1", "by-lookup": "east-1", "map-reduce?m=2&r=0": "east-1", "map-reduce?m=1&r=6": "west-1",
	} {
		awaitWorker(t, s.Gateway, call{Target: target}, worker)
	}
	for target, says := range map[string]string{
		"map-reduce?m=20&r=5": "over max_latency 300", "map-reduce?m=many&r=1": "is unknown",
	} {
		if reply := s.MustFailWith(call{Target: target}, wire.NoWorker); !strings.Contains(reply.Body, says) {
			t.Error(reply)
		}
	}
	if status := s.Tappet("status").Must(t); !strings.Contains(status, "PremiumService") {
		t.Errorf("the status has no table of services:\n%s", status)
	}
	table := s.Tappet("cost", s.Dir, "--arg", "m=1", "--arg", "r=1").Must(t)
	if !strings.Contains(table, "west-1") || strings.Contains(table, "unknown") {
		t.Error(table)
	}
	response, err := http.Post("http://"+services+"/swap", "", nil)
	testbed.Must(t, err)
	testbed.Must(t, response.Body.Close())
	swapped := time.Now()
	awaitWorker(t, s.Gateway, call{Target: "by-flag?premium=1"}, "west-1")
	awaitWorker(t, s.Gateway, call{Target: "by-flag?premium=0"}, "east-1")
	t.Logf("calls followed the swap after %s", time.Since(swapped).Round(100*time.Millisecond))
}

// BenchmarkMinLatency runs each call on each worker. Hindsight takes the quicker.
// So does the best possible choice, except that it gives all calls to by-lookup one worker,
// since a service decides their branch only after they are placed.
func BenchmarkMinLatency(b *testing.B) {
	s, _ := upCostExample(b)
	// The example's invariant would refuse a script that has only one worker.
	s.Save(files{"tests.yaml": "version: 1\n"})
	random := rand.New(rand.NewPCG(1, 0))
	functions := []string{"by-flag?", "by-lookup?", "map-reduce?"}
	var targets []string
	for range 40 {
		targets = append(targets, functions[random.IntN(len(functions))]+fmt.Sprintf("premium=%d&m=%d&r=%d",
			random.IntN(2), 1+random.IntN(2), random.IntN(5)))
	}
	measure := func(item string) (times []float64, mean float64) {
		s.Save(files{"policy.yaml": fmt.Sprintf("- quickest: [{workers: [%s]}]\n- bounded: [{workers: [%[1]s]}]\n", item)})
		// The picker has its figures again by the time that every function is warm.
		for _, target := range slices.Concat(targets[:12], targets) {
			began := time.Now()
			s.MustCall(target, "")
			times = append(times, float64(time.Since(began).Microseconds())/1000)
		}
		for _, ms := range times[12:] {
			mean += ms / float64(len(targets))
		}
		return times[12:], mean
	}
	east, _ := measure("east-1")
	west, _ := measure("west-1")
	_, byChance := measure("{set: , strategy: random}")
	_, byCost := measure("{set: , strategy: min_latency}")
	var hindsight, best, lookupsEast, lookupsWest float64
	for i, target := range targets {
		onEast, onWest := east[i]/float64(len(targets)), west[i]/float64(len(targets))
		hindsight += min(onEast, onWest)
		if strings.HasPrefix(target, "by-lookup") {
			lookupsEast, lookupsWest = lookupsEast+onEast, lookupsWest+onWest
		} else {
			best += min(onEast, onWest)
		}
	}
	best += min(lookupsEast, lookupsWest)
	b.Logf("mean latency: hindsight %.1f ms, best %.1f ms, min_latency %.1f ms, random %.1f ms",
		hindsight, best, byCost, byChance)
	b.ReportMetric(byCost/hindsight, "min_latency/hindsight")
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(byCost/best, "min_latency/best")
	b.ReportMetric(byChance/best, "random/best")
}

// upWithDelays answers probes of /A and /B after the delays, from the first probe on,
// and returns when each worker has its figures.
func upWithDelays(t *testing.T, delays map[string][2]int, config, script string) (*testbed.System, *testbed.Witness) {
	w := testbed.NewWitness(t)
	for i, service := range []string{"/A", "/B"} {
		w.HandleFunc(service, func(_ http.ResponseWriter, r *http.Request) {
			time.Sleep(time.Duration(delays[r.Header.Get(wire.WorkerHeader)][i]) * time.Millisecond)
		})
	}
	s := testbed.Up(t, files{"tappet.yaml": fmt.Sprintf(config, w.URL), "policy.yaml": script}.Dir(t))
	for worker := range delays {
		testbed.Await(t, "the figures of "+worker, func() bool {
			load := s.Member(worker).Load
			return load != nil && len(load.Latencies) == 2
		})
	}
	return s, w
}

const costConfig = `
version: 1
wait: 0s
services: {A: "%[1]s/A", B: "%[1]s/B"}
workers:
  one:   {zone: x, slots: 1, sets: [odd]}
  two:   {zone: y, slots: 1}
  three: {zone: x, slots: 1, sets: [odd]}
functions:
  f: {url: "%[1]s", cost: A + 2*B}
  g: {url: "%[1]s", cost: a*A + b*B, arguments: {a: {header: x-a}, b: {body: job.b}}}
  plain: {url: "%[1]s"}
`

const costScript = `
- set: [{workers: [{set: , strategy: min_latency}]}]
- items: [{workers: [one, two, three], strategy: min_latency}]
- sets: [{workers: [{set: odd, strategy: min_latency}, two], strategy: min_latency}]
- blocks: [{workers: [one]}, {workers: [two]}, {workers: [three]}]
  strategy: min_latency
- named: [{controller: cx, workers: [{set: , strategy: min_latency}]}]
- under-400: [{workers: [{set: , strategy: best_first}], invalidate: max_latency 400}]
- under-200: [{workers: [{set: }], invalidate: max_latency 200}]
`

// These give the costs 500, 300 and 700.
var costDelays = map[string][2]int{"one": {100, 200}, "two": {280, 10}, "three": {20, 340}}

func TestMinLatencyAtEveryLevel(t *testing.T) {
	for _, extra := range []string{"", "controllers: {cx: {zone: x}, cy: {zone: y}}\ntag_from: [query, header]"} {
		s, w := upWithDelays(t, costDelays, costConfig+extra, costScript)
		awaitWorker(t, s.Gateway, call{Target: "f", Tag: "under-400"}, "two")
		s.MustFailWith(call{Target: "f", Tag: "under-200"}, wire.NoWorker)
		s.MustFailWith(call{Target: "plain", Tag: "under-400"}, wire.NoWorker)
		// Until the picker has the latencies, this tag's calls go to "one". The others' may be right by chance.
		awaitWorker(t, s.Gateway, call{Target: "f", Tag: "items"}, "two")
		byArguments := func(a, b int) call {
			return call{
				Target: "g?tag=set",
				Tag:    "set",
				Header: http.Header{"X-A": {strconv.Itoa(a)}},
				Body:   fmt.Appendf(nil, `{"job": {"b": %d}}`, b),
			}
		}
		awaitWorker(t, s.Gateway, byArguments(1, 0), "three")
		awaitWorker(t, s.Gateway, byArguments(0, 1), "two")
		for _, tag := range []string{"set", "items", "sets", "blocks", "named"} {
			var held []<-chan testbed.Reply
			for range 3 {
				held = append(held, w.Hold(s.Gateway, "f", tag))
			}
			s.MustFailWith(call{Target: "f", Tag: tag}, wire.NoWorker)
			w.Release()
			for i, want := range []string{"two", "one", "three"} {
				if reply := <-held[i]; reply.Worker != want || extra != "" && tag == "named" && reply.Controller != "cx" {
					t.Errorf("%s: call %d should run on %s: %s", tag, i, want, reply)
				}
			}
			s.MustRunOn("plain", tag, "one")
		}
	}
}

func TestLosingThePickerFailsNoCallAndBreaksNoRule(t *testing.T) {
	t.Parallel()
	config := strings.ReplaceAll(costConfig, "slots: 1", "slots: 50")
	script := "- t: [{workers: [three, one, two], strategy: min_latency, invalidate: max_latency %d}]"
	// These give 500, 300 and 2,820. A busy machine adds 100 or more, which must not take "one" over the limit.
	delays := map[string][2]int{"one": {100, 200}, "two": {280, 10}, "three": {20, 1400}}
	s, _ := upWithDelays(t, delays, config, fmt.Sprintf(script, 2000))
	awaitWorker(t, s.Gateway, call{Target: "f", Tag: "t"}, "two")
	load := s.StartLoad(slices.Repeat([]call{{Target: "f?sleep=1ms", Tag: "t"}}, 8)...)
	for limit := range 20 {
		s.Save(files{"policy.yaml": fmt.Sprintf(script, 2001+limit)})
		load.AwaitMore(20)
	}
	// The picker is in the gateway's supervisor. Freezing that is worse than killing it,
	// since Envoy must wait to find out.
	supervisor := s.Member("gateway").Pid
	testbed.Freeze(t, supervisor)
	s.MustRunOn("f", "t", "one")
	load.AwaitMore(40)
	testbed.Must(t, syscall.Kill(supervisor, syscall.SIGCONT))
	awaitWorker(t, s.Gateway, call{Target: "f", Tag: "t"}, "two")
	replies := load.Stop()
	testbed.MustAllSucceed(t, replies)
	if slices.ContainsFunc(replies, func(r testbed.Reply) bool { return r.Worker == "three" }) {
		t.Error("a call ran over max_latency")
	}
}

func TestAffinity(t *testing.T) {
	t.Parallel()
	s, w := upWithWitness(
		t,
		`{version: 1, workers: {a: {slots: 300}, b: {slots: 300}, c: {slots: 300}}, functions: {f: {url: "%s"}}}`,
		`
- heavy: [{workers: [a, b], strategy: random, affinity: [!light]}, {workers: [c]}]
- light: [{workers: [a, b], strategy: random, affinity: [!heavy]}, {workers: [c]}]
- anywhere-else: [{workers: [a, b], strategy: best_first, affinity: [!on-a]}]
- beside: [{workers: [b, a], strategy: best_first, affinity: [on-a]}]
`+only("on-a", "a"),
	)
	s.MustFailWith(call{Target: "f", Tag: "beside"}, wire.NoWorker)
	held := w.Hold(s.Gateway, "f", "on-a")
	s.MustRunOn("f", "beside", "a")
	for _, reply := range s.Burst(200, call{Target: "f", Tag: "anywhere-else"}) {
		if reply.Worker != "b" {
			t.Fatal(reply)
		}
	}
	w.Release()
	<-held
	s.MustRunOn("f", "anywhere-else", "a")

	var mu sync.Mutex
	running, started := map[[2]string]int{}, map[string]int{}
	w.HandleFunc("/mix", func(_ http.ResponseWriter, r *http.Request) {
		worker, tag := r.Header.Get(wire.WorkerHeader), r.Header.Get(wire.TagHeader)
		mu.Lock()
		running[[2]string{worker, tag}]++
		if worker != "c" {
			started[tag]++
			if running[[2]string{worker, "heavy"}] > 0 && running[[2]string{worker, "light"}] > 0 {
				t.Errorf("heavy and light run together on %s", worker)
			}
		}
		mu.Unlock()
		time.Sleep(2 * time.Millisecond)
		mu.Lock()
		running[[2]string{worker, tag}]--
		mu.Unlock()
	})
	load := s.StartLoad(slices.Repeat([]call{{Target: "f/mix", Tag: "heavy"}, {Target: "f/mix", Tag: "light"}}, 100)...)
	load.AwaitMore(4000)
	testbed.MustAllSucceed(t, load.Stop())
	counts, _ := json.Marshal(started)
	if started["heavy"] == 0 || started["light"] == 0 || s.Metric("tappet_refusals_total", `reason="affinity"`) < 300 {
		t.Errorf("the two hardly met: %s", counts)
	}
}
