package bench

import (
	"flag"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"tappet/internal/testbed"
)

var tableFile = flag.String("table", "", "the Markdown file whose tables take the results")

// record logs a result, and puts it in the last cells of the table row that starts with the measure.
// A cell that says "missed" fails the run, but only once every benchmark has ended.
func record(b *testing.B, measure, format string, args ...any) {
	b.Helper()
	result := fmt.Sprintf(format, args...)
	// The testing package keeps only ten lines of a benchmark's log.
	fmt.Printf("%s: %s\n", measure, result)
	b.ReportMetric(0, "ns/op")
	missedTargets.note(measure, result)
	if *tableFile == "" {
		return
	}
	text, err := os.ReadFile(*tableFile)
	testbed.Must(b, err)
	row := regexp.MustCompile(fmt.Sprintf(`(?m)^(\| %s \|.*?)(?:[^|\n]*\|){%d}$`,
		regexp.QuoteMeta(measure), 1+strings.Count(result, "|")))
	if !row.Match(text) {
		b.Errorf("%s has no row for %q", *tableFile, measure)
		return
	}
	testbed.Must(b, os.WriteFile(*tableFile, row.ReplaceAll(text, []byte("${1} "+result+" |")), 0o600))
}

// target is a bound on a ratio.
type target func(float64) bool

func atMost(limit float64) target  { return func(v float64) bool { return v <= limit } }
func atLeast(limit float64) target { return func(v float64) bool { return v >= limit } }

func (t target) verdict(value float64) string {
	return map[bool]string{true: "met", false: missed}[t(value)]
}

// ratio is the median of the turns' own ratios, since the machine's speed drifts from one turn to the next.
type ratio struct {
	ours, theirs []float64
	unit         string
}

func (r ratio) turns() (ratios []float64) {
	for i := range r.ours {
		ratios = append(ratios, r.ours[i]/r.theirs[i])
	}
	return slices.Sorted(slices.Values(ratios))
}

func (r ratio) String() string {
	turns := r.turns()
	figure := func(values []float64) string {
		return strconv.FormatFloat(median(values), 'f', map[bool]int{true: 1}[median(values) < 100], 64)
	}
	return fmt.Sprintf("**%.2f** (%.2f to %.2f); %s and %s %s",
		median(turns), turns[len(turns)/4], turns[len(turns)-1-len(turns)/4], figure(r.ours), figure(r.theirs), r.unit)
}

func (r ratio) against(t target) string { return r.String() + " | " + t.verdict(median(r.turns())) }
