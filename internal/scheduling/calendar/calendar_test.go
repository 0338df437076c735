package calendar

import (
	"strings"
	"testing"
	"time"
)

// Rome's clocks went from 02:00 to 03:00 on 29 March 2026, and from 03:00 to 02:00 on 25 October. Both were at 01:00
// UTC.
func TestRuns(t *testing.T) {
	const layout = "01-02T15:04"
	for _, c := range []struct{ name, schedule, zone, times string }{
		{"a skipped time runs at the end of the jump", "30 2 * * *", "Europe/Rome", "03-28T00:00 03-28T01:30 03-29T01:00 03-30T00:30"},
		{"two skipped times make one run", "10,40 2 * * *", "Europe/Rome", "03-29T00:00 03-29T01:00 03-30T00:10"},
		{"a repeated time runs once", "30 2 * * *", "Europe/Rome", "10-25T00:00 10-25T00:30 10-26T01:30"},
		{"every hour follows the clock", "30 * * * *", "Europe/Rome", "10-25T00:00 10-25T00:30 10-25T01:30 10-25T02:30"},
		{"no zone is UTC", "@daily", "", "03-28T12:00 03-29T00:00 03-30T00:00"},
		{"an interval is the same for every gateway", "@every 15m", "", "03-28T12:07 03-28T12:15 03-28T12:30"},
	} {
		schedule, err := Parse(c.schedule, c.zone)
		if err != nil {
			t.Fatal(err)
		}
		times := strings.Fields(c.times)
		at, _ := time.Parse("2006-"+layout, "2026-"+times[0])
		for _, want := range times[1:] {
			if at = schedule.Next(at); at.Format(layout) != want {
				t.Errorf("%s: got %s, want %s", c.name, at.Format(layout), want)
			}
		}
	}
}

func TestMistakes(t *testing.T) {
	for _, c := range []struct{ schedule, zone, want string }{
		{"0 0 2 * * *", "", "five fields"},
		{"61 * * * *", "", "five fields"},
		{"0 0 30 2 *", "", "no day that exists"},
		{"@every 500ms", "", "whole seconds"},
		{"TZ=UTC", "", `the key "timezone"`},
		{"@daily", "Europe/Roma", "not a time zone"},
		{"@daily", "Local", "not a time zone"},
	} {
		if _, err := Parse(c.schedule, c.zone); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%q in %q: %v", c.schedule, c.zone, err)
		}
	}
}

func FuzzRunsMoveForward(f *testing.F) {
	f.Add("30 2 * * *", uint32(1774745000))
	f.Add("*/7 * 29 2 1-5", uint32(1792890000))
	f.Add("@every 90s", uint32(1))
	f.Fuzz(func(t *testing.T, text string, seconds uint32) {
		if schedule, err := Parse(text, "Europe/Rome"); err == nil {
			after := time.Unix(int64(seconds), 0)
			if next := schedule.Next(after); !next.IsZero() && !next.After(after) {
				t.Errorf("%q: after %s comes %s", text, after, next)
			}
		}
	})
}
