package chains

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"tappet/internal/scheduling/schedule"
)

const ms = time.Millisecond

// simulate verifies every schedule that it returns.
func simulate(t testing.TB, p *Problem, v Variant) *Result {
	t.Helper()
	r, err := Simulate(t.Context(), p, v)
	if err == nil {
		err = Verify(p, r)
	}
	if err != nil {
		t.Fatalf("%v: %v", v, err)
	}
	return r
}

func paper(ordering schedule.Ordering, wait bool, prepare schedule.Prepare) Variant {
	return PaperVariant(ordering, schedule.LRU, wait, prepare)
}

func fn(name string, duration, setup time.Duration, size int64) Function {
	return Function{Name: name, Duration: duration * ms, Setup: setup * ms, Size: size}
}

func machines(capacities ...int64) (all []Machine) {
	for i, capacity := range capacities {
		all = append(all, Machine{Name: fmt.Sprint("m", i), Capacity: capacity})
	}
	return all
}

// The latencies here are worked out from the rules, not recorded.
func TestSmallSchedules(t *testing.T) {
	const none, start, stbr = schedule.PrepareNone, schedule.PrepareStart, schedule.PrepareBreak
	fifo, plain := paper(schedule.FIFO, false, none), Variant{Tappet, schedule.Plain()}
	a, b := fn("a", 2, 10, 1), fn("b", 1, 10, 1)
	with := func(f Function, change func(*Function)) []Function { change(&f); return []Function{f} }
	calls := func(functions ...int) (all []Chain) {
		for _, f := range functions {
			all = append(all, Sequence(0, f))
		}
		return all
	}
	one, two := machines(1), machines(2)
	ab := Problem{Functions: []Function{a, b}, Machines: two, Chains: []Chain{Sequence(0, 0, 1)}}
	aba := Problem{Functions: []Function{a, b}, Machines: one, Chains: calls(0, 1, 0)}
	late := Problem{Functions: []Function{a}, Machines: two, Chains: []Chain{Sequence(0, 0), Sequence(11*ms, 0)}}
	contested := Problem{
		Functions: []Function{
			fn("long", 5, 0, 1),
			fn("short", 1, 0, 1),
			fn("other", 9, 0, 1),
		},
		Machines: two,
		Chains:   []Chain{Sequence(0, 0, 1), Sequence(0, 2)},
	}
	homed := Problem{
		Functions: []Function{
			{
				Name:     "a",
				Duration: 2 * ms,
				Setup:    10 * ms,
				Size:     1,
				Order:    []int{0, 1},
			},
			{Name: "b", Duration: ms, Setup: 10 * ms, Size: 1, Order: []int{0, 1}},
		},
		Machines: machines(1, 1), Chains: []Chain{Sequence(0, 0), Sequence(0, 1), Sequence(50*ms, 1)},
	}
	for name, c := range map[string]struct {
		problem Problem
		variant Variant
		want    []time.Duration
	}{
		"each step starts cold":           {ab, fifo, []time.Duration{23}},
		"start hides the second setup":    {ab, paper(schedule.FIFO, false, start), []time.Duration{13}},
		"fifo replaces a needed instance": {aba, fifo, []time.Duration{12, 23, 35}},
		"existing first reuses it":        {aba, paper(schedule.ExistingFirst, false, none), []time.Duration{12, 25, 14}},
		"shortest job":                    {aba, paper(schedule.ShortestJob, false, none), []time.Duration{23, 11, 25}},
		"no wait":                         {late, fifo, []time.Duration{12, 12}},
		"wait":                            {late, paper(schedule.FIFO, true, none), []time.Duration{12, 3}},
		"no wait before times are known":  {late, Variant{Tappet, schedule.Default()}, []time.Duration{12, 12}},
		"start queues a successor last":   {contested, paper(schedule.ShortestJob, false, start), []time.Duration{6, 9}},
		"stbr lets it overtake":           {contested, paper(schedule.ShortestJob, false, stbr), []time.Duration{6, 14}},
		"hash goes home":                  {homed, plain, []time.Duration{12, 11, 11}},
		"warm goes to the instance":       {homed, Variant{Tappet, schedule.Default()}, []time.Duration{12, 11, 1}},
		"a waiting task takes the machine that is free first": {
			Problem{
				Functions: homed.Functions, Machines: homed.Machines, Chains: calls(0, 1, 1),
			}, plain, []time.Duration{12, 11, 12},
		},
		"smallest work counts the chain": {
			Problem{
				Functions: []Function{fn("a", 2, 0, 1), fn("b", 3, 0, 1)}, Machines: one, Chains: []Chain{Sequence(0, 0, 0), Sequence(0, 1)},
			},
			paper(schedule.SmallestWork, false, none), []time.Duration{7, 3},
		},
		"a join waits for the slower": {
			Problem{
				Functions: []Function{a, b}, Machines: two, Chains: []Chain{{Tasks: []Task{{Function: 0}, {Function: 1}, {Function: 1, After: []int{0, 1}}}}},
			},
			fifo, []time.Duration{13},
		},
		"slots": {
			Problem{
				Functions: []Function{a}, Machines: []Machine{{Capacity: 9, Slots: 1}}, Chains: calls(0, 0),
			}, plain, []time.Duration{12, 14},
		},
		"concurrency": {
			Problem{
				Functions: with(a, func(f *Function) { f.Concurrency = 2 }), Machines: one, Chains: calls(0, 0, 0),
			}, plain, []time.Duration{12, 12, 14},
		},
		"max": {
			Problem{
				Functions: with(a, func(f *Function) { f.Max = 1 }), Machines: two, Chains: calls(0, 0),
			}, plain, []time.Duration{12, 14},
		},
		"min": {
			Problem{
				Functions: with(a, func(f *Function) { f.Min = 1 }), Machines: two, Chains: calls(0, 0),
			}, plain, []time.Duration{2, 12},
		},
		"patience": {
			Problem{
				Functions: []Function{a}, Machines: one, Chains: calls(0, 0, 0), Patience: 13 * ms,
			}, plain, []time.Duration{12, 14, Refused},
		},
		"a full queue": {
			Problem{
				Functions: []Function{a}, Machines: one, Chains: calls(0, 0, 0), Queue: 1,
			}, plain, []time.Duration{12, 14, Refused},
		},
		"idle timeout": {
			Problem{
				Functions: with(a, func(f *Function) { f.IdleTimeout = 5 * ms }), Machines: one, Chains: []Chain{Sequence(0, 0), Sequence(16*ms, 0), Sequence(24*ms, 0)},
			},
			plain, []time.Duration{12, 2, 12},
		},
	} {
		got := simulate(t, &c.problem, c.variant).Latencies
		for i := range got {
			if got[i] != Refused {
				got[i] /= ms
			}
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%s: got %d, want %d", name, got, c.want)
		}
	}
}

