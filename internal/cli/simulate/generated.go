package simulate

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"tappet/internal/analysis/simulate/chains"
	"tappet/internal/cli/command"
	"tappet/internal/util/sorting"
)

// generatorFlags describe problems that are drawn at random.
type generatorFlags struct {
	tasks                          int
	families, machines, capacities []int
	setups, lengths                []string
}

var sweptFlags = []string{"families", "setup", "length", "machines", "capacity"}

const maxCases = 2000

func (g *generatorFlags) add(cmd *cobra.Command) {
	flags := cmd.Flags()
	p := chains.DefaultParameters()
	flags.IntVar(&g.tasks, "tasks", p.Tasks, "draw `N` tasks for each problem")
	flags.IntSliceVar(&g.families, "families", []int{p.Families}, "a `LIST` of numbers of functions")
	flags.StringSliceVar(&g.setups, "setup", []string{p.Setup.String()},
		"a `LIST` of ranges of setup time, in units of 10 ms")
	flags.StringSliceVar(&g.lengths, "length", []string{p.Length.String()}, "a `LIST` of ranges of tasks in a chain")
	flags.IntSliceVar(&g.machines, "machines", []int{p.Machines}, "a `LIST` of numbers of machines")
	flags.IntSliceVar(&g.capacities, "capacity", []int{p.Capacity},
		"a `LIST` of machine sizes; a function takes from 1 to 10")
}

func (r *chainsRun) runGenerated(variants []chains.Variant) error {
	cases, err := r.generator.cases()
	if err != nil {
		return command.Usagef("%w", err)
	}
	rows, err := r.compare(cases, variants, nil)
	if err != nil {
		return err
	}
	return r.drawLatencies(rows, "case", nil)
}

// point is one combination of the lists, named by those that have several values.
type point struct {
	chains.Parameters
	name []string
}

func (g *generatorFlags) cases() (cases []chains.Case, err error) {
	setups, err := parseRanges("setup", g.setups)
	if err != nil {
		return nil, err
	}
	lengths, err := parseRanges("length", g.lengths)
	if err != nil {
		return nil, err
	}
	points := []point{{Parameters: chains.Parameters{Tasks: g.tasks}}}
	points = vary(points, "families", g.families, func(p *point) *int { return &p.Families })
	points = vary(points, "setup", setups, func(p *point) *chains.Range { return &p.Setup })
	points = vary(points, "length", lengths, func(p *point) *chains.Range { return &p.Length })
	points = vary(points, "machines", g.machines, func(p *point) *int { return &p.Machines })
	points = vary(points, "capacity", g.capacities, func(p *point) *int { return &p.Capacity })
	if len(points) > maxCases {
		return nil, fmt.Errorf("the lists make more than %d cases", maxCases)
	}
	for _, p := range points {
		if err := p.Check(); err != nil {
			return nil, fmt.Errorf("--%w", err)
		}
		cases = append(cases, chains.Case{Name: strings.Join(p.name, " "), Problem: p.Generate})
	}
	return cases, nil
}

func vary[T comparable](points []point, flag string, values []T, field func(*point) *T) (varied []point) {
	values = sorting.Distinct(values)
	for _, p := range points {
		for _, value := range values {
			next := p
			*field(&next) = value
			if len(values) > 1 {
				next.name = append(p.name[:len(p.name):len(p.name)], fmt.Sprintf("%s=%v", flag, value))
			}
			varied = append(varied, next)
			if len(varied) > maxCases {
				return varied
			}
		}
	}
	return varied
}

func parseRanges(flag string, texts []string) (ranges []chains.Range, err error) {
	if len(texts) == 0 {
		texts = []string{""}
	}
	for _, text := range texts {
		low, high, both := strings.Cut(text, "-")
		if !both {
			high = low
		}
		from, lowErr := strconv.Atoi(strings.TrimSpace(low))
		to, highErr := strconv.Atoi(strings.TrimSpace(high))
		if lowErr != nil || highErr != nil {
			return nil, fmt.Errorf("--%s takes whole numbers, or ranges such as 10-20, found %.64q", flag, text)
		}
		ranges = append(ranges, chains.Range{Min: from, Max: to})
	}
	return ranges, nil
}
