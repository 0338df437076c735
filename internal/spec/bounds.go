package spec

import (
	"maps"
	"slices"
	"time"

	"tappet/internal/source"
)

// Bounds that several keys share.
var (
	CountRange     = source.WholeRange(0, 1_000_000)
	InstancesRange = source.WholeRange(0, 10_000)
	TimeoutRange   = source.DurationRange(time.Millisecond, 24*time.Hour)
	cpuRange       = source.Range[float64]{Min: 0.001, Max: 1024, Text: "a number of cores from 0.001 to 1024"}
)

// eachEntry turns the check of one entry into that of a mapping.
func eachEntry[V any](check func(name string, value V) error) func(string, map[string]V) error {
	return func(_ string, entries map[string]V) error {
		for _, name := range slices.Sorted(maps.Keys(entries)) {
			if err := check(name, entries[name]); err != nil {
				return err
			}
		}
		return nil
	}
}

func ifStated(text string, check func(string) error) error {
	if text == "" {
		return nil
	}
	return check(text)
}
