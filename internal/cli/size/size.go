// Package size is the "tappet size" command.
package size

import (
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"tappet/internal/cli/command"
	"tappet/internal/scheduling/scale"
)

type report struct {
	Instances int    `json:"instances"`
	Rule      string `json:"rule"`
	// WaitMS is the wait allowed, and Within the percentage of calls that the rule expects to keep to it.
	WaitMS float64 `json:"wait_ms"`
	Within float64 `json:"within_percent"`
}

// Command returns "tappet size".
func Command() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "size --rate R --service-time D (--wait D | --deadline D)",
		Short: "Print how many instances meet a latency target",
		Long: `Print how many instances meet a latency target.

Calls are taken to arrive at random, and to share one queue.`,
		Example: `  tappet size --rate 100 --service-time 100ms --wait 100ms --percentile 99
  tappet size --rate 20 --service-time 100ms --deadline 400ms --beside 140ms,140ms`,
		Args: cobra.NoArgs,
	}
	var (
		load   scale.Load
		target TargetFlags
		beside []time.Duration
	)
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.Float64Var(&load.Rate, "rate", 0, "`R` calls a second")
	flags.DurationVar(&load.Service.Mean, "service-time", 0, "the mean time `D` that a call runs")
	target.Add(cmd, 0)
	flags.DurationVar(&load.Service.Tail, "service-tail",
		0, "with --deadline, the service time `D` at the percentile (default: that of an exponential time)")
	flags.IntVar(&load.Concurrency, "concurrency", 1, "an instance takes `N` calls at once")
	flags.DurationSliceVar(&beside, "beside", nil,
		"count the instances to add to some that have these mean service `TIMES`")
	flags.Lookup("beside").DefValue = ""
	asJSON := command.JSONFlag(cmd)
	_ = cmd.MarkFlagRequired("rate")
	_ = cmd.MarkFlagRequired("service-time")
	cmd.MarkFlagsOneRequired("wait", "deadline")
	cmd.RunE = func(*cobra.Command, []string) error {
		goal, rule, err := target.Parse(cmd)
		switch {
		case err != nil:
			return err
		case load.Concurrency < 1:
			return command.Usagef("--concurrency must be at least 1, found %d", load.Concurrency)
		case flags.Changed("service-tail") && goal.Deadline == 0:
			return command.Usagef("--service-tail needs --deadline")
		}
		instances, within, err := scale.SizeBeside(beside, load, goal, rule)
		if errors.Is(err, scale.ErrDeadline) {
			return err
		} else if err != nil {
			return command.Usagef("%w", err)
		}
		if *asJSON {
			wait, _ := goal.Allowance(load.Service)
			return command.PrintJSON(cmd.OutOrStdout(), report{
				instances, target.rule, float64(wait) / float64(time.Millisecond), 100 * within,
			})
		}
		_, err = fmt.Fprintln(cmd.OutOrStdout(), instances)
		return err
	}
	return cmd
}
