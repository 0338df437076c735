package history

import "sort"

// clock measures time, but for the spans in which it stands still.
type clock struct {
	still spans
	// readings has what it shows during each of them.
	readings []Time
}

func newClock(still ...[]Span) clock {
	c := clock{still: merged(still...)}
	var lost Time
	for _, s := range c.still {
		c.readings = append(c.readings, s.From-lost)
		lost += s.To - s.From
	}
	return c
}

// CPUTime is how much of the span a thread with work to do could have run for.
func (h *History) CPUTime(s Span) Time { return newClock(h.Hiccups, h.Contention).elapsed(s) }

func (c clock) read(at Time) Time {
	last := sort.Search(len(c.still), func(i int) bool { return c.still[i].From > at }) - 1
	if last < 0 {
		return at
	}
	return c.readings[last] + max(0, at-c.still[last].To)
}

// when is the first time at which it shows the reading.
func (c clock) when(reading Time) Time {
	last := sort.Search(len(c.readings), func(i int) bool { return c.readings[i] >= reading }) - 1
	if last < 0 {
		return reading
	}
	return c.still[last].To + reading - c.readings[last]
}

func (c clock) elapsed(s Span) Time { return c.read(s.To) - c.read(s.From) }

func (c clock) after(from, length Time) Time { return c.when(c.read(from) + length) }

// longest returns the stretch of the window with the most time on this clock that none of the excuses interrupts.
func (c clock) longest(window Span, excuses ...[]Span) (stretch Span, length Time) {
	for _, gap := range merged(excuses...).gaps(window) {
		if elapsed := c.elapsed(gap); elapsed > length {
			stretch, length = gap, elapsed
		}
	}
	return stretch, length
}
