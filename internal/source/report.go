package source

import (
	"fmt"
	"strings"
)

const (
	// MaxDiagnostics is how many errors, and how many warnings, one Report keeps.
	MaxDiagnostics = 100
	// maxMessage keeps a huge value from being echoed whole.
	maxMessage = 600
)

// Report collects the diagnostics of one run, over any number of files. The zero Report is ready to use.
type Report struct {
	found  Diagnostics
	seen   map[Diagnostic]bool
	counts map[Severity]int
	errors int
	// aliased is how much aliases have added. It spans files, so that many small ones cannot add up to a flood.
	aliased int
}

// Errorf adds an error. The suggestion may be empty.
func (r *Report) Errorf(pos Pos, suggestion, format string, args ...any) {
	r.errors++
	if !r.Full() {
		r.add(Diagnostic{pos, Error, fmt.Sprintf(format, args...), suggestion})
	}
}

// Warnf adds a warning. The suggestion may be empty.
func (r *Report) Warnf(pos Pos, suggestion, format string, args ...any) {
	r.add(Diagnostic{pos, Warning, fmt.Sprintf(format, args...), suggestion})
}

// Add adds diagnostics that were found elsewhere.
func (r *Report) Add(found Diagnostics) {
	for _, d := range found {
		if d.Severity == Error {
			r.errors++
		}
		r.add(d)
	}
}

// Errors counts the calls of Errorf, so that a caller can tell whether something failed, and skip the errors that
// would only follow from it.
func (r *Report) Errors() int { return r.errors }

// Full reports whether further errors are dropped, so that a caller can skip costly suggestions.
func (r *Report) Full() bool { return r.counts[Error] > MaxDiagnostics }

// Diagnostics returns what was found, in file order.
func (r *Report) Diagnostics() Diagnostics { return r.found.Sorted() }

func (r *Report) add(d Diagnostic) {
	d.Message, d.Suggestion = shorten(d.Message), shorten(d.Suggestion)
	if r.seen[d] || r.counts[d.Severity] > MaxDiagnostics {
		return
	}
	if r.seen == nil {
		r.seen = map[Diagnostic]bool{}
		r.counts = map[Severity]int{}
	}
	r.seen[d] = true
	r.counts[d.Severity]++
	if r.counts[d.Severity] > MaxDiagnostics {
		d.Message = fmt.Sprintf("too many %ss: only %d are shown", d.Severity, MaxDiagnostics)
		d.Suggestion = ""
	}
	r.found = append(r.found, d)
}

func shorten(text string) string {
	if len(text) <= maxMessage {
		return text
	}
	return strings.ToValidUTF8(text[:maxMessage/2]+"..."+text[len(text)-maxMessage/2:], "")
}
