package ledger

import (
	"flag"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"tappet/internal/observe/audit"
)

func init() {
	// The property tries the same cases on every run, unless -rapid.seed says otherwise.
	_ = flag.Set("rapid.seed", "1")
}

var start = time.Date(2027, 1, 1, 0, 20, 0, 0, time.UTC)

// worker is a ledger on a clock that the test moves.
type worker struct {
	*Calls
	dir   string
	clock time.Time
}

func newWorker(dir string) *worker {
	w := &worker{dir: dir, clock: start}
	w.restart()
	return w
}

func (w *worker) restart() {
	w.clock = w.clock.Add(time.Second)
	w.Calls = openCalls(w.dir, slog.New(slog.DiscardHandler), func() time.Time { return w.clock })
}

func (w *worker) call(tag string) {
	w.clock = w.clock.Add(time.Second)
	w.Add("main", "f", "r", tag, 1)
}

func (w *worker) pass(d time.Duration) {
	w.clock = w.clock.Add(d)
	w.write(false)
}

func total(record audit.Record) (calls int64) {
	for _, count := range record.Counts {
		calls += count.Calls
	}
	return calls
}

func TestEveryCallIsCountedOrInAGap(t *testing.T) {
	rapid.Check(t, func(rt *rapid.T) {
		w := newWorker(t.TempDir())
		var calls []time.Time
		harmed := false
		for _, step := range rapid.SliceOfN(rapid.IntRange(0, 10), 0, 12).Draw(rt, "steps") {
			switch step {
			case 0:
				w.Close()
				w.restart()
			case 1:
				harmed = true
				w.restart()
			case 2, 3:
				harmed = true
				names := w.names()
				if len(names) == 0 {
					continue
				}
				path := filepath.Join(w.Calls.dir, rapid.SampledFrom(names).Draw(rt, "page"))
				if step == 2 {
					_ = os.Remove(path)
				} else {
					_ = os.WriteFile(path, []byte(`{"format":1,"da`), 0o600)
				}
			case 4, 5:
				w.pass(35 * time.Minute)
			case 6:
				for i := range manyKinds {
					w.call(fmt.Sprint(i))
					calls = append(calls, w.clock)
				}
				w.Set("", int64(len(calls)))
			default:
				w.call("t")
				calls = append(calls, w.clock)
			}
		}
		record := w.Answer(audit.Query{Since: start.Truncate(time.Hour)})
		vouchedFor := int64(0)
		for _, at := range calls {
			inGap := func(g audit.Gap) bool { return !at.Before(g.From) && !at.After(g.Until) }
			if !at.Before(record.Begins) && !slices.ContainsFunc(record.Gaps, inGap) {
				vouchedFor++
			}
		}
		if got := total(record); got < vouchedFor || got > int64(len(calls)) || !harmed && len(record.Gaps) > 0 {
			rt.Fatalf("of %d calls, %d are outside the gaps: %+v", len(calls), vouchedFor, record)
		}
	})
}

func TestAQueryTakesItsHoursAndItsTag(t *testing.T) {
	w := newWorker(t.TempDir())
	for range 3 {
		w.call("t")
		w.call("other")
		w.pass(time.Hour)
	}
	record := w.Answer(audit.Query{Since: start.Truncate(time.Hour).Add(time.Hour), Tag: "t", Hourly: true})
	if len(record.Counts) != 2 || total(record) != 2 || len(record.Gaps) > 0 {
		t.Errorf("%+v", record)
	}
}

func TestTheRecordIsBounded(t *testing.T) {
	w := newWorker(t.TempDir())
	for i := range mostKinds + 1 {
		w.Add("main", "f", "r", fmt.Sprint(i), 1)
	}
	w.pass(time.Minute)
	if record := w.Answer(audit.Query{}); total(record) != mostKinds || len(record.Gaps) != 1 {
		t.Errorf("%d calls, and the gaps %+v", total(record), record.Gaps)
	}
	w.pass(time.Hour)
	w.pass(audit.Kept + 2*time.Hour)
	if record := w.Answer(audit.Query{}); total(record) != 0 || record.Begins.Before(start.Add(audit.Kept)) {
		t.Errorf("%d calls, from %s", total(record), record.Begins)
	}
}

func TestEarlierReleasesLeaveTheMemoryButNotTheRecord(t *testing.T) {
	const releases, tags = 150, 100
	w := newWorker(t.TempDir())
	for version := range int64(releases) {
		w.Set("zone", version)
		for tag := range tags {
			w.Add("main", "f", "r", fmt.Sprint(tag), 1)
		}
		w.pass(writeEvery)
		if held := len(w.open.Counts); held >= manyKinds+tags || len(w.unwritten) > 0 {
			t.Fatalf("at version %d it holds %d counts, and %d other pages", version, held, len(w.unwritten))
		}
	}
	w.Close()
	w.restart()
	if record := w.Answer(audit.Query{}); total(record) != releases*tags || len(record.Gaps) > 0 {
		t.Errorf("%d calls, and the gaps %+v", total(record), record.Gaps)
	}
}

func TestCountsWaitForTheDisk(t *testing.T) {
	dir := t.TempDir()
	obstacle := filepath.Join(dir, "audit")
	if err := os.WriteFile(obstacle, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	w := newWorker(dir)
	for range 3 {
		w.call("t")
		w.pass(time.Hour)
	}
	_ = os.Remove(obstacle)
	w.Close()
	w.restart()
	if record := w.Answer(audit.Query{}); total(record) != 3 || len(record.Gaps) > 0 {
		t.Errorf("%+v", record)
	}
}

func TestHalfALineSpoilsNoOtherAction(t *testing.T) {
	actions := OpenActions(t.TempDir())
	for _, what := range []string{"first", "second"} {
		if err := actions.Append(audit.Action{Time: start, What: what}); err != nil {
			t.Fatal(err)
		}
		path := filepath.Join(actions.dir, monthFile(start))
		text, _ := os.ReadFile(path)
		_ = os.WriteFile(path, append(text, `{"format":1,`...), 0o600)
	}
	log := actions.Since(start)
	if len(log.Actions) != 2 || !strings.HasPrefix(strings.Join(log.Missing, ""), "2 lines of") {
		t.Errorf("%+v", log)
	}
}
