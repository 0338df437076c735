package bench

import (
	"flag"
	"fmt"
	"math"
	"strings"
	"sync"
	"testing"
	"time"

	"tappet/internal/analysis/simulate/chains"
	"tappet/internal/scheduling/schedule"
	"tappet/internal/testbed"
)

var chainSeeds = flag.Int("chain-seeds", 3, "how many problems each scheduler gets")

// liveParameters is the paper's generator at a size at which two cores keep up,
// so that sleeping is all that takes time.
var liveParameters = chains.Parameters{
	Tasks:    300,
	Families: 15,
	Setup:    chains.Range{Min: 10, Max: 20},
	Length:   chains.Range{Min: 2, Max: 10},
	Machines: 6,
	Capacity: 10,
}

func chainProject(b *testing.B, p *chains.Problem, s schedule.Settings) testbed.Files {
	var text strings.Builder
	fmt.Fprintf(
		&text,
		"version: 1\nwait: 5m\nscheduling: {ordering: %s, removal: %s, wait: %t, prepare: %s, placement: %s, overdue_after: %s}\nworkers:\n",
		s.Ordering,
		s.Removal,
		s.Wait,
		s.Prepare,
		s.Placement,
		s.OverdueAfter,
	)
	for i, m := range p.Machines {
		fmt.Fprintf(&text, "  m%d: {memory: %dMiB}\n", i, m.Capacity)
	}
	text.WriteString("functions:\n")
	for i, f := range p.Functions {
		fmt.Fprintf(&text, "  f%d: {command: [%q], concurrency: 1, memory: %dMiB, env: {SETUP: %s, SLEEP: %s}}\n",
			i, testbed.Build(b, "e2e/testdata/function"), f.Size, f.Setup, f.Duration)
	}
	for i, chain := range p.Chains {
		var steps []string
		for _, task := range chain.Tasks {
			steps = append(steps, fmt.Sprint("f", task.Function))
		}
		fmt.Fprintf(&text, "  c%d: {chain: [%s], timeout: 5m}\n", i, strings.Join(steps, ", "))
	}
	return testbed.Files{"tappet.yaml": text.String()}
}

func meanSeconds(latencies []time.Duration) (mean float64) {
	for _, latency := range latencies {
		mean += latency.Seconds() / float64(len(latencies))
	}
	return mean
}

// runLive calls every chain at once, on a system that has no instance and has learned nothing.
func runLive(b *testing.B, p *chains.Problem, s schedule.Settings) float64 {
	system := testbed.Up(b, chainProject(b, p, s).Dir(b), "--log-level", "warn")
	defer system.Stop(testbed.Patience)
	latencies, replies := make([]time.Duration, len(p.Chains)), make([]testbed.Reply, len(p.Chains))
	var callers sync.WaitGroup
	began := time.Now()
	for i := range p.Chains {
		callers.Go(func() {
			replies[i], latencies[i] = system.Do(testbed.Call{Target: fmt.Sprint("c", i)}), time.Since(began)
		})
	}
	callers.Wait()
	testbed.MustAllSucceed(b, replies)
	return meanSeconds(latencies)
}

func runSimulated(b *testing.B, p *chains.Problem, s schedule.Settings) float64 {
	result, err := chains.Simulate(b.Context(), p, chains.Variant{Dispatch: chains.Tappet, Settings: s})
	testbed.Must(b, err)
	return meanSeconds(result.Latencies)
}

func correlation(xs, ys []float64) float64 {
	var sumX, sumY, sumXX, sumYY, sumXY float64
	for i, x := range xs {
		sumX, sumY, sumXX, sumYY, sumXY = sumX+x, sumY+ys[i], sumXX+x*x, sumYY+ys[i]*ys[i], sumXY+x*ys[i]
	}
	n := float64(len(xs))
	return (n*sumXY - sumX*sumY) / math.Sqrt((n*sumXX-sumX*sumX)*(n*sumYY-sumY*sumY))
}

// BenchmarkChains runs four schedulers on three kinds of load, live and in the simulator.
func BenchmarkChains(b *testing.B) {
	noWait, prepared, long, few := schedule.Default(), schedule.Default(), liveParameters, liveParameters
	noWait.Wait, prepared.Prepare = false, schedule.PrepareStart
	long.Length, few.Families = chains.Range{Min: 10, Max: 20}, 5
	var live, simulated, gains []float64
	var table strings.Builder
	for _, parameters := range []chains.Parameters{liveParameters, long, few} {
		first := len(live)
		fmt.Fprintf(&table, "\n%d families, length %s:", parameters.Families, parameters.Length)
		for i, settings := range []schedule.Settings{schedule.Plain(), schedule.Default(), noWait, prepared} {
			live, simulated = append(live, 0), append(simulated, 0)
			for seed := range *chainSeeds {
				p, err := parameters.Generate(uint64(seed + 1))
				testbed.Must(b, err)
				live[first+i] += runLive(b, p, settings) / float64(*chainSeeds)
				simulated[first+i] += runSimulated(b, p, settings) / float64(*chainSeeds)
			}
			fmt.Fprintf(&table, " %s %.2f s (simulated %.2f);",
				[]string{"plain", "defaults", "no wait", "start"}[i], live[first+i], simulated[first+i])
		}
		gains = append(gains, live[first]/live[first+1])
		fmt.Fprintf(&table, " gain %.2f", gains[len(gains)-1])
	}
	b.Log(table.String())
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(math.Cbrt(gains[0]*gains[1]*gains[2]), "x-gain")
	b.ReportMetric(correlation(live, simulated), "correlation")
}
