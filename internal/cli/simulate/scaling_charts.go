package simulate

import (
	"errors"
	"fmt"
	"slices"

	"tappet/internal/analysis/chart"
	"tappet/internal/analysis/simulate/scaling"
)

// measure is one line for each function in a chart over time.
type measure struct {
	suffix string
	of     func(scaling.Sample) float64
}

func (o *output) drawScaling(report scalingReport, percentile float64) error {
	minutes := make([]float64, len(report.Runs[0].Functions[0].Timeline))
	for i := range minutes {
		minutes[i] = float64((i+1)*scaling.SampleSeconds) / 60
	}
	var errs []error
	draw := func(file, title, unit string, series []chart.Series) {
		if len(series) > chart.MaxSeries {
			title = fmt.Sprintf("%s: the first %d of %d", title, chart.MaxSeries, len(series))
			series = series[:chart.MaxSeries]
		}
		c := chart.Chart{Title: title, XLabel: "minutes", YLabel: unit, Series: series}
		errs = append(errs, o.draw(file+".svg", func() ([]byte, error) { return c.Lines(minutes) }))
	}
	draw("rate", "Arrival rate", "calls a second", timelines(report.Runs[0],
		measure{"", func(s scaling.Sample) float64 { return s.Rate }},
		measure{", estimated", func(s scaling.Sample) float64 { return s.Estimate }}))
	var utilisation []chart.Series
	for _, run := range report.Runs {
		way := run.Reclaim
		cpu := timelines(run, measure{"", func(s scaling.Sample) float64 { return s.Cores }})
		draw("cpu-"+way, "CPU held ("+way+")", "cores", cpu)
		draw("instances-"+way, "Instances kept ("+way+")", "instances", timelines(run,
			measure{"", func(s scaling.Sample) float64 { return s.Instances }},
			measure{", wanted", func(s scaling.Sample) float64 { return s.Wanted }}))
		draw("wait-"+way, fmt.Sprintf("Wait at percentile %g (%s)", percentile, way), "ms", timelines(run,
			measure{"", func(s scaling.Sample) float64 { return s.WaitMS }}))
		total := chart.Series{Name: way, Values: make([]float64, len(minutes))}
		for _, series := range cpu {
			for i, cores := range series.Values {
				total.Values[i] += 100 * cores / (float64(report.Workers) * report.Cores)
			}
		}
		for i, percent := range total.Values {
			// The error of adding up would stretch the axis past 100.
			total.Values[i] = min(percent, 100)
		}
		utilisation = append(utilisation, total)
	}
	draw("utilisation", "Utilisation", "percent of the workers' CPU", utilisation)
	return errors.Join(errs...)
}

// timelines draws only the first measure when there are too many functions for all, or when the second would hide it.
func timelines(run reclaimResult, measures ...measure) (all []chart.Series) {
	if len(measures)*len(run.Functions) > chart.MaxSeries {
		measures = measures[:1]
	}
	for _, f := range run.Functions {
		for i, m := range measures {
			series := chart.Series{Name: f.Name + m.suffix}
			for _, sample := range f.Timeline {
				series.Values = append(series.Values, m.of(sample))
			}
			if i == 0 || !slices.Equal(series.Values, all[len(all)-1].Values) {
				all = append(all, series)
			}
		}
	}
	return all
}
