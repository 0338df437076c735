package source

import (
	"fmt"
	"strings"
	"time"
)

// Range bounds a number. Both ends are allowed.
type Range[T int | int64 | float64 | time.Duration] struct {
	Min, Max T
	// Text describes the range, to follow "takes" in a message.
	Text string
	// Hint, if set, is the suggestion for any value that a Decoder refuses.
	Hint string
}

// WholeRange returns a range of integers, with its text.
func WholeRange(least, most int) Range[int] {
	return Range[int]{Min: least, Max: most, Text: fmt.Sprintf("a whole number from %d to %d", least, most)}
}

// NumberRange returns a range of numbers that may have fractions, with its text.
func NumberRange(least, most float64) Range[float64] {
	return Range[float64]{Min: least, Max: most, Text: fmt.Sprintf("a number from %v to %v", least, most)}
}

// DurationRange returns a range of durations, with its text.
func DurationRange(least, most time.Duration) Range[time.Duration] {
	text := fmt.Sprintf("a duration from %s to %s", formatDuration(least), formatDuration(most))
	return Range[time.Duration]{Min: least, Max: most, Text: text}
}

// Holds reports whether value is in the range.
func (r Range[T]) Holds(value T) bool { return value >= r.Min && value <= r.Max }

// Check says that key cannot take value, if that is outside the range.
func (r Range[T]) Check(key string, value T) error {
	if !r.Holds(value) {
		return fmt.Errorf("%s takes %s, found %v", key, r.Text, value)
	}
	return nil
}

// formatDuration writes 24h for 24h0m0s, and us for µs.
func formatDuration(d time.Duration) string {
	return strings.NewReplacer("h0m0s", "h", "m0s", "m", "µ", "u").Replace(d.String())
}
