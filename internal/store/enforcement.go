package store

import (
	"regexp"
	"slices"
	"strings"

	"tappet/internal/spec"
)

var andMore = regexp.MustCompile(` and \d+ more$`)

// Unenforced names the only_in and never_on invariants that did not hold when the release was stored.
// Unless the release lists them, they are those that it was forced against.
func (r *Release) Unenforced() (names []string) {
	if r.Enforcement != nil {
		return r.Enforcement.Except
	}
	broke := ", " + andMore.ReplaceAllString(r.Broke, "") + ", "
	for _, i := range r.Invariants {
		if i.Confines() && r.Broke != "" && strings.Contains(broke, ", "+i.Name+", ") {
			names = append(names, i.Name)
		}
	}
	return names
}

// SetUnenforced lists the names only if Broke does not imply them, so that most releases stay in format 1.
func (r *Release) SetUnenforced(names []string) {
	r.Enforcement = nil
	if !slices.Equal(r.Unenforced(), names) {
		r.Enforcement = &spec.Enforcement{Except: names}
	}
}
