package simulate

import (
	"fmt"
	"io"
	"os"
	"time"

	"github.com/spf13/cobra"

	"tappet/internal/analysis/simulate/scaling"
	"tappet/internal/cli/command"
)

// traceFlags say how a trace becomes a scenario.
type traceFlags struct {
	file, durations string
	selection       scaling.Selection
	service         time.Duration
	sizes           []float64
}

var traceFlagNames = []string{"durations", "service-time", "from", "minutes", "functions", "cpu"}

func (t *traceFlags) add(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&t.file, "trace", "", "take the calls per minute from this CSV `FILE`")
	flags.StringVar(&t.durations, "durations", "", "take the trace's service times from this CSV `FILE`")
	flags.DurationVar(&t.service, "service-time", 100*time.Millisecond, "without --durations, the mean service time `D`")
	flags.IntVar(&t.selection.From, "from", 0, "start at the trace's column `MINUTE` (default: its first)")
	flags.IntVar(&t.selection.Minutes, "minutes", 0, "run `N` minutes of the trace (default: up to 60)")
	flags.IntVar(&t.selection.Functions, "functions", 6, "take the trace's `N` busiest functions")
	flags.Float64SliceVar(&t.sizes, "cpu", []float64{1, 2, 1, 0.5, 0.8, 0.3},
		"the `CORES` of an instance, dealt to the trace's functions from the busiest down")
	flags.Lookup("cpu").DefValue = "1,2,1,0.5,0.8,0.3"
}

func (t *traceFlags) checkUsage(changed func(string) bool) error {
	switch s := t.selection; {
	case s.From < 0:
		return command.Usagef("--from cannot be negative, found %d", s.From)
	case changed("minutes") && (s.Minutes < 1 || s.Minutes > scaling.MaxMinutes):
		return command.Usagef("--minutes takes a number from 1 to %d, found %d", scaling.MaxMinutes, s.Minutes)
	case s.Functions < 1 || s.Functions > scaling.MaxFunctions:
		return command.Usagef("--functions takes a number from 1 to %d, found %d", scaling.MaxFunctions, s.Functions)
	case t.service <= 0 || t.service > scaling.MaxService:
		return command.Usagef("--service-time must be above zero and at most %v, found %v", scaling.MaxService, t.service)
	case t.durations != "" && changed("service-time"):
		return command.Usagef("--durations and --service-time exclude each other")
	}
	return nil
}

func (t *traceFlags) scenario(cmd *cobra.Command) (s scaling.Scenario, err error) {
	if err := t.checkUsage(cmd.Flags().Changed); err != nil {
		return s, err
	}
	sizes := make([]int64, len(t.sizes))
	for i, cores := range t.sizes {
		if sizes[i], err = thousandths("cpu", cores); err != nil {
			return s, err
		}
	}
	if !cmd.Flags().Changed("from") {
		t.selection.From = -1
	}
	var trace scaling.Trace
	err = readWith(t.file, func(r io.Reader) (err error) {
		trace, err = scaling.ReadTrace(r, t.selection)
		return err
	})
	if err == nil && t.durations != "" {
		err = readWith(t.durations, trace.ReadDurations)
	}
	if err != nil {
		return s, err
	}
	return trace.Scenario(sizes, t.service), nil
}

func readWith(path string, read func(io.Reader) error) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	if err := read(file); err != nil {
		return fmt.Errorf("read %s: %w", path, err)
	}
	return nil
}
