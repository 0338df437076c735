package workload

import (
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"tappet/internal/source"
	"tappet/internal/spec"
)

// decoder reads a workload. After a mistake it carries on, so that one run finds them all.
type decoder struct {
	Workload
	report source.Report
	// names are those of the project's functions.
	names []string
}

// root returns the file's one document, or nil.
func (d *decoder) root(file source.File) *source.Node {
	text := source.Decode(file, &d.report)
	if text == nil {
		return nil
	}
	switch documents, ok := text.Documents(&d.report); {
	case !ok:
	case len(documents) == 0:
		d.report.Errorf(source.Pos{File: file.Name, Line: 1, Column: 1}, example, "the file is empty")
	case len(documents) > 1:
		d.report.Errorf(documents[1].Pos, `remove the "---" above`, "a workload is one document, and a second starts here")
	default:
		return documents[0]
	}
	return nil
}

// mapping returns n's entries by key, or nil if it is no mapping.
func (d *decoder) mapping(n *source.Node, what string, keys ...string) map[string]source.Field {
	if n.Kind != source.Mapping {
		d.report.Errorf(n.Pos, "its keys are "+strings.Join(keys, ", "), "%s is a mapping, found %s", what, n)
		return nil
	}
	fields := map[string]source.Field{}
	for _, field := range n.Fields {
		if slices.Contains(keys, field.Key.Text) {
			fields[field.Key.Text] = field
		} else if !d.report.Full() {
			d.report.Errorf(field.Key.Pos, source.SuggestOrList(field.Key.Text, keys), "unknown key %s", field.Key)
		}
	}
	return fields
}

func (d *decoder) require(owner *source.Node, fields map[string]source.Field, keys ...string) {
	for _, key := range keys {
		if fields != nil && fields[key].Value == nil {
			d.report.Errorf(owner.Pos, "", "%q is missing", key)
		}
	}
}

func (d *decoder) refuse(field source.Field, suggestion, takes string) {
	if strings.ContainsAny(field.Value.Text, source.CurlyQuotes) {
		suggestion = source.CurlyQuotesHint
	}
	d.report.Errorf(field.Value.Pos, suggestion, "%s takes %s, found %s", field.Key.Text, takes, field.Value)
}

// duration is zero for a field that is absent or wrong.
func (d *decoder) duration(field source.Field, bounds spec.Range[time.Duration]) time.Duration {
	if field.Value == nil {
		return 0
	}
	duration, err := time.ParseDuration(field.Value.Text)
	if err != nil || !bounds.Holds(duration) {
		d.refuse(field, "write a number and its unit, as in 500ms, 30s or 5m", bounds.Text)
		return 0
	}
	return duration
}

// These leave out signs, exponents, other bases, and the leading zero that some YAML tools take for octal.
var (
	whole   = regexp.MustCompile(`^[1-9]\d*$`)
	decimal = regexp.MustCompile(`^((0|[1-9]\d*)(\.\d+)?|\.\d+)$`)
)

// number caps its result far above any limit, so that it can be converted and multiplied.
func (d *decoder) number(field source.Field, form *regexp.Regexp, takes string) float64 {
	n, err := strconv.ParseFloat(field.Value.Text, 64)
	if err != nil || !form.MatchString(field.Value.Text) {
		d.refuse(field, "", takes)
		return 0
	}
	return min(n, math.MaxInt32)
}
