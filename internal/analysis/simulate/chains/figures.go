package chains

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"

	"tappet/internal/scheduling/schedule"
)

// Figure is one of the paper's comparisons across a parameter.
type Figure struct {
	Number int
	// Across names the parameter.
	Across string
	Cases  []Case
}

// These are the paper's values of each parameter.
var (
	paperFamilies   = []int{10, 20, 50, 100, 200, 500}
	paperSetups     = []Range{{0, 0}, {10, 20}, {100, 200}, {1000, 2000}}
	paperLengths    = []Range{{2, 10}, {10, 20}, {50, 100}}
	paperMachines   = []int{2, 5, 10, 20, 50}
	paperCapacities = []int{10, 20, 50}
)

// Figures returns the paper's Figures 3 to 6, for problems of so many tasks.
func Figures(tasks int) []Figure {
	base := DefaultParameters()
	base.Tasks = tasks
	return []Figure{
		{
			3, "chain length", sweep(base, paperLengths, func(p *Parameters, r Range) string {
				p.Length = r
				return r.String()
			}),
		},
		{
			4, "families", sweep(base, paperFamilies, func(p *Parameters, n int) string {
				p.Families = n
				return fmt.Sprint(n)
			}),
		},
		{5, "setup time", sweep(base, paperSetups, func(p *Parameters, r Range) string { p.Setup = r; return r.String() })},
		{6, "machines × capacity", sweep(base, [][2]int{
			{5, 20}, {20, 20}, {50, 10}, {50, 50},
		}, func(p *Parameters, m [2]int) string {
			p.Machines, p.Capacity = m[0], m[1]
			return fmt.Sprintf("%d×%d", m[0], m[1])
		})},
	}
}

func sweep[T any](base Parameters, values []T, set func(*Parameters, T) (name string)) (cases []Case) {
	for _, value := range values {
		p := base
		name := set(&p, value)
		cases = append(cases, Case{name, p.Generate})
	}
	return cases
}

// PaperVariant returns a variant as the paper has it: with warm placement, and no bound on starvation within reach.
func PaperVariant(ordering schedule.Ordering, removal schedule.Removal, wait bool, prepare schedule.Prepare) Variant {
	return Variant{
		Paper,
		schedule.Settings{
			Ordering:     ordering,
			Removal:      removal,
			Wait:         wait,
			Prepare:      prepare,
			Placement:    schedule.Warm,
			OverdueAfter: schedule.MaxOverdueAfter,
		},
	}
}

// FigureVariants returns what Figures 3 to 6 compare, the baseline first, and then Tappet's plain and default settings.
func FigureVariants() []Variant {
	variants := []Variant{Baseline()}
	for _, ordering := range []schedule.Ordering{schedule.FIFO, schedule.ExistingFirst, schedule.SmallestWork} {
		for _, wait := range []bool{false, true} {
			for _, prepare := range []schedule.Prepare{schedule.PrepareNone, schedule.PrepareStart} {
				variants = append(variants, PaperVariant(ordering, schedule.LRU, wait, prepare))
			}
		}
	}
	return append(variants, Variant{Tappet, schedule.Plain()}, Variant{Tappet, schedule.Default()})
}

// PolicyStudy returns the runs of Figure 2: every variant of the paper, on problems drawn from all its parameters.
func PolicyStudy(tasks, problems int, seed uint64) Comparison {
	study := Comparison{Samples: 1, Seed: seed}
	random := rand.New(rand.NewPCG(seed, 2))
	for range problems {
		p := Parameters{
			Tasks:    tasks,
			Families: pick(random, paperFamilies),
			Setup:    pick(random, paperSetups),
			Length:   pick(random, paperLengths),
			Machines: pick(random, paperMachines),
			Capacity: pick(random, paperCapacities),
		}
		own := random.Uint64()
		study.Cases = append(study.Cases, Case{fmt.Sprint(own), func(uint64) (*Problem, error) { return p.Generate(own) }})
	}
	for _, ordering := range schedule.Orderings() {
		for _, removal := range schedule.Removals() {
			for _, prepare := range schedule.Prepares() {
				study.Variants = append(study.Variants, PaperVariant(ordering, removal, false, prepare),
					PaperVariant(ordering, removal, true, prepare))
			}
		}
	}
	return study
}

func pick[T any](random *rand.Rand, values []T) T { return values[random.IntN(len(values))] }

// Standing is how one value of a setting does: its mean latency over the least that any value gives, all else equal.
type Standing struct {
	Setting string  `json:"setting"`
	Value   string  `json:"value"`
	Median  float64 `json:"median"`
	P75     float64 `json:"p75"`
	P95     float64 `json:"p95"`
	Worst   float64 `json:"worst"`
}

// Standings runs a comparison, and sets each value of each setting against the others, as Figure 2 does.
func (c Comparison) Standings(ctx context.Context) ([]Standing, error) {
	rows, err := c.Run(ctx)
	if err != nil {
		return nil, err
	}
	return slices.Concat(
		standings(rows, "ordering", func(v *Variant) *schedule.Ordering { return &v.Ordering }),
		standings(rows, "removal", func(v *Variant) *schedule.Removal { return &v.Removal }),
		standings(rows, "wait", func(v *Variant) *bool { return &v.Wait }),
		standings(rows, "prepare", func(v *Variant) *schedule.Prepare { return &v.Prepare }),
	), nil
}

func standings[T comparable](rows []Row, setting string, field func(*Variant) *T) (all []Standing) {
	type rest struct {
		kase    string
		variant Variant
	}
	restOf := func(row Row) rest {
		*field(&row.Variant) = *new(T)
		return rest{row.Case, row.Variant}
	}
	least := map[rest]float64{}
	for _, row := range rows {
		if mean, seen := least[restOf(row)]; !seen || row.Mean < mean {
			least[restOf(row)] = row.Mean
		}
	}
	var values []T
	ratios := map[T][]float64{}
	for _, row := range rows {
		value := *field(&row.Variant)
		if ratios[value] == nil {
			values = append(values, value)
		}
		ratios[value] = append(ratios[value], row.Mean/least[restOf(row)])
	}
	for _, value := range values {
		r := ratios[value]
		all = append(all, Standing{
			setting, fmt.Sprint(value), median(r), percentile(r, 75), percentile(r, 95), percentile(r, 100),
		})
	}
	return all
}