func TestRemovalChoosesTheMachine(t *testing.T) {
	p := &Problem{
		Functions: []Function{fn("slow", 1, 30, 1), fn("quick", 1, 10, 1), fn("common", 1, 20, 1), fn("new", 1, 1, 1)},
		Machines:  machines(1, 1, 1, 1),
		Chains:    []Chain{Sequence(0, 0), Sequence(0, 1), Sequence(0, 2), Sequence(0, 2), Sequence(99*ms, 3)},
	}
	for want, removal := range schedule.Removals() {
		r := simulate(t, p, PaperVariant(schedule.FIFO, removal, false, schedule.PrepareNone))
		if got := r.Instances[r.Runs[4][0].Instance].Machine; got != want {
			t.Errorf("%s made room on machine %d, want %d", removal, got, want)
		}
	}
}

// A long task that needs the whole machine meets an unbroken stream of short, warm, overlapping ones.
func TestNoOrderingStarvesATask(t *testing.T) {
	const stream, bound = 1000 * ms, 50 * ms
	p := &Problem{
		Functions: []Function{
			fn("small", 2, 0, 1),
			fn("large", 9, 0, 2),
		},
		Machines: machines(2),
		Chains:   []Chain{Sequence(20*ms+1, 1)},
	}
	for at := time.Duration(0); at < stream; at += ms {
		p.Chains = append(p.Chains, Sequence(at, 0))
	}
	for _, dispatch := range []Dispatch{Tappet, Paper} {
		for _, ordering := range schedule.Orderings() {
			for _, wait := range []bool{false, true} {
				v := paper(ordering, wait, schedule.PrepareNone)
				v.Dispatch = dispatch
				if got := simulate(t, p, v).Latencies[0]; got < stream/2 {
					t.Errorf("%v: the stream does not starve the task even without a bound: %v", v, got)
				}
				v.OverdueAfter = bound
				if got := simulate(t, p, v).Latencies[0]; got > bound+(2+9)*ms {
					t.Errorf("%v: the task took %v", v, got)
				}
			}
		}
	}
}

