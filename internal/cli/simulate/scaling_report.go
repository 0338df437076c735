package simulate

import (
	"fmt"
	"io"
	"strconv"

	"tappet/internal/analysis/simulate/scaling"
	"tappet/internal/cli/command"
)

type scalingReport struct {
	Workers       int             `json:"workers"`
	Cores         float64         `json:"cores"`
	Minutes       int             `json:"minutes"`
	SampleSeconds int             `json:"sample_seconds"`
	Runs          []reclaimResult `json:"runs"`
}

type reclaimResult struct {
	Reclaim string `json:"reclaim"`
	scaling.Result
}

func (r scalingReport) tables() []table {
	zone := table{
		title:    fmt.Sprintf("Zone: workers %d, cores each %g, minutes %d", r.Workers, r.Cores, r.Minutes),
		headings: []string{"reclaim", "utilisation_percent", "overload_percent", "overload_cpu_percent"},
	}
	functions := table{title: "Functions", headings: []string{
		"reclaim",
		"function",
		"tenant",
		"calls",
		"refused",
		"met_percent",
		"wait_ms",
		"wanted",
		"instances",
		"overload_cpu_percent",
		"starts",
	}}
	tenths := func(value float64) string { return strconv.FormatFloat(value, 'f', 1, 64) }
	for _, run := range r.Runs {
		inOverload := func(value float64) string {
			if run.Overload == 0 {
				return ""
			}
			return tenths(value)
		}
		zone.rows = append(zone.rows, []string{
			run.Reclaim, tenths(run.Utilisation), tenths(run.Overload), inOverload(run.OverloadUtilisation),
		})
		for _, f := range run.Functions {
			functions.rows = append(functions.rows, []string{
				run.Reclaim, f.Name, f.Tenant, strconv.Itoa(f.Calls), strconv.Itoa(f.Refused), tenths(f.Met), tenths(f.WaitMS),
				tenths(f.Wanted), tenths(f.Instances), inOverload(f.OverloadCPU), strconv.Itoa(f.Starts),
			})
		}
	}
	return []table{zone, functions}
}

// warn names the targets that no number of instances could meet.
func (r scalingReport) warn(w io.Writer) {
	for _, run := range r.Runs {
		for _, f := range run.Functions {
			if f.Problem != "" {
				fmt.Fprintf(w, "warning: %s, %s: %s\n", run.Reclaim, command.Printable(f.Name), f.Problem)
			}
		}
	}
}
