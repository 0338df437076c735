package simulate

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"tappet/internal/analysis/chart"
	"tappet/internal/analysis/simulate/chains"
	"tappet/internal/util/sorting"
)

// baselines is how many schedulers lead every comparison.
const baselines = 2

// drawLatencies draws the mean and the 95th percentile: as lines if there are several xs, and otherwise as bars.
func (o *output) drawLatencies(rows []chains.Row, across string, xs []float64) error {
	shown, all := fastest(rows)
	draw := func(file, title string, value func(chains.Row) float64) error {
		cases, series := pivot(shown, value)
		if len(series) < all {
			title += fmt.Sprintf(": the baselines, and the best %d of %d", len(series)-baselines, all-baselines)
		}
		c := chart.Chart{Title: title, XLabel: across, YLabel: "ms", Series: series}
		return o.draw(file, func() ([]byte, error) {
			if len(xs) > 1 {
				return c.Lines(xs)
			}
			return c.Bars(cases)
		})
	}
	return errors.Join(
		draw("mean.svg", "Mean latency", func(row chains.Row) float64 { return row.Mean }),
		draw("p95.svg", "95th percentile of latency", func(row chains.Row) float64 { return row.P95 }))
}

// fastest keeps the rows of the baselines and of as many other schedulers as a chart can show, and counts them all.
// Refusing a call is no way to be fast, so refusals count first.
func fastest(rows []chains.Row) (kept []chains.Row, all int) {
	var names []string
	refused, speedup := map[string]float64{}, map[string]float64{}
	for _, row := range rows {
		names = append(names, row.Name)
		refused[row.Name] += row.Refused
		speedup[row.Name] += row.Speedup
	}
	names = sorting.Distinct(names)
	slices.SortStableFunc(names[baselines:], func(a, b string) int {
		return cmp.Or(cmp.Compare(refused[a], refused[b]), cmp.Compare(speedup[b], speedup[a]))
	})
	best := names[:min(len(names), chart.MaxSeries)]
	return slices.DeleteFunc(slices.Clone(rows), func(row chains.Row) bool {
		return !slices.Contains(best, row.Name)
	}), len(names)
}

// pivot makes a series of each scheduler, with a gap where it served nothing.
func pivot(rows []chains.Row, value func(chains.Row) float64) (cases []string, series []chart.Series) {
	for _, row := range rows {
		i := slices.IndexFunc(series, func(s chart.Series) bool { return s.Name == row.Name })
		if i < 0 {
			i = len(series)
			series = append(series, chart.Series{Name: row.Name})
		}
		cases = append(cases, row.Case)
		series[i].Values = append(series[i].Values, cmp.Or(value(row), math.NaN()))
	}
	return sorting.Distinct(cases), series
}
