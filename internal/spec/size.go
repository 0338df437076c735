package spec

import (
	"fmt"
	"math"
	"regexp"
	"strings"

	"github.com/dustin/go-humanize"

	"tappet/internal/source"
)

var sizePattern = regexp.MustCompile(`^(?i)(\d+ ?b?|\d+(\.\d+)? ?[kmgtpe]i?b?)$`)

// ParseSize reads a number of bytes, such as 4096, 128MiB or 1G.
func ParseSize(text string) (int64, error) {
	// The library alone would drop the comma of 1,5GiB and the fraction of 1.5.
	if !sizePattern.MatchString(text) {
		return 0, fmt.Errorf("%q is not a size, such as 4096, 128MiB or 1G", text)
	}
	size, err := humanize.ParseBytes(text)
	if err != nil || size > math.MaxInt64 {
		return 0, fmt.Errorf("the size %q is too large", text)
	}
	return int64(size), nil
}

// sizeType is a number of bytes within bounds, with an optional unit.
func sizeType(bounds source.Range[int64]) source.Type[int64] {
	return source.Type[int64]{
		Doc: bounds.Text,
		Schema: source.Schema{
			"type": []string{"string", "integer"}, "pattern": "^[0-9.]+ ?[A-Za-z]*$", "examples": []string{"128MiB"},
		},
		Read:   func(d *source.Decoder, into *int64, field source.Field) { *into = readSize(d, field, bounds) },
		Check:  bounds.Check,
		Format: func(size int64) string { return strings.ReplaceAll(humanize.IBytes(uint64(size)), " ", "") },
	}
}

func readSize(d *source.Decoder, field source.Field, bounds source.Range[int64]) int64 {
	size, err := ParseSize(field.Value.Text)
	if err != nil || !bounds.Holds(size) {
		d.Refuse(field, "", bounds.Text)
		return 0
	}
	return size
}

// memoryType is a size that warns about a small bare number, which other platforms read as megabytes.
var memoryType = func() source.Type[int64] {
	bounds := source.Range[int64]{Min: 1, Max: math.MaxInt64, Text: "a size above 0, such as 128MiB"}
	t := sizeType(bounds)
	t.Read = func(d *source.Decoder, size *int64, field source.Field) {
		*size = readSize(d, field, bounds)
		if *size > 0 && *size < 1<<20 && source.IsDecimal(field.Value.Text) {
			d.Report.Warnf(field.Value.Pos, "add a unit, as in "+field.Value.Text+"MiB",
				"%smemory is only %d bytes", d.Subject, *size)
		}
	}
	return t
}()
