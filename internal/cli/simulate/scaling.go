package simulate

import (
	"math"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"tappet/internal/analysis/simulate/scaling"
	"tappet/internal/cli/command"
	"tappet/internal/cli/size"
	"tappet/internal/scheduling/scale"
	"tappet/internal/util/sorting"
)

// scalingRun is one run of "simulate scaling", with its flags.
type scalingRun struct {
	cmd *cobra.Command
	output
	trace    traceFlags
	target   size.TargetFlags
	settings scaling.Settings
	reclaim  []string
	workers  int
	cores    float64
}

var reclaims = map[string]scale.Reclaim{"terminate": scale.Terminate, "deflate": scale.Deflate}

func scalingCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "scaling (WORKLOAD | --trace FILE)",
		Short: "Scale functions to a latency target, and share a full zone",
		Long: `Scale functions to a latency target, and share a full zone.

WORKLOAD is one of ` + strings.Join(scaling.WorkloadNames, ", ") + `.
A trace has calls per minute, in the format of the Azure Functions 2019 trace.
Each way of reclaiming meets the same calls.`,
		Example: `  tappet simulate scaling overload --svg charts
  tappet simulate scaling --trace invocations.csv --durations durations.csv --from 660`,
		Args: cobra.MaximumNArgs(1), ValidArgs: scaling.WorkloadNames,
	}
	r := &scalingRun{cmd: cmd}
	flags := cmd.Flags()
	flags.SortFlags = false
	r.trace.add(cmd)
	flags.IntVar(&r.workers, "workers", 0, "`N` workers (default: the workload's, or enough for a trace's mean demand)")
	flags.Float64Var(&r.cores, "cores", 4, "each worker has `N` cores")
	r.target.Add(cmd, 100*time.Millisecond)
	flags.StringSliceVar(&r.reclaim, "reclaim", []string{"terminate", "deflate"}, "the `WAYS` of reclaiming to compare")
	flags.Float64Var(&r.settings.Deflation, "deflation",
		100*scale.DefaultDeflation, "an instance may lose this `PERCENT` of its CPU")
	flags.Float64Var(&r.settings.Slack, "slack", 25, "an instance can lose this `PERCENT` of its CPU before it slows down")
	flags.DurationVar(&r.settings.ColdStart, "cold-start", 500*time.Millisecond, "an instance takes `D` to start")
	flags.Uint64Var(&r.settings.Seed, "seed", 1, "the `SEED` of arrivals and service times")
	r.addFormatFlags(cmd)
	cmd.RunE = func(_ *cobra.Command, args []string) (err error) {
		if r.settings.Target, r.settings.Rule, err = r.target.Parse(cmd); err != nil {
			return err
		}
		if err := r.checkUsage(); err != nil {
			return err
		}
		r.settings.Deflation, r.settings.Slack = r.settings.Deflation/100, r.settings.Slack/100
		scenario, err := r.scenario(args)
		if err != nil {
			return err
		}
		return r.run(scenario)
	}
	return cmd
}

func (r *scalingRun) checkUsage() error {
	unknown := func(way string) bool { _, known := reclaims[way]; return !known }
	switch s := r.settings; {
	case r.asJSON && r.asCSV:
		return command.Usagef("--json and --csv exclude each other")
	case len(r.reclaim) == 0 || slices.ContainsFunc(r.reclaim, unknown):
		return command.Usagef("--reclaim takes terminate, deflate or both, found %q", strings.Join(r.reclaim, ","))
	case r.cmd.Flags().Changed("workers") && (r.workers < 1 || r.workers > scaling.MaxWorkers):
		return command.Usagef("--workers takes a number from 1 to %d, found %d", scaling.MaxWorkers, r.workers)
	case !(s.Deflation >= 0 && s.Deflation <= 90):
		return command.Usagef("--deflation takes a percentage from 0 to 90, found %v", s.Deflation)
	case !(s.Slack >= 0 && s.Slack <= 90):
		return command.Usagef("--slack takes a percentage from 0 to 90, found %v", s.Slack)
	case s.ColdStart < 0:
		return command.Usagef("--cold-start cannot be negative, found %v", s.ColdStart)
	}
	return nil
}

// thousandths turns a flag's cores into the allocator's unit.
func thousandths(flag string, cores float64) (int64, error) {
	if !(cores >= 0.01 && cores <= 1024) {
		return 0, command.Usagef("--%s takes cores from 0.01 to 1024, found %v", flag, cores)
	}
	return int64(math.Round(1000 * cores)), nil
}

func (r *scalingRun) scenario(args []string) (s scaling.Scenario, err error) {
	cpu, err := thousandths("cores", r.cores)
	if err != nil {
		return s, err
	}
	names := strings.Join(scaling.WorkloadNames, ", ")
	found := false
	if (len(args) > 0) == (r.trace.file != "") {
		return s, command.Usagef("give either --trace or a workload: %s", names)
	}
	if len(args) == 0 {
		if s, err = r.trace.scenario(r.cmd); err != nil {
			return s, err
		}
	} else if s, found = scaling.Workload(args[0]); !found {
		return s, command.Usagef("unknown workload %q: there are %s", args[0], names)
	} else if i := slices.IndexFunc(traceFlagNames, r.cmd.Flags().Changed); i >= 0 {
		return s, command.Usagef("--%s needs --trace", traceFlagNames[i])
	}
	s.CPU = cpu
	if r.workers > 0 {
		s.Workers = r.workers
	} else if s.Workers == 0 {
		s.Workers = s.WorkersForMeanDemand(r.settings)
	}
	return s, nil
}

func (r *scalingRun) run(scenario scaling.Scenario) error {
	if err := r.makeChartFolder(); err != nil {
		return err
	}
	report := scalingReport{
		Workers: scenario.Workers, Cores: r.cores, Minutes: scenario.Minutes, SampleSeconds: scaling.SampleSeconds,
	}
	for _, way := range sorting.Distinct(r.reclaim) {
		r.settings.Reclaim = reclaims[way]
		result, err := scaling.Run(scenario, r.settings)
		if err != nil {
			return err
		}
		report.Runs = append(report.Runs, reclaimResult{way, result})
	}
	if err := r.drawScaling(report, r.settings.Target.Percentile); err != nil {
		return err
	}
	report.warn(r.cmd.ErrOrStderr())
	return r.print(r.cmd.OutOrStdout(), report, report.tables()...)
}
