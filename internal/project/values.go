package project

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"tappet/internal/source"
	"tappet/internal/spec"
)

// Each reader here reports a bad value, and returns the zero value for it.

// text reads a scalar as it is written, so that 007 and yes are not converted.
func (d *decoder) text(field source.Field) (string, bool) {
	switch n := field.Value; {
	case n.Kind != source.Scalar || n.IsNull():
		d.refuse(field, `put it in quotes; "" is empty text`, "text")
	case n.Folded:
		d.errorf(n.Pos, "check the indentation and commas, or put it in quotes", "several lines read as the one value %s", n)
	case n.Plain && strings.IndexAny(n.Text, source.CurlyQuotes) == 0:
		d.refuse(field, "", "text in straight quotes or none")
	default:
		return n.Text, true
	}
	return "", false
}

// name reads a tag or a label.
func (d *decoder) name(n *source.Node, what string, check func(string) error) string {
	switch err := check(n.Text); {
	case n.Kind != source.Scalar:
		d.errorf(n.Pos, "write one name", "expected the name of a %s, found %s", what, n)
	case err != nil:
		d.errorf(n.Pos, "", "the %s name %s %v", what, n, err)
	case n.Slip() != "":
		d.errorf(n.Pos, n.Slip()+"; if that is the name, put it in quotes", "%s does not look like the name of a %s", n, what)
	default:
		return n.Text
	}
	return ""
}

func word[T ~string](d *decoder, field source.Field, words ...T) T {
	if slices.Contains(words, T(field.Value.Text)) {
		return T(field.Value.Text)
	}
	known := make([]string, len(words))
	for i, w := range words {
		known[i] = string(w)
	}
	d.refuse(field, source.Suggest(field.Value.Text, known), "one of "+strings.Join(known, ", "))
	return ""
}

// decimal leaves out signs, exponents, other bases, and the leading zero that some YAML tools take for octal.
var decimal = regexp.MustCompile(`^((0|[1-9]\d*)(\.\d+)?|\.\d+)$`)

func (d *decoder) whole(field source.Field, bounds spec.Range[int]) int {
	n, err := strconv.Atoi(field.Value.Text)
	if err != nil || !decimal.MatchString(field.Value.Text) || !bounds.Holds(n) {
		d.refuse(field, "", bounds.Text)
		return 0
	}
	return n
}

func (d *decoder) fraction(field source.Field, bounds spec.Range[float64]) float64 {
	n, err := strconv.ParseFloat(field.Value.Text, 64)
	if err != nil || !decimal.MatchString(field.Value.Text) || !bounds.Holds(n) {
		d.refuse(field, "", bounds.Text)
		return 0
	}
	return n
}

func (d *decoder) duration(field source.Field, bounds spec.Range[time.Duration]) time.Duration {
	duration, err := time.ParseDuration(field.Value.Text)
	switch {
	case err != nil:
		d.refuse(field, "write a number and its unit, as in 500ms, 30s, 5m or 1h", bounds.Text)
	case !bounds.Holds(duration):
		d.refuse(field, "", bounds.Text)
	default:
		return duration
	}
	return 0
}

func (d *decoder) size(field source.Field, bounds spec.Range[int64]) int64 {
	size, err := spec.ParseSize(field.Value.Text)
	if err != nil || !bounds.Holds(size) {
		d.refuse(field, "", bounds.Text)
		return 0
	}
	return size
}

// memory warns about a bare number, which other platforms read as megabytes.
func (d *decoder) memory(field source.Field) int64 {
	size := d.size(field, spec.MemoryRange)
	if size > 0 && size < 1<<20 && decimal.MatchString(field.Value.Text) {
		d.report.Warnf(field.Value.Pos, "add a unit, as in "+field.Value.Text+"MiB",
			"%smemory is only %d bytes", d.subject, size)
	}
	return size
}

func (d *decoder) yesOrNo(field source.Field) bool { return word(d, field, "true", "false") == "true" }

// texts reads a list that is not empty, or a lone value.
func (d *decoder) texts(field source.Field, check func(string) error) (all []string) {
	for _, item := range each(field) {
		all = append(all, d.checkedText(item, check))
	}
	if len(all) == 0 {
		d.refuse(field, "", "at least one value")
	}
	return all
}
