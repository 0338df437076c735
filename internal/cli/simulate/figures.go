package simulate

import (
	"fmt"
	"slices"

	"tappet/internal/analysis/chart"
	"tappet/internal/analysis/simulate/chains"
	"tappet/internal/cli/command"
	"tappet/internal/scheduling/schedule"
)

// problemsPerSample sets how many problems Figure 2 draws from the paper's 1,080 combinations of parameters.
const problemsPerSample = 5

type figuresReport struct {
	// Standings are Figure 2.
	Standings []chains.Standing `json:"standings"`
	Figures   []figureReport    `json:"figures"`
}

type figureReport struct {
	Number int          `json:"number"`
	Across string       `json:"across"`
	Rows   []chains.Row `json:"rows"`
}

func (r *chainsRun) runFigures() error {
	parameters := chains.DefaultParameters()
	parameters.Tasks = r.generator.tasks
	if err := parameters.Check(); err != nil {
		return command.Usagef("--%w", err)
	}
	report, err := r.measureFigures()
	if err != nil {
		return err
	}
	standings := table{title: "Figure 2", headings: []string{"setting", "value", "median", "p75", "p95", "worst"}}
	for _, s := range report.Standings {
		row := []string{s.Setting, s.Value}
		for _, ratio := range []float64{s.Median, s.P75, s.P95, s.Worst} {
			row = append(row, fmt.Sprintf("%.3f", ratio))
		}
		standings.rows = append(standings.rows, row)
	}
	tables := []table{standings}
	for _, figure := range report.Figures {
		t := rowsTable("case", figure.Rows)
		t.title = fmt.Sprintf("Figure %d, by %s", figure.Number, figure.Across)
		tables = append(tables, t)
	}
	if err := r.print(r.cmd.OutOrStdout(), report, tables...); err != nil {
		return err
	}
	return r.drawFigures(report)
}

func (r *chainsRun) measureFigures() (report figuresReport, err error) {
	study := chains.PolicyStudy(
		r.generator.tasks,
		problemsPerSample*r.samples,
		r.seed,
	)
	figures := chains.Figures(r.generator.tasks)
	runs := study.Runs()
	for _, figure := range figures {
		runs += r.comparison(figure.Cases, chains.FigureVariants()).Runs()
	}
	if err := r.begin(runs); err != nil {
		return report, err
	}
	progress := newProgress(r.cmd.ErrOrStderr(), runs)
	defer progress.finish()
	study.Progress = progress.step
	if report.Standings, err = study.Standings(r.cmd.Context()); err != nil {
		return report, err
	}
	for _, figure := range figures {
		c := r.comparison(figure.Cases, chains.FigureVariants())
		c.Progress = progress.step
		rows, err := c.Run(r.cmd.Context())
		if err != nil {
			return report, err
		}
		report.Figures = append(report.Figures, figureReport{figure.Number, figure.Across, rows})
	}
	return report, nil
}

func (r *chainsRun) drawFigures(report figuresReport) error {
	c := chart.Chart{
		Title: "Figure 2: each value beside the best, all else equal", YLabel: "mean latency above the best (%)",
		Series: []chart.Series{{Name: "median"}, {Name: "75th percentile"}, {Name: "95th percentile"}},
	}
	var groups []string
	for _, s := range report.Standings {
		switch s.Setting {
		case "wait":
			groups = append(groups, "wait "+s.Value)
		default:
			groups = append(groups, s.Value)
		}
		for i, ratio := range []float64{s.Median, s.P75, s.P95} {
			c.Series[i].Values = append(c.Series[i].Values, 100*(ratio-1))
		}
	}
	c.XLabel = "ordering, removal, wait and prepare"
	if err := r.draw("figure-2.svg", func() ([]byte, error) { return c.Bars(groups) }); err != nil {
		return err
	}
	for _, figure := range report.Figures {
		rows := slices.DeleteFunc(slices.Clone(figure.Rows), func(row chains.Row) bool { return !charted(row.Variant) })
		cases, series := pivot(rows, func(row chains.Row) float64 { return row.Speedup })
		c := chart.Chart{
			Title: fmt.Sprintf("Figure %d: by %s", figure.Number, figure.Across), Series: series,
			XLabel: figure.Across, YLabel: "times faster than OpenWhisk",
		}
		err := r.draw(fmt.Sprintf("figure-%d.svg", figure.Number), func() ([]byte, error) { return c.Bars(cases) })
		if err != nil {
			return err
		}
	}
	return nil
}

// charted picks as many of a figure's variants as a chart can show.
func charted(v chains.Variant) bool {
	return v.Dispatch != chains.Paper || v.Ordering == schedule.ExistingFirst ||
		v.Ordering == schedule.FIFO && !v.Wait && v.Prepare == schedule.PrepareNone
}
