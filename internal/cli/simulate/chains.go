package simulate

import (
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"tappet/internal/analysis/simulate/chains"
	"tappet/internal/cli/command"
)

// chainsRun is one run of "simulate chains", with its flags.
type chainsRun struct {
	cmd *cobra.Command
	output
	generator generatorFlags
	settings  settingsFlags
	project   projectFlags
	figures   bool
	samples   int
	seed      uint64
}

const maxSamples = 1000

func chainsCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "chains [DIR]",
		Short: "Compare schedulers on chains of functions",
		Long: `Compare schedulers on chains of functions.

With a project, the calls come from its workload file. Without one, they are drawn
at random, and all arrive at once. A flag that takes a list tries every value.

Each comparison has OpenWhisk's scheduler, plain hash placement, and the default
settings as the flags change them.`,
		Example: `  tappet simulate chains --length 2-10,50-100 --prepare none,start
  tappet simulate chains shop --copies 1,2,4 --ordering all
  tappet simulate chains --figures --svg charts`,
		Args: cobra.MaximumNArgs(1),
	}
	r := &chainsRun{cmd: cmd}
	flags := cmd.Flags()
	flags.SortFlags = false
	r.project.add(cmd)
	r.generator.add(cmd)
	r.settings.add(cmd)
	flags.BoolVar(&r.figures, "figures", false, "run the comparisons of Figures 2 to 6 of Żuk and Rzadca's paper")
	flags.IntVar(&r.samples, "samples", 20, "draw `N` problems for each case")
	flags.Uint64Var(&r.seed, "seed", 1, "the `SEED` of the first sample")
	r.addFormatFlags(cmd)
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		if err := r.checkUsage(len(args) > 0); err != nil {
			return err
		}
		if r.figures {
			return r.runFigures()
		}
		variants, err := r.settings.variants()
		if err != nil {
			return command.Usagef("%w", err)
		}
		if len(args) > 0 {
			return r.runProject(args[0], variants)
		}
		return r.runGenerated(variants)
	}
	return cmd
}

// checkUsage refuses a flag that would have no effect.
func (r *chainsRun) checkUsage(hasProject bool) error {
	refuse := func(why string, names ...string) error {
		if i := slices.IndexFunc(names, r.cmd.Flags().Changed); i >= 0 {
			return command.Usagef("--%s %s", names[i], why)
		}
		return nil
	}
	switch {
	case r.samples < 1 || r.samples > maxSamples:
		return command.Usagef("--samples takes a number from 1 to %d, found %d", maxSamples, r.samples)
	case r.asJSON && r.asCSV:
		return command.Usagef("--json and --csv exclude each other")
	case hasProject:
		return refuse("does not go with a project", append([]string{"figures", "tasks"}, sweptFlags...)...)
	case r.figures:
		return refuse("does not go with --figures", slices.Concat(projectFlagNames, sweptFlags, settingsFlagNames)...)
	}
	return refuse("needs a project", projectFlagNames...)
}

func (r *chainsRun) comparison(cases []chains.Case, variants []chains.Variant) chains.Comparison {
	return chains.Comparison{Cases: cases, Variants: variants, Samples: r.samples, Seed: r.seed}
}

// compare runs the cases and prints the rows. For charts, it also returns them.
func (r *chainsRun) compare(cases []chains.Case, variants []chains.Variant, notes []string) ([]chains.Row, error) {
	c := r.comparison(cases, variants)
	if err := r.begin(c.Runs()); err != nil {
		return nil, err
	}
	progress := newProgress(r.cmd.ErrOrStderr(), c.Runs())
	c.Progress = progress.step
	rows, err := c.Run(r.cmd.Context())
	progress.finish()
	if err != nil {
		return nil, err
	}
	report := struct {
		Rows  []chains.Row `json:"rows"`
		Notes []string     `json:"notes,omitempty"`
	}{rows, notes}
	return rows, r.print(r.cmd.OutOrStdout(), report, rowsTable("case", rows))
}

// begin finds, before a long run, what would spoil it.
func (r *chainsRun) begin(runs int) error {
	if runs > chains.MaxRuns {
		return command.Usagef("that is %d simulations, and the most is %d: list fewer values, or lower --samples",
			runs, chains.MaxRuns)
	}
	return r.makeChartFolder()
}

func rowsTable(across string, rows []chains.Row) table {
	t := table{headings: []string{across, "scheduler", "mean_ms", "p95_ms", "speedup", "cold_starts", "refused_percent"}}
	for _, row := range rows {
		t.rows = append(t.rows, []string{
			row.Case, row.Name, ifServed(row.Mean, 1), ifServed(row.P95, 1), ifServed(row.Speedup, 2),
			fmt.Sprintf("%.0f", row.ColdStarts), fmt.Sprintf("%.1f", row.Refused),
		})
	}
	return t
}

// ifServed leaves blank the zero that stands for no call served.
func ifServed(value float64, decimals int) string {
	if value == 0 {
		return ""
	}
	return fmt.Sprintf("%.*f", decimals, value)
}
