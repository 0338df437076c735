package history

import (
	"cmp"
	"fmt"
	"slices"
	"sort"
)

// Span is a stretch of time.
type Span struct{ From, To Time }

func (s Span) overlaps(other Span) bool { return s.From <= other.To && other.From <= s.To }
func (s Span) covers(other Span) bool   { return s.From <= other.From && other.To <= s.To }

func (s Span) String() string {
	if s.To >= Never {
		return fmt.Sprintf("from %.3fs", s.From.Seconds())
	}
	return fmt.Sprintf("%.3fs to %.3fs", s.From.Seconds(), s.To.Seconds())
}

var always = Span{-Never, Never}

// spans is in order, and no two overlap. One may last no time, and still parts what lies on either side.
type spans []Span

func merged(lists ...[]Span) (all spans) {
	sorted := slices.Concat(lists...)
	slices.SortFunc(sorted, func(a, b Span) int { return cmp.Compare(a.From, b.From) })
	for _, s := range sorted {
		switch last := len(all) - 1; {
		case s.To < s.From:
		case last >= 0 && s.From <= all[last].To:
			all[last].To = max(all[last].To, s.To)
		default:
			all = append(all, s)
		}
	}
	return all
}

// within returns those that overlap the window, whole.
func (all spans) within(window Span) spans {
	first := sort.Search(len(all), func(i int) bool { return all[i].To >= window.From })
	end := sort.Search(len(all), func(i int) bool { return all[i].From > window.To })
	return all[first:max(first, end)]
}

// gaps returns the rest of the window.
func (all spans) gaps(window Span) (gaps spans) {
	for _, s := range all.within(window) {
		if s.From > window.From {
			gaps = append(gaps, Span{window.From, s.From})
		}
		window.From = s.To
	}
	if window.From < window.To {
		gaps = append(gaps, window)
	}
	return gaps
}

func (all spans) cover(window Span) bool {
	found := all.within(window)
	return len(found) == 1 && found[0].covers(window)
}

// atLeast returns when so many of the list overlap.
func atLeast(count int, list []Span) (crowded spans) {
	var starts, ends []Time
	for _, s := range list {
		starts = append(starts, s.From)
		ends = append(ends, s.To)
	}
	slices.Sort(starts)
	slices.Sort(ends)
	// From start number i, that many are under way until end number i-count+1.
	for i := count - 1; i < len(starts); i++ {
		crowded = append(crowded, Span{starts[i], ends[i-count+1]})
	}
	return merged(crowded)
}
