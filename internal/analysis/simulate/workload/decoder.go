package workload

import (
	"math"
	"slices"
	"strings"
	"time"

	"tappet/internal/source"
)

// decoder reads a workload.
type decoder struct {
	Workload
	source.Decoder
	// names are those of the project's functions.
	names []string
}

// mapping returns n's entries by key, or nil if it is no mapping.
func (d *decoder) mapping(n *source.Node, what string, keys ...string) map[string]source.Field {
	if n.Kind != source.Mapping {
		d.Errorf(n.Pos, "its keys are "+strings.Join(keys, ", "), "%s is a mapping, found %s", what, n)
		return nil
	}
	fields := map[string]source.Field{}
	for _, field := range n.Fields {
		if slices.Contains(keys, field.Key.Text) {
			fields[field.Key.Text] = field
		} else {
			d.Unknown(field, keys)
		}
	}
	return fields
}

func (d *decoder) require(owner *source.Node, fields map[string]source.Field, keys ...string) {
	for _, key := range keys {
		if fields != nil && fields[key].Value == nil {
			d.Errorf(owner.Pos, "", "%q is missing", key)
		}
	}
}

// duration is zero for a field that is absent or wrong.
func (d *decoder) duration(field source.Field, bounds source.Range[time.Duration]) time.Duration {
	if field.Value == nil {
		return 0
	}
	bounds.Hint = "write a number and its unit, as in 500ms, 30s or 5m"
	return d.Duration(field, bounds)
}

// number caps its result far above any limit, so that it can be converted and multiplied.
func (d *decoder) number(field source.Field, least float64, takes string) float64 {
	return min(d.Number(field, source.Range[float64]{Min: least, Max: math.MaxFloat64, Text: takes}), math.MaxInt32)
}

func (d *decoder) count(field source.Field) int {
	const takes = "a whole number above 0"
	if strings.Contains(field.Value.Text, ".") {
		d.Refuse(field, "", takes)
		return 0
	}
	return int(d.number(field, 1, takes))
}
