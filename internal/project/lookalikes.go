package project

import (
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"tappet/internal/source"
)

// lookalike is a zone or set, without the differences that a reader overlooks.
type lookalike struct{ what, folded string }

var separators = strings.NewReplacer("_", "-", " ", "-")

// group reads the name of a zone or set. Nothing declares these, so a typo would silently make another.
func (d *decoder) group(n *source.Node, what string) string {
	name := d.Name(n, what, source.CheckLabel)
	if name == "" {
		return ""
	}
	key := lookalike{what, separators.Replace(strings.TrimFunc(strings.ToLower(norm.NFKC.String(name)), unicode.IsPunct))}
	switch first := d.groups[key]; {
	case d.groups == nil:
		d.groups = map[lookalike]*source.Node{key: n}
	case first == nil:
		d.groups[key] = n
	case first.Text != name:
		d.Report.Warnf(n.Pos, "the other is at "+first.Pos.String()+"; if they are one, spell them the same",
			"%sthe %ss %s and %s look alike, but are different", d.Subject, what, n, first)
	}
	return name
}
