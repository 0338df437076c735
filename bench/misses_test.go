package bench

import (
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"testing"
)

const missed = "missed"

// misses lists the results that have missed their targets.
type misses struct {
	mu      sync.Mutex
	results []string
}

var missedTargets misses

func TestMain(m *testing.M) {
	status := m.Run()
	os.Exit(max(status, missedTargets.report(os.Stdout)))
}

// note takes any result, as the cells of a table row.
func (m *misses) note(measure, result string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for cell := range strings.SplitSeq(result, "|") {
		if strings.TrimSpace(cell) == missed {
			m.results = append(m.results, measure+": "+result)
			return
		}
	}
}

// report prints the misses, and returns the exit status.
func (m *misses) report(w io.Writer) int {
	m.mu.Lock()
	defer m.mu.Unlock()
	if len(m.results) == 0 {
		return 0
	}
	fmt.Fprintf(w, "Missed targets:\n  %s\n", strings.Join(m.results, "\n  "))
	return 1
}

func TestOnlyMissedTargetsFailTheRun(t *testing.T) {
	var m misses
	mustReport := func(status int, text string) {
		t.Helper()
		var printed strings.Builder
		if got := m.report(&printed); got != status || printed.String() != text {
			t.Errorf("got the status %d and %q, want %d and %q", got, printed.String(), status, text)
		}
	}
	double := ratio{[]float64{4}, []float64{2}, "ms"}
	m.note("No target", "3 missed calls")
	m.note("At the limit", double.against(atMost(2)))
	mustReport(0, "")

	m.note("Too slow", double.against(atMost(1.9)))
	m.note("Enough", "5 | "+atLeast(5).verdict(5))
	m.note("Too few", "4 | "+atLeast(5).verdict(4)+" | 2")
	mustReport(1, `Missed targets:
  Too slow: **2.00** (2.00 to 2.00); 4.0 and 2.0 ms | missed
  Too few: 4 | missed | 2
`)
}
