package spec

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"tappet/internal/source"
)

// SLO asks that Percentile calls in a hundred start within Wait, or else end within Deadline.
type SLO struct {
	Wait       time.Duration `json:"wait,omitempty"`
	Deadline   time.Duration `json:"deadline,omitempty"`
	Percentile float64       `json:"percentile"`
}

// DefaultPercentile is filled in when a file states none.
const DefaultPercentile = 95

// PercentileRange bounds an SLO's percentile.
var PercentileRange = source.NumberRange(1, 99.999)

// SLOKeys are the keys of a function's slo.
var SLOKeys = source.Keys[SLO]{
	source.Key[SLO, time.Duration]{
		Name:  "wait",
		Field: func(s *SLO) *time.Duration { return &s.Wait },
		Takes: source.Duration(TimeoutRange),
		Doc:   "How long a call may wait for an instance.",
	},
	source.Key[SLO, time.Duration]{
		Name:  "deadline",
		Field: func(s *SLO) *time.Duration { return &s.Deadline },
		Takes: source.Duration(TimeoutRange),
		Doc:   "How long a call may take in all. An SLO has either this or `wait`.",
	},
	source.Key[SLO, float64]{
		Name:    "percentile",
		Field:   func(s *SLO) *float64 { return &s.Percentile },
		Takes:   source.Percentage(PercentileRange),
		Default: DefaultPercentile,
		Filled:  true,
		Doc:     "The percentage of calls that must meet the target.",
	},
}

var sloType = source.Type[*SLO]{
	Doc:    "a mapping",
	Schema: source.Object(SLOKeys.Info()),
	Read:   readSLO,
	Check:  func(_ string, s *SLO) error { return s.Check() },
}

func readSLO(d *source.Decoder, into **SLO, field source.Field) {
	const example = "slo: {wait: 100ms, percentile: 95}"
	slo := SLOKeys.Defaults()
	before := d.Report.Errors()
	fields, _ := d.Mapping(field, example)
	SLOKeys.Read(d, &slo, fields)
	if err := slo.Check(); err != nil && d.Report.Errors() == before {
		d.Errorf(field.Value.Pos, "for example: "+example, "%v", err)
	}
	*into = &slo
}

// Met reports whether a call that waited and took so long in all is within the SLO.
func (s *SLO) Met(waited, total time.Duration) bool {
	if s.Deadline > 0 {
		return total <= s.Deadline
	}
	return waited <= s.Wait
}

// Check says what is wrong with the SLO.
func (s *SLO) Check() error {
	if min(s.Wait, s.Deadline) < 0 {
		return fmt.Errorf("a wait or a deadline cannot be negative, found %v", min(s.Wait, s.Deadline))
	}
	if (s.Wait == 0) == (s.Deadline == 0) {
		return errors.New("slo needs either a wait or a deadline")
	}
	return cmp.Or(TimeoutRange.Check("slo", s.Wait+s.Deadline), SLOKeys.Check(s))
}
