package chains

import (
	"context"
	"fmt"
	"math"
	"runtime"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
)

// MaxRuns bounds the simulations of one comparison.
const MaxRuns = 200_000

// Case is one kind of problem, of which any number can be drawn.
type Case struct {
	Name    string
	Problem func(seed uint64) (*Problem, error)
}

// Comparison runs every variant on the same problems of every case.
type Comparison struct {
	Cases    []Case
	Variants []Variant
	// Samples problems are drawn for each case, with the seeds from Seed upward.
	Samples int
	Seed    uint64
	// Progress, if set, is called after each simulation, never twice at once.
	Progress func()
}

// Row is how one variant did in one case. Its times and ColdStarts are medians over the samples.
type Row struct {
	Case    string  `json:"case"`
	Name    string  `json:"scheduler"`
	Variant Variant `json:"settings"`
	// Mean and P95 are of the latencies of the chains that were not refused, in milliseconds.
	Mean float64 `json:"mean_ms"`
	P95  float64 `json:"p95_ms"`
	// Speedup is the median of the first variant's mean latency over this one's. It is zero if either served nothing.
	Speedup    float64 `json:"speedup"`
	ColdStarts float64 `json:"cold_starts"`
	// Refused is the percentage of chains that were turned away, as a mean over the samples.
	Refused float64 `json:"refused_percent"`
}

// Runs counts the comparison's simulations.
func (c Comparison) Runs() int { return len(c.Cases) * len(c.Variants) * c.Samples }

// Run simulates on every core, verifies each schedule, and returns a row for each case and variant, in that order.
func (c Comparison) Run(ctx context.Context) ([]Row, error) {
	if c.Samples < 1 || c.Samples > MaxRuns || c.Runs() > MaxRuns {
		return nil, fmt.Errorf("a comparison takes from 1 to %d simulations, and this one has %d", MaxRuns, c.Runs())
	}
	samples := make([]Row, c.Runs())
	of := func(kase, variant int) []Row { return samples[(kase*len(c.Variants)+variant)*c.Samples:][:c.Samples] }
	group, running := errgroup.WithContext(ctx)
	group.SetLimit(runtime.GOMAXPROCS(0))
	var progress sync.Mutex
	for i := 0; i < len(c.Cases)*c.Samples && running.Err() == nil; i++ {
		kase := i / c.Samples
		sample := i % c.Samples
		problem := sync.OnceValues(func() (*Problem, error) { return c.Cases[kase].Problem(c.Seed + uint64(sample)) })
		for v, variant := range c.Variants {
			group.Go(func() error {
				p, err := problem()
				if err == nil {
					of(kase, v)[sample], err = measure(running, p, variant)
				}
				progress.Lock()
				if c.Progress != nil {
					c.Progress()
				}
				progress.Unlock()
				return err
			})
		}
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	var rows []Row
	for k, kase := range c.Cases {
		for v, variant := range c.Variants {
			row := summarize(of(k, v), of(k, 0))
			row.Case = kase.Name
			row.Name = variant.String()
			row.Variant = variant
			rows = append(rows, row)
		}
	}
	return rows, ctx.Err()
}

func measure(ctx context.Context, p *Problem, v Variant) (Row, error) {
	r, err := Simulate(ctx, p, v)
	if err != nil {
		return Row{}, err
	}
	if err := Verify(p, r); err != nil {
		return Row{}, fmt.Errorf("%v gave an invalid schedule: %w", v, err)
	}
	row := Row{ColdStarts: float64(r.ColdStarts)}
	var served []float64
	for _, latency := range r.Latencies {
		if latency != Refused {
			served = append(served, float64(latency)/float64(time.Millisecond))
			row.Mean += served[len(served)-1]
		}
	}
	row.Mean = row.Mean / float64(max(len(served), 1))
	row.P95 = percentile(served, 95)
	row.Refused = 100 * float64(len(r.Latencies)-len(served)) / float64(max(len(r.Latencies), 1))
	return row, nil
}

func summarize(samples, baseline []Row) (row Row) {
	var means, tails, speedups, starts []float64
	for i, s := range samples {
		starts = append(starts, s.ColdStarts)
		row.Refused += s.Refused / float64(len(samples))
		if s.Mean > 0 {
			means = append(means, s.Mean)
			tails = append(tails, s.P95)
			speedups = append(speedups, baseline[i].Mean/s.Mean)
		}
	}
	row.Mean = median(means)
	row.P95 = median(tails)
	row.Speedup = median(speedups)
	row.ColdStarts = median(starts)
	return row
}

// percentile goes by nearest rank. Like median, it sorts values, and is zero if there are none.
func percentile(values []float64, percent float64) float64 {
	if len(values) == 0 {
		return 0
	}
	slices.Sort(values)
	return values[int(math.Ceil(percent*float64(len(values))/100))-1]
}

func median(values []float64) float64 {
	if len(values) == 0 {
		return 0
	}
	slices.Sort(values)
	return (values[(len(values)-1)/2] + values[len(values)/2]) / 2
}
