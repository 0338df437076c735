package source

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Each reader here reports a bad value, and returns the zero value for it.

// Text reads a scalar as it is written, so that 007 and yes are not converted.
func (d *Decoder) Text(field Field) (string, bool) {
	switch n := field.Value; {
	case n.Kind != Scalar || n.IsNull():
		d.Refuse(field, `put it in quotes; "" is empty text`, "text")
	case n.Folded:
		d.Errorf(n.Pos, "check the indentation and commas, or put it in quotes",
			"several lines read as the one value %s", n)
	case n.Plain && strings.IndexAny(n.Text, CurlyQuotes) == 0:
		d.Refuse(field, "", "text in straight quotes or none")
	default:
		return n.Text, true
	}
	return "", false
}

// CheckedText is Text that also reports what check says, unless that is nil. It returns the text even then.
func (d *Decoder) CheckedText(field Field, check func(string) error) string {
	text, ok := d.Text(field)
	if ok && check != nil {
		if err := check(text); err != nil {
			d.Errorf(field.Value.Pos, "", "%v", err)
		}
	}
	return text
}

// Name reads a tag or a label.
func (d *Decoder) Name(n *Node, what string, check func(string) error) string {
	err := check(n.Text)
	switch {
	case n.Kind != Scalar:
		d.Errorf(n.Pos, "write one name", "expected the name of a %s, found %s", what, n)
	case err != nil:
		d.Errorf(n.Pos, "", "the %s name %s %v", what, n, err)
	case n.LikelyTypo() != "":
		d.Errorf(n.Pos, n.LikelyTypo()+"; if that is the name, put it in quotes",
			"%s does not look like the name of a %s", n, what)
	default:
		return n.Text
	}
	return ""
}

// Word reads one of a fixed list of words.
func Word[T ~string](d *Decoder, field Field, words ...T) T {
	if slices.Contains(words, T(field.Value.Text)) {
		return T(field.Value.Text)
	}
	known := asStrings(words)
	d.Refuse(field, Suggest(field.Value.Text, known), "one of "+strings.Join(known, ", "))
	return ""
}

// Boolean reads true or false.
func (d *Decoder) Boolean(field Field) bool {
	if value, ok := field.Value.Boolean(); ok {
		return value
	}
	d.Refuse(field, Suggest(field.Value.Text, []string{"true", "false"}), "one of true, false")
	return false
}

func asStrings[T ~string](words []T) []string {
	all := make([]string, len(words))
	for i, word := range words {
		all[i] = string(word)
	}
	return all
}

var decimal = regexp.MustCompile(`^((0|[1-9]\d*)(\.\d+)?|\.\d+)$`)

// IsDecimal reports whether text is a number with no sign, no exponent and no other base. It also refuses the leading
// zero that some YAML tools take for octal.
func IsDecimal(text string) bool { return decimal.MatchString(text) }

// Whole reads an integer.
func (d *Decoder) Whole(field Field, bounds Range[int]) int {
	n, err := strconv.Atoi(field.Value.Text)
	if err != nil || !IsDecimal(field.Value.Text) || !bounds.Holds(n) {
		d.Refuse(field, bounds.Hint, bounds.Text)
		return 0
	}
	return n
}

// Number reads a number that may have a fraction.
func (d *Decoder) Number(field Field, bounds Range[float64]) float64 {
	n, err := strconv.ParseFloat(field.Value.Text, 64)
	if err != nil || !IsDecimal(field.Value.Text) || !bounds.Holds(n) {
		d.Refuse(field, bounds.Hint, bounds.Text)
		return 0
	}
	return n
}

// Percentage reads a number with an optional % sign. Without one, a fraction is refused, since 0.3 could mean 30%.
func (d *Decoder) Percentage(field Field, bounds Range[float64]) float64 {
	number := *field.Value
	var signed bool
	number.Text, signed = strings.CutSuffix(number.Text, "%")
	percent := d.Number(Field{Key: field.Key, Value: &number}, bounds)
	if !signed && percent > 0 && percent < 1 {
		d.Refuse(field, `write the sign, as in 30% or 0.5%`, bounds.Text)
	}
	return percent
}

// Duration reads a number with a unit of time.
func (d *Decoder) Duration(field Field, bounds Range[time.Duration]) time.Duration {
	duration, err := time.ParseDuration(field.Value.Text)
	switch {
	case err != nil:
		d.Refuse(field, cmp.Or(bounds.Hint, "write a number and its unit, as in 500ms, 30s, 5m or 1h"), bounds.Text)
	case !bounds.Holds(duration):
		d.Refuse(field, bounds.Hint, bounds.Text)
	default:
		return duration
	}
	return 0
}