func everyVariant() []Variant {
	variants := []Variant{Baseline()}
	for _, v := range PolicyStudy(1, 0, 0).Variants {
		for _, placement := range schedule.Placements() {
			variants = append(variants, v, Variant{Tappet, v.Settings})
			variants[len(variants)-1].Placement, variants[len(variants)-2].Placement = placement, placement
		}
	}
	return variants
}

func TestEveryVariantServesEveryChain(t *testing.T) {
	cases := PolicyStudy(80, 2, 7).Cases
	for i, v := range everyVariant() {
		for k, c := range cases {
			p, _ := c.Problem(0)
			if (i+k)%2 == 1 {
				v.OverdueAfter = 20 * Unit
			}
			if r := simulate(t, p, v); slices.Contains(r.Latencies, Refused) {
				t.Errorf("%v left a chain of case %d unserved", v, k)
			}
		}
	}
}

func TestCoprimeOrderIsOpenWhisks(t *testing.T) {
	if got, want := coprimeOrder("hello", 5), []int{4, 1, 3, 0, 2}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestHashOrderIsWeightedAndConsistent(t *testing.T) {
	all := machines(1, 1, 1)
	all[0].Weight = 2
	first := 0
	for i := range 2000 {
		order := hashOrder(fmt.Sprint("f", i), all)
		if order[0] == 0 {
			first++
		}
		fewer := hashOrder(fmt.Sprint("f", i), all[:2])
		if !slices.Equal(fewer, slices.DeleteFunc(order, func(m int) bool { return m == 2 })) {
			t.Fatalf("removing a machine reorders the others for f%d", i)
		}
	}
	if first < 900 || first > 1100 {
		t.Errorf("half of the weight came first %d times of 2000", first)
	}
}

func TestBadProblemsAreNamed(t *testing.T) {
	for want, spoil := range map[string]func(*Problem){
		"can run nowhere":      func(p *Problem) { p.Functions[0].Size = 2 },
		"its duration":         func(p *Problem) { p.Functions[0].Duration = 0 },
		"every machine once":   func(p *Problem) { p.Functions[0].Order = []int{1} },
		"no function 3":        func(p *Problem) { p.Chains[0].Tasks[0].Function = 3 },
		"only earlier tasks":   func(p *Problem) { p.Chains[0].Tasks[0].After = []int{0} },
		"from 1 to 1000 work":  func(p *Problem) { p.Machines = nil },
		"at most 50000 tasks":  func(p *Problem) { p.Chains = slices.Repeat(p.Chains, MaxTasks+1) },
		"more than 50000 inst": func(p *Problem) { p.Functions[0].Size, p.Functions[0].Min = 0, MaxTasks+1 },
	} {
		p := &Problem{Functions: []Function{fn("a", 1, 1, 1)}, Machines: machines(1), Chains: []Chain{Sequence(0, 0)}}
		spoil(p)
		if _, err := Simulate(t.Context(), p, Baseline()); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestComparisonRepeatsAndStops(t *testing.T) {
	calls := 0
	c := Comparison{
		Cases: Figures(40)[0].Cases, Variants: FigureVariants(), Samples: 2, Seed: 1, Progress: func() { calls++ },
	}
	first, err := c.Run(t.Context())
	if err != nil || calls != c.Runs() {
		t.Fatalf("%d calls of Progress, %v", calls, err)
	}
	if again, _ := c.Run(t.Context()); !reflect.DeepEqual(first, again) {
		t.Error("one seed gave two results")
	}
	c.Seed = 9
	if other, _ := c.Run(t.Context()); reflect.DeepEqual(first, other) {
		t.Error("two seeds gave one result")
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := c.Run(ctx); !errors.Is(err, context.Canceled) {
		t.Errorf("after cancelling: %v", err)
	}
}

func TestComparisonSummarizes(t *testing.T) {
	// Twenty calls in turn end at 1 to 20 ms, and five more run out of patience.
	p := &Problem{
		Functions: []Function{
			fn("a", 1, 0, 1),
		},
		Machines: machines(1),
		Chains:   slices.Repeat([]Chain{Sequence(0, 0)}, 25),
		Patience: 19*ms + 1,
	}
	rows, err := Comparison{
		Cases: []Case{{"c", func(uint64) (*Problem, error) { return p, nil }}}, Variants: []Variant{Baseline()}, Samples: 2,
	}.Run(t.Context())
	if want := []Row{{"c", "openwhisk", Baseline(), 10.5, 19, 1, 1, 20}}; err != nil || !slices.Equal(rows, want) {
		t.Errorf("got %+v, %v", rows, err)
	}
}

func TestThePapersTrendsHold(t *testing.T) {
	long, instant := DefaultParameters(), DefaultParameters()
	long.Length, instant.Setup = Range{50, 100}, Range{0, 0}
	rows, err := Comparison{
		Cases: []Case{{"middle", DefaultParameters().Generate}, {"long", long.Generate}, {"instant", instant.Generate}},
		Variants: []Variant{
			Baseline(), paper(schedule.ExistingFirst, true, schedule.PrepareNone), paper(schedule.ExistingFirst,
				true, schedule.PrepareStart),
		},
		Samples: 3,
	}.Run(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	if s := rows[1].Speedup; s < 1.3 || s > 2.4 {
		t.Errorf("existing first is %.2f times better than OpenWhisk", s)
	}
	if rows[5].Mean >= rows[4].Mean || rows[8].Mean <= rows[7].Mean {
		t.Errorf("start should win on long chains, and lose without setup time: %+v", rows[4:])
	}
}

func TestStandingsCompareAllElseEqual(t *testing.T) {
	row := func(kase string, ordering schedule.Ordering, wait bool, mean float64) Row {
		return Row{Case: kase, Variant: paper(ordering, wait, schedule.PrepareNone), Mean: mean}
	}
	got := standings([]Row{
		row("x", schedule.FIFO, false, 30), row("x", schedule.FIFO, true, 10),
		row("x", schedule.ShortestJob, false, 100), row("x", schedule.ShortestJob, true, 200),
		row("y", schedule.FIFO, false, 2), row("y", schedule.FIFO, true, 1),
	}, "wait", func(v *Variant) *bool { return &v.Wait })
	if want := []Standing{{"wait", "false", 2, 3, 3, 3}, {"wait", "true", 1, 2, 2, 2}}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

// BenchmarkThousandTasks also reports the median run, over 20 problems.
func BenchmarkThousandTasks(b *testing.B) {
	variants := []Variant{
		Baseline(), {Tappet, schedule.Plain()}, {Tappet, schedule.Default()},
		paper(schedule.ExistingFirst, true, schedule.PrepareStart), PaperVariant(schedule.SmallestWork,
			schedule.MinFamily, true, schedule.PrepareBreak),
	}
	for _, c := range Figures(1000)[0].Cases {
		var problems []*Problem
		for seed := range uint64(20) {
			p, _ := c.Problem(seed)
			problems = append(problems, p)
		}
		for _, v := range variants {
			b.Run(c.Name+"/"+v.String(), func(b *testing.B) {
				var took []float64
				for b.Loop() {
					start := time.Now()
					if _, err := Simulate(b.Context(), problems[len(took)%len(problems)], v); err != nil {
						b.Fatal(err)
					}
					took = append(took, float64(time.Since(start))/float64(ms))
				}
				b.ReportMetric(median(took), "median-ms")
			})
		}
	}
}
