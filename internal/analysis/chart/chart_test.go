package chart

import (
	"encoding/xml"
	"math"
	"slices"
	"strings"
	"testing"
)

type drawing struct {
	Texts []string `xml:"text"`
	Rects []struct {
		Height float64 `xml:"height,attr"`
		Title  string  `xml:"title"`
	} `xml:"rect"`
	Paths []struct {
		D string `xml:"d,attr"`
	} `xml:"path"`
}

func read(t *testing.T, svg []byte, err error) (d drawing) {
	t.Helper()
	if err == nil {
		err = xml.Unmarshal(svg, &d)
	}
	if err != nil {
		t.Fatal(err)
	}
	return d
}

func TestBarsAreToScale(t *testing.T) {
	svg, err := Chart{Series: []Series{{"s", []float64{3, math.NaN(), 6}}}}.Bars([]string{"a", "b", "c"})
	var heights []float64
	for _, rect := range read(t, svg, err).Rects {
		if rect.Title != "" {
			heights = append(heights, rect.Height)
		}
	}
	if want := []float64{(bottom - top) / 2, bottom - top}; !slices.Equal(heights, want) {
		t.Errorf("got %v, want %v", heights, want)
	}
}

func TestLinesBreakAtAGap(t *testing.T) {
	svg, err := Chart{Series: []Series{{"s", []float64{0, 3, math.NaN(), 6}}}}.Lines([]float64{0, 3, 4, 6})
	paths := read(t, svg, err).Paths
	if got, want := paths[len(paths)-1].D, "M76.0 320.0L406.0 182.0M736.0 44.0"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestTextStaysText(t *testing.T) {
	const text = `</text><script>"&%d`
	svg, err := Chart{text, text, text, []Series{{text, []float64{0}}, {"\x00\xff", []float64{0}}}}.Bars([]string{text})
	got := strings.Count(strings.Join(read(t, svg, err).Texts, " "), text)
	if got != 5 || strings.Contains(string(svg), "<script") {
		t.Errorf("the text shows %d times in %s", got, svg)
	}
}

func TestTicksAreRound(t *testing.T) {
	for span, want := range map[[2]float64]string{
		{0, 0.55}: "0 0.1 0.2 0.3 0.4 0.5 0.6", {0, 0}: "0 1", {130, 990}: "0 200 400 600 800 1000",
	} {
		var got []string
		for _, tick := range newScale(span[0], span[1]).ticks() {
			got = append(got, number(tick))
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%v: got %v, want %s", span, got, want)
		}
	}
}

func TestWhatCannotBeDrawnIsRefused(t *testing.T) {
	for want, c := range map[string]struct {
		series []Series
		xs     []float64
	}{
		"at least one value": {nil, []float64{1}},
		"at most 8 series":   {make([]Series, 9), []float64{1}},
		"has 1 values":       {[]Series{{"s", []float64{1}}}, []float64{1, 2}},
		"too large":          {[]Series{{"s", []float64{math.Inf(1)}}}, []float64{1}},
		"and rise":           {[]Series{{"s", []float64{1, 1}}}, []float64{2, 2}},
	} {
		if _, err := (Chart{Series: c.series}).Lines(c.xs); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
