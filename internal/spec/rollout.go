package spec

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"tappet/internal/source"
)

// Rollout says how a function's new revision takes over from the old one.
type Rollout struct {
	Steps []RolloutStep `json:"steps,omitempty"`
	// MaxErrors and MaxSlowdown are percentages.
	MaxErrors   float64 `json:"max_errors"`
	MaxSlowdown float64 `json:"max_slowdown"`
	MinCalls    int     `json:"min_calls"`
	Check       bool    `json:"check"`
}

// RolloutStep gives the new revision a share of the calls in some zones, or with no Zones in all.
type RolloutStep struct {
	Zones   []string `json:"zones,omitempty"`
	Percent float64  `json:"percent"`
	// Hold is zero for a step that only an operator ends.
	Hold time.Duration `json:"hold,omitempty"`
}

// Covers reports whether the step applies in the zone.
func (s RolloutStep) Covers(zone string) bool {
	return len(s.Zones) == 0 || slices.Contains(s.Zones, zone)
}

// Rolling is the state of a rollout that is under way. Only a control plane sets it.
type Rolling struct {
	// Previous is the revision that is being replaced.
	Previous Function `json:"previous"`
	// Step indexes the rollout's steps, and Since is when that step began.
	Step  int       `json:"step"`
	Since time.Time `json:"since"`
}

// PercentIn returns the new revision's share of the calls in a zone, and whether any step so far covers the zone.
// The function must be rolling.
func (f Function) PercentIn(zone string) (percent float64, reached bool) {
	for _, step := range f.Rollout.Steps[:f.Rolling.Step+1] {
		if step.Covers(zone) {
			percent = max(percent, step.Percent)
			reached = true
		}
	}
	return percent, reached
}

func (f Function) checkRolling() error {
	switch r := f.Rolling; {
	case r == nil:
		return nil
	case f.Rollout == nil || r.Step < 0 || r.Step >= len(f.Rollout.Steps) || r.Previous.Rolling != nil:
		return errors.New("the state of its rollout does not fit its steps")
	}
	if err := f.Rolling.Previous.Check(); err != nil {
		return fmt.Errorf("the old revision cannot serve beside the new one: %w", err)
	}
	return nil
}

// maxRolloutSteps leaves room in the history, where each step is a version.
const maxRolloutSteps = 20

// RolloutKeys are the keys of a function's rollout.
var RolloutKeys = source.Keys[Rollout]{
	source.Key[Rollout, []RolloutStep]{
		Name:  "steps",
		Field: func(r *Rollout) *[]RolloutStep { return &r.Steps },
		Takes: source.ListOf("a list", filledBlock(RolloutStepKeys, "{zones: [plant-a], percent: 10, hold: 5m}")),
		Unset: "all at once",
		Doc:   "The steps in order. After the last, the new revision takes every call.",
	},
	source.Key[Rollout, float64]{
		Name:    "max_errors",
		Field:   func(r *Rollout) *float64 { return &r.MaxErrors },
		Takes:   source.Percentage(source.NumberRange(0, 100)),
		Default: 2,
		Filled:  true,
		Doc:     "The percentage of its calls that the new revision may fail, beyond what the old one does.",
	},
	source.Key[Rollout, float64]{
		Name:    "max_slowdown",
		Field:   func(r *Rollout) *float64 { return &r.MaxSlowdown },
		Takes:   source.Percentage(source.NumberRange(0, 100_000)),
		Default: 100,
		Filled:  true,
		Doc:     "The percentage by which it may be slower at p90. With 100 it may take twice as long.",
	},
	source.Key[Rollout, int]{
		Name:    "min_calls",
		Field:   func(r *Rollout) *int { return &r.MinCalls },
		Takes:   source.Whole(CountRange),
		Default: 20,
		Filled:  true,
		Doc:     "How many calls the new revision must take in a step before it is judged, and before a hold ends.",
	},
	source.Key[Rollout, bool]{
		Name:    "check",
		Field:   func(r *Rollout) *bool { return &r.Check },
		Takes:   source.Boolean(),
		Default: true,
		Filled:  true,
		Doc:     "Whether it must start before it gets a call. With `false`, old instances end before a new one starts.",
	},
}

// RolloutStepKeys are the keys of one step.
var RolloutStepKeys = source.Keys[RolloutStep]{
	source.Key[RolloutStep, []string]{
		Name:  "zones",
		Field: func(s *RolloutStep) *[]string { return &s.Zones },
		Takes: source.ListOf("a list of names", source.AnyText("a name", checkZone)),
		Unset: "all",
		Doc:   "Where the step applies. A zone keeps the highest share that any step so far has given it.",
	},
	source.Key[RolloutStep, float64]{
		Name:    "percent",
		Field:   func(s *RolloutStep) *float64 { return &s.Percent },
		Takes:   source.Percentage(source.NumberRange(0, 100)),
		Default: 100,
		Filled:  true,
		Doc:     "The new revision's share of the calls there. With 0, only callers who ask for it get it.",
	},
	source.Key[RolloutStep, time.Duration]{
		Name:  "hold",
		Field: func(s *RolloutStep) *time.Duration { return &s.Hold },
		Takes: source.Duration(source.DurationRange(time.Second, 30*24*time.Hour)),
		Unset: "until `tappet rollout promote`",
		Doc:   "How long the step lasts, at least.",
	},
}

func checkZone(name string) error { return checkName("zone", name, source.CheckLabel) }

// filledBlock is source.Block for a value that starts from its keys' defaults.
func filledBlock[V any](keys source.Keys[V], example string) source.Type[V] {
	block := source.Block(keys, example)
	read := block.Read
	block.Read = func(d *source.Decoder, into *V, field source.Field) {
		*into = keys.Defaults()
		read(d, into, field)
	}
	return block
}

var rolloutKey = functionKey[*Rollout]{
	Name:  "rollout",
	Field: func(f *Function) **Rollout { return &f.Rollout },
	Takes: source.Optional(filledBlock(RolloutKeys, "rollout: {steps: [{percent: 10, hold: 5m}]}")),
	Rules: rules{notForChain, {
		Refuses: func(f *Function) bool { return len(f.Rollout.Steps) > maxRolloutSteps },
		Why:     fmt.Sprintf("takes at most %d steps", maxRolloutSteps),
		Doc:     fmt.Sprintf("At most %d steps.", maxRolloutSteps),
	}, {
		Refuses: func(f *Function) bool {
			return f.StopsFirst() && slices.ContainsFunc(f.Rollout.Steps, func(s RolloutStep) bool { return s.Percent < 100 })
		},
		Why: `with "check: false" runs one revision at a time, so its steps take no percent`,
		Doc: "With `check: false`, only steps of 100%.",
	}},
	Doc: "How [a new revision takes over](rollouts.md), with [these keys](configuration.md#rollout).",
}
