// Package source reads the YAML files that users write, and describes what is wrong with them.
package source

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// File is the text of one file, under the name that diagnostics give it.
type File struct {
	Name string `json:"name"`
	Text string `json:"text"`
}

// Pos is a place in a file. Line and Column start at 1, and are 0 when the whole file is meant.
type Pos struct {
	File   string `json:"file"`
	Line   int    `json:"line"`
	Column int    `json:"column"`
}

func (p Pos) String() string {
	if p.Line == 0 {
		return p.File
	}
	return fmt.Sprintf("%s:%d:%d", p.File, p.Line, p.Column)
}

// Severity says whether a diagnostic stops a file from being used.
type Severity string

// A file with an Error is not used. A Warning marks what is legal but probably not meant.
const (
	Error   Severity = "error"
	Warning Severity = "warning"
)

// Diagnostic is one problem, addressed to the file's author.
type Diagnostic struct {
	Pos
	Severity   Severity `json:"severity"`
	Message    string   `json:"message"`
	Suggestion string   `json:"suggestion,omitempty"`
}

func (d Diagnostic) String() string {
	text := fmt.Sprintf("%s: %s: %s", d.Pos, d.Severity, d.Message)
	if d.Suggestion != "" {
		text += "\n  " + strings.ReplaceAll(d.Suggestion, "\n", "\n  ")
	}
	return text
}

// Diagnostics is every problem found in one run.
type Diagnostics []Diagnostic

// Errorf adds an error. The suggestion may be empty.
func (ds *Diagnostics) Errorf(pos Pos, suggestion, format string, args ...any) {
	*ds = append(*ds, Diagnostic{pos, Error, fmt.Sprintf(format, args...), suggestion})
}

// Warnf adds a warning. The suggestion may be empty.
func (ds *Diagnostics) Warnf(pos Pos, suggestion, format string, args ...any) {
	*ds = append(*ds, Diagnostic{pos, Warning, fmt.Sprintf(format, args...), suggestion})
}

// HasErrors reports whether any diagnostic is more than a warning.
func (ds Diagnostics) HasErrors() bool {
	return slices.ContainsFunc(ds, func(d Diagnostic) bool { return d.Severity == Error })
}

// Sorted returns the diagnostics in file order, each once.
func (ds Diagnostics) Sorted() Diagnostics {
	sorted := slices.Clone(ds)
	slices.SortStableFunc(sorted, func(a, b Diagnostic) int {
		return cmp.Or(cmp.Compare(a.File, b.File), a.Line-b.Line, a.Column-b.Column, cmp.Compare(a.Message, b.Message))
	})
	return slices.Compact(sorted)
}

func (ds Diagnostics) String() string {
	lines := make([]string, len(ds))
	for i, d := range ds {
		lines[i] = d.String()
	}
	return strings.Join(lines, "\n")
}
