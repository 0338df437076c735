package cost

import (
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"tappet/internal/cli/command"
	"tappet/internal/source"
	"tappet/policy"
)

// verdict opens the JSON report, and is all of it when the file does not load.
type verdict struct {
	OK          bool               `json:"ok"`
	Diagnostics source.Diagnostics `json:"diagnostics"`
}

type fileReport struct {
	verdict
	Tag        string   `json:"tag,omitempty"`
	Expression string   `json:"expression"`
	Params     []string `json:"params"`
	Services   []string `json:"services"`
	Equations  []string `json:"equations,omitempty"`
	// Cost is absent if values are missing, or if Unreachable, since JSON has no infinity.
	Cost        *float64 `json:"cost,omitempty"`
	Unreachable bool     `json:"unreachable,omitempty"`
	Missing     *missing `json:"missing,omitempty"`
}

type missing struct {
	Args      []string `json:"args"`
	Latencies []string `json:"latencies"`
}

// runFile reports on a cost that stands alone, outside any project.
func runFile(cmd *cobra.Command, path string, opts options) error {
	var cost *policy.Cost
	file, found := source.ReadFile(path)
	if !found.HasErrors() {
		cost, found = policy.ParseCost(file, policy.CostNames{Params: opts.args.names(), Open: true})
	}
	opening := verdict{cost != nil, append(source.Diagnostics{}, found...)}
	if cost == nil {
		return refuse(cmd, opening, opts)
	}
	if !opts.asJSON && len(found) > 0 {
		fmt.Fprintln(cmd.ErrOrStderr(), found)
	}
	if err := opts.args.check("--arg", "parameter", argumentCandidates(file, cost)); err != nil {
		return err
	}
	if err := opts.latencies.check("--latency", "service", cost.Services()); err != nil {
		return err
	}
	report := newFileReport(opening, cost, opts)
	if opts.asJSON {
		return command.PrintJSON(cmd.OutOrStdout(), report)
	}
	report.print(cmd.OutOrStdout())
	return nil
}

func refuse(cmd *cobra.Command, opening verdict, opts options) error {
	if opts.asJSON {
		return errors.Join(command.ErrReported, command.PrintJSON(cmd.OutOrStdout(), opening))
	}
	fmt.Fprintln(cmd.ErrOrStderr(), opening.Diagnostics)
	return command.ErrReported
}

// argumentCandidates returns the names that --arg may give: in a plain expression, any of its names.
func argumentCandidates(file policy.File, cost *policy.Cost) []string {
	all := slices.Concat(cost.Params(), cost.Services())
	if widest, _ := policy.ParseCost(file, policy.CostNames{Params: all, Open: true}); widest != nil {
		return widest.Params()
	}
	return cost.Params()
}

func newFileReport(opening verdict, cost *policy.Cost, opts options) fileReport {
	report := fileReport{
		verdict: opening, Tag: cost.Tag(), Expression: cost.String(),
		Params: append([]string{}, cost.Params()...), Services: append([]string{}, cost.Services()...),
	}
	if opts.equations {
		report.Equations = cost.Equations()
	}
	lacking := missing{[]string{}, []string{}}
	switch ms, known := cost.Eval(opts.args.lookup(&lacking.Args), opts.latencies.lookup(&lacking.Latencies)); {
	case !known:
		lacking.Latencies = slices.DeleteFunc(lacking.Latencies, func(service string) bool {
			return !canCall(cost, opts.args, service)
		})
		report.Missing = &lacking
	case math.IsInf(ms, 1):
		report.Unreachable = true
	default:
		report.Cost = &ms
	}
	return report
}

// canCall reports whether a service may be called with these arguments: if so, losing it makes the cost infinite.
func canCall(cost *policy.Cost, args values, service string) bool {
	ms, _ := cost.Eval(args.lookup(new([]string)), func(name string) (float64, bool) {
		return math.Inf(1), name == service
	})
	return math.IsInf(ms, 1)
}

func (r fileReport) print(w io.Writer) {
	if r.Tag != "" {
		fmt.Fprintln(w, "tag:", r.Tag)
	}
	if len(r.Equations) > 0 {
		fmt.Fprintln(w, "equations:\n  "+strings.Join(r.Equations, "\n  "))
	}
	fmt.Fprintln(w, "expression:", r.Expression)
	switch {
	case r.Unreachable:
		fmt.Fprintln(w, "cost: infinite, since a service that may be called is unreachable")
	case r.Missing != nil:
		fmt.Fprintln(w, "cost: unknown; missing", r.Missing)
	default:
		fmt.Fprintln(w, "cost:", formatMilliseconds(*r.Cost), "ms")
	}
}

func (m *missing) String() string {
	var flags []string
	for _, name := range m.Args {
		flags = append(flags, "--arg "+name+"=N")
	}
	for _, name := range m.Latencies {
		flags = append(flags, "--latency "+name+"=MS")
	}
	if len(flags) == 0 {
		return "whole numbers: too many arguments are fractions"
	}
	return strings.Join(flags, " ")
}

// formatMilliseconds hides the last bits of a fraction, which rounding upward disturbs.
func formatMilliseconds(ms float64) string {
	if ms == math.Floor(ms) && ms < 1e21 {
		return strconv.FormatFloat(ms, 'f', 0, 64)
	}
	return strconv.FormatFloat(ms, 'g', 14, 64)
}
