package history

import "testing"

func TestClockStandsStill(t *testing.T) {
	c := newClock([]Span{{2 * s, 3 * s}, {5 * s, 7 * s}}, []Span{{6 * s, 8 * s}})
	for _, want := range []struct{ from, length, to Time }{
		{0, s, s},
		{0, 2 * s, 2 * s},
		{s, 2 * s, 4 * s},
		{2500 * ms, s, 4 * s},
		{s, 4 * s, 9 * s},
		{9 * s, s, 10 * s},
	} {
		if got := c.after(want.from, want.length); got != want.to {
			t.Errorf("%s after %s is %s, want %s", want.length, want.from, got, want.to)
		}
		if got := c.elapsed(Span{want.from, want.to}); got != want.length {
			t.Errorf("from %s to %s is %s, want %s", want.from, want.to, got, want.length)
		}
	}
	if got := c.after(9*s, -2*s); got != 4*s {
		t.Errorf("2s before 9s is %s, want 4s", got)
	}
}
