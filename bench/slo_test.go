package bench

import (
	"context"
	"flag"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"tappet/internal/scheduling/scale"
	"tappet/internal/testbed"
)

var sloPhase = flag.Duration("slo-phase", 50*time.Second, "how long each rate lasts")

const (
	sloService = 100 * time.Millisecond
	sloWait    = 100 * time.Millisecond
)

// sloCase is a function, and its rate in each of four phases. The first phase is not measured.
type sloCase struct {
	name  string
	rates [4]float64
	// slowOn is a worker where calls take 10/7 as long.
	slowOn string
}

var sloCases = []sloCase{
	{"rate10", [4]float64{10, 10, 10, 10}, ""}, {
		"rate30", [4]float64{30, 30, 30, 30}, "",
	}, {"rate50", [4]float64{50, 50, 50, 50}, ""},
	{"steps", [4]float64{5, 15, 30, 10}, ""}, {"unequal", [4]float64{30, 30, 30, 30}, "w1"},
}

// sloRun is one case on one system.
type sloRun struct {
	mu                     sync.Mutex
	waits                  []time.Duration
	samples                float64
	kept, running, modeled float64
}

func (r *sloRun) call(b *testing.B, s *testbed.System, c sloCase, service time.Duration, measured bool) {
	began := time.Now()
	reply := s.Do(testbed.Call{Target: fmt.Sprintf("%s?sleep=%s&slow=%s", c.name, service, c.slowOn)})
	if !reply.OK() {
		b.Error(reply)
	}
	if reply.Worker == c.slowOn {
		service = service * 10 / 7
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if measured {
		r.waits = append(r.waits, time.Since(began)-service)
	}
}

// modelCount has half of an unequal case's instances slow, as two equal workers make it.
func modelCount(b *testing.B, c sloCase, rate float64) int {
	load := scale.Load{Rate: rate, Service: scale.ServiceTime{Mean: sloService}, Concurrency: 1}
	target := scale.Target{Wait: sloWait, Percentile: 95}
	for slow := 0; ; slow++ {
		added, _, err := scale.SizeBeside(slices.Repeat([]time.Duration{sloService * 10 / 7}, slow),
			load, target, scale.Exact)
		testbed.Must(b, err)
		if c.slowOn == "" || added <= slow {
			return slow + added
		}
	}
}

func (r *sloRun) sample(b *testing.B, s *testbed.System, c sloCase, rate float64) {
	for _, worker := range s.Status().Workers {
		for _, i := range worker.Load.Functions[c.name].Instances {
			if !i.Spare {
				r.kept++
			}
		}
	}
	r.samples, r.modeled = r.samples+1, r.modeled+float64(modelCount(b, c, rate))
	r.running += s.Metric("tappet_instances", fmt.Sprintf("function=%q", c.name))
}

func (r *sloRun) p95() time.Duration {
	return slices.Sorted(slices.Values(r.waits))[len(r.waits)*95/100].Round(100 * time.Microsecond)
}

func sloProject(b *testing.B, keys string) testbed.Files {
	text := "version: 1\nworkers: {w1: {}, w2: {}}\nfunctions:\n"
	for _, c := range sloCases {
		text += fmt.Sprintf("  %s: {command: [%q], concurrency: 1, env: {SETUP: 500ms}, %s}\n",
			c.name, testbed.Build(b, "e2e/testdata/function"), keys)
	}
	return testbed.Files{"tappet.yaml": text}
}

// BenchmarkSLO gives the same Poisson arrivals to an SLO,
// and to on-demand scaling that keeps idle instances for a long and a short time.
// Spare instances end within a second, so that they cannot flatter the SLO.
// A call's wait is all that it takes beyond its own sleep.
func BenchmarkSLO(b *testing.B) {
	keys := []string{
		fmt.Sprintf("slo: {wait: %s, percentile: 95}, idle_timeout: 1s", sloWait), "idle_timeout: 5m", "idle_timeout: 1s",
	}
	var systems []*testbed.System
	var runs [][]sloRun
	for _, key := range keys {
		systems = append(systems, testbed.Up(b, sloProject(b, key).Dir(b), "--log-level", "warn"))
		runs = append(runs, make([]sloRun, len(sloCases)))
	}
	var arrivals sync.WaitGroup
	for phase := range 4 {
		ctx, cancel := context.WithTimeout(b.Context(), *sloPhase)
		for i, s := range systems {
			for j, c := range sloCases {
				arrivals.Go(func() {
					testbed.Poisson(ctx, uint64(10*phase+j), c.rates[phase], sloService, func(service time.Duration) {
						runs[i][j].call(b, s, c, service, phase > 0)
					})
				})
			}
		}
		for ; ctx.Err() == nil && phase > 0; time.Sleep(time.Second) {
			for i, s := range systems {
				for j, c := range sloCases {
					runs[i][j].sample(b, s, c, c.rates[phase])
				}
			}
		}
		<-ctx.Done()
		cancel()
	}
	arrivals.Wait()
	var table strings.Builder
	var worstWait, worstExcess float64
	for j, c := range sloCases {
		slo := &runs[0][j]
		fmt.Fprintf(&table, "\n%s: model %.1f, kept %.1f", c.name, slo.modeled/slo.samples, slo.kept/slo.samples)
		for i := range keys {
			fmt.Fprintf(&table, "; %s p95 %s, running %.1f",
				[]string{"slo", "on demand, 5m", "on demand, 1s"}[i], runs[i][j].p95(), runs[i][j].running/runs[i][j].samples)
		}
		worstWait = max(worstWait, slo.p95().Seconds()/sloWait.Seconds())
		worstExcess = max(worstExcess, (slo.running-slo.modeled)/slo.samples)
	}
	b.Log(table.String())
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(worstWait, "x-target")
	b.ReportMetric(worstExcess, "over-model")
}
