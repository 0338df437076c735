package source

import (
	"fmt"
	"strings"

	"github.com/agnivade/levenshtein"
)

// Suggest returns `did you mean "x"?` for the known name nearest to word, or "" if none is near.
// The order of known does not matter.
func Suggest(word string, known []string) string {
	if word == "" || len(word) > 2*MaxName {
		return ""
	}
	folded := strings.ToLower(word)
	best := ""
	limit := min(1+len(word)/4, 3)
	for _, name := range known {
		if name == word {
			continue
		}
		candidate := strings.ToLower(name)
		if fewestEdits(folded, candidate) > limit {
			continue
		}
		edits := distance(folded, candidate)
		if edits < len(word) && (edits < limit || edits == limit && (best == "" || name < best)) {
			best, limit = name, edits
		}
	}
	if best == "" {
		return ""
	}
	return fmt.Sprintf("did you mean %q?", best)
}

// SuggestOrList is Suggest for a short, fixed vocabulary, which it lists when no word is near.
func SuggestOrList(word string, known []string) string {
	if suggestion := Suggest(word, known); suggestion != "" {
		return suggestion
	}
	return "expected one of: " + strings.Join(known, ", ")
}

// fewestEdits is a lower bound on the distance, from letter counts. It spares most names the quadratic comparison.
func fewestEdits(a, b string) int {
	var counts [64]int
	for _, r := range a {
		counts[r%64]++
	}
	for _, r := range b {
		counts[r%64]--
	}
	extra, missing := 0, 0
	for _, n := range counts {
		extra, missing = extra+max(n, 0), missing+max(-n, 0)
	}
	return max(extra, missing)
}

// distance counts two swapped letters, the commonest typo, as one edit.
func distance(a, b string) int {
	i := 0
	for i < len(a) && i < len(b) && a[i] == b[i] {
		i++
	}
	if len(a) == len(b) && i+1 < len(a) && a[i] == b[i+1] && a[i+1] == b[i] && a[i+2:] == b[i+2:] {
		return 1
	}
	return levenshtein.ComputeDistance(a, b)
}

// WithSuggestion adds what Suggest says, if anything, to the error about an unknown name.
func WithSuggestion(err error, name string, known []string) error {
	if suggestion := Suggest(name, known); suggestion != "" {
		return fmt.Errorf("%w; %s", err, suggestion)
	}
	return err
}
