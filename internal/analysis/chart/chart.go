// Package chart draws line and bar charts as SVG, with no script and no font of their own.
package chart

import (
	"errors"
	"fmt"
	"math"
	"slices"
)

// MaxSeries is how many series can be told apart by colour.
const MaxSeries = len(palette)

// palette is that of Okabe and Ito, which most colour-blind readers can tell apart, with grey for its black.
var palette = [...]string{"#666666", "#e69f00", "#56b4e9", "#009e73", "#f0e442", "#0072b2", "#cc79a7", "#d55e00"}

// Chart is what both kinds of chart show. Its y axis starts at zero.
type Chart struct {
	Title, XLabel, YLabel string
	Series                []Series
}

// Series has a value for each group, or for each x. NaN leaves a gap.
type Series struct {
	Name   string
	Values []float64
}

// Bars draws a group of bars for each name in groups.
func (c Chart) Bars(groups []string) ([]byte, error) {
	slot := plotWidth / float64(len(groups))
	extra := 0.0
	for _, name := range groups {
		if w := textWidth(name); w > slot {
			extra = max(extra, math.Ceil(0.55*min(w, slantedWidth)))
		}
	}
	p, err := c.start(len(groups), extra)
	if err != nil {
		return nil, err
	}
	bar := min(0.8*slot/float64(len(c.Series)), 48)
	for g, name := range groups {
		middle := left + slot*(float64(g)+0.5)
		p.groupLabel(middle, name, extra > 0)
		for s, series := range c.Series {
			if value := series.Values[g]; !math.IsNaN(value) {
				x := middle + bar*(float64(s)-float64(len(c.Series))/2)
				p.printf(`<rect x="%.1f" y="%.1f" width="%.1f" height="%.1f" fill="%s"><title>%s: %.4g</title></rect>`,
					x, p.y(value), 0.92*bar, bottom-p.y(value), palette[s], escape(series.Name+", "+name), value)
			}
		}
	}
	return p.finish(), nil
}

// Lines draws each series against xs, which must rise.
func (c Chart) Lines(xs []float64) ([]byte, error) {
	p, err := c.start(len(xs), 0)
	if err != nil {
		return nil, err
	}
	for i, x := range xs {
		if !(math.Abs(x) <= largest) || i > 0 && x <= xs[i-1] {
			return nil, fmt.Errorf("the x values of a chart must be finite and rise, found %v", x)
		}
	}
	across := newScale(xs[0], xs[len(xs)-1])
	counts := !slices.ContainsFunc(xs, fractional)
	for _, tick := range across.ticks() {
		if !counts || !fractional(tick) {
			p.text(left+plotWidth*across.share(tick), bottom+18, `text-anchor="middle"`, number(tick))
		}
	}
	for s, series := range c.Series {
		var path []byte
		pen := 'M'
		for i, value := range series.Values {
			if math.IsNaN(value) {
				pen = 'M'
				continue
			}
			x := left + plotWidth*across.share(xs[i])
			path = fmt.Appendf(path, "%c%.1f %.1f", pen, x, p.y(value))
			pen = 'L'
			if len(xs) <= mostDots {
				p.printf(`<circle cx="%.1f" cy="%.1f" r="3" fill="%s"/>`, x, p.y(value), palette[s])
			}
		}
		p.printf(`<path d="%s" fill="none" stroke="%s" stroke-width="2"/>`, path, palette[s])
	}
	return p.finish(), nil
}

func fractional(x float64) bool { return math.Abs(x-math.Round(x)) > 1e-9 }

const (
	// mostDots is how many points a line can mark before the marks hide it.
	mostDots = 40
	// largest keeps the arithmetic of scales finite.
	largest = 1e100
)

// highest checks that each series has n values that can be drawn, and returns the highest.
func (c Chart) highest(n int) (highest float64, err error) {
	if n == 0 || len(c.Series) == 0 {
		return 0, errors.New("a chart needs at least one value")
	}
	if len(c.Series) > MaxSeries {
		return 0, fmt.Errorf("a chart takes at most %d series, found %d", MaxSeries, len(c.Series))
	}
	for _, series := range c.Series {
		if len(series.Values) != n {
			return 0, fmt.Errorf("the series %q has %d values, and needs %d", series.Name, len(series.Values), n)
		}
		for _, value := range series.Values {
			if value < 0 || value > largest {
				return 0, fmt.Errorf("the series %q has the value %v, which is negative or too large", series.Name, value)
			}
			if value > highest {
				highest = value
			}
		}
	}
	return highest, nil
}
