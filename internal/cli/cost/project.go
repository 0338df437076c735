package cost

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"tappet/internal/cli/command"
	"tappet/internal/cli/remote"
	"tappet/internal/project"
	"tappet/internal/scheduling/costs"
	"tappet/internal/source"
	"tappet/internal/spec"
)

type functionReport struct {
	Function   string       `json:"function"`
	Expression string       `json:"expression"`
	Workers    []workerCost `json:"workers"`
}

type workerCost struct {
	Worker      string   `json:"worker"`
	Cost        *float64 `json:"cost,omitempty"`
	Unreachable bool     `json:"unreachable,omitempty"`
}

func (w workerCost) String() string {
	switch {
	case w.Unreachable:
		return "unreachable"
	case w.Cost == nil:
		return "unknown"
	}
	return formatMilliseconds(math.Round(*w.Cost*10) / 10)
}

// runProject goes by the running system's figures, unless --latency gives some.
func runProject(cmd *cobra.Command, path string, opts options, api *remote.Flags) error {
	p, found := project.Load(path)
	opening := verdict{p != nil, append(source.Diagnostics{}, found...)}
	if p == nil {
		return refuse(cmd, opening, opts)
	}
	model, err := costs.New(p.Functions, p.Settings.Services, nil)
	if err != nil {
		return err
	}
	latencies, err := givenLatencies(p, opts.latencies)
	if err == nil && len(opts.latencies) == 0 {
		latencies = liveLatencies(cmd, api, latencies)
	}
	var params []string
	reports := []functionReport{}
	workers := slices.Sorted(maps.Keys(latencies))
	for _, name := range slices.Sorted(maps.Keys(p.Functions)) {
		if cost := model.Solved(name); cost != nil {
			params = append(params, cost.Params()...)
			reports = append(reports, functionReport{
				name, cost.String(), costsOn(model, name, costs.Arguments(opts.args), workers, latencies),
			})
		}
	}
	switch {
	case err != nil:
		return err
	case len(reports) == 0:
		return fmt.Errorf("no function in %s has a cost", path)
	}
	if err := opts.args.check("--arg", "parameter", params); err != nil {
		return err
	}
	if opts.asJSON {
		return command.PrintJSON(cmd.OutOrStdout(), struct {
			verdict
			Functions []functionReport `json:"functions"`
		}{opening, reports})
	}
	printTable(cmd, reports, workers, model, opts.equations)
	return nil
}

func costsOn(
	model *costs.Model,
	function string,
	arguments costs.Arguments,
	workers []string,
	latencies map[string]spec.Latencies,
) (all []workerCost) {
	for _, worker := range workers {
		ms, known := model.Cost(function, arguments, latencies[worker])
		entry := workerCost{Worker: worker, Unreachable: known && math.IsInf(ms, 1)}
		if known && !entry.Unreachable {
			entry.Cost = &ms
		}
		all = append(all, entry)
	}
	return all
}

// givenLatencies reads SERVICE, and then ZONE/SERVICE and WORKER/SERVICE, each over the one before.
func givenLatencies(p *project.Project, given values) (map[string]spec.Latencies, error) {
	latencies := map[string]spec.Latencies{}
	var known []string
	for _, w := range p.Workers {
		latencies[w.Label] = spec.Latencies{}
		for service := range p.Settings.Services {
			for _, key := range []string{service, w.Zone + "/" + service, w.Label + "/" + service} {
				if ms, stated := given[key]; stated {
					latencies[w.Label][service] = ms
					known = append(known, key)
				}
			}
		}
	}
	return latencies, given.check("--latency", "service", append(known, slices.Sorted(maps.Keys(p.Settings.Services))...))
}

func liveLatencies(
	cmd *cobra.Command,
	api *remote.Flags,
	otherwise map[string]spec.Latencies,
) map[string]spec.Latencies {
	client, err := api.Client()
	latencies := map[string]spec.Latencies{}
	if err == nil {
		status, statusErr := client.Status(cmd.Context())
		for _, w := range status.Workers {
			latencies[w.Label] = nil
			if w.Load != nil {
				latencies[w.Label] = w.Load.Latencies
			}
		}
		err = statusErr
	}
	if err != nil {
		fmt.Fprintf(cmd.ErrOrStderr(), "no latency is known: %v\n  start the project, or give them with --latency\n", err)
		return otherwise
	}
	return latencies
}

func printTable(cmd *cobra.Command, reports []functionReport, workers []string, model *costs.Model, equations bool) {
	out := cmd.OutOrStdout()
	heads := []any{"WORKER"}
	for _, report := range reports {
		fmt.Fprintf(out, "%s: %s\n", report.Function, report.Expression)
		if equations {
			fmt.Fprintln(out, "  "+strings.Join(model.Solved(report.Function).Equations(), "\n  "))
		}
		heads = append(heads, report.Function+" (ms)")
	}
	fmt.Fprintln(out)
	table := command.NewTable(out, heads...)
	for i, worker := range workers {
		row := []any{worker}
		for _, report := range reports {
			row = append(row, report.Workers[i])
		}
		table.Row(row...)
	}
	table.Flush()
}
