// Package sorting has what packages cmp and slices lack.
package sorting

import "slices"

// TrueFirst orders true before false.
func TrueFirst(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return -1
	}
	return 1
}

// Distinct returns the first of each group of equal values, in their order.
func Distinct[T comparable](values []T) (kept []T) {
	seen := map[T]bool{}
	for _, value := range values {
		if !seen[value] {
			seen[value], kept = true, append(kept, value)
		}
	}
	return kept
}

// SameItems reports whether two lists differ at most in their order.
func SameItems(a, b []string) bool {
	return slices.Equal(slices.Sorted(slices.Values(a)), slices.Sorted(slices.Values(b)))
}
