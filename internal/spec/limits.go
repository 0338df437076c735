package spec

import (
	"time"

	"tappet/internal/source"
)

// Limits are the timeouts and the ejection that a worker applies, wherever the function runs.
type Limits struct {
	// Timeout bounds a call from the moment that it is sent to the function.
	Timeout      time.Duration `json:"timeout"`
	StartTimeout time.Duration `json:"start_timeout"`
	IdleTimeout  time.Duration `json:"idle_timeout"`
	// After EjectAfter failures in a row, a worker refuses the function for EjectFor. Zero means never.
	EjectAfter int           `json:"eject_after,omitempty"`
	EjectFor   time.Duration `json:"eject_for"`
}

var limitsKeys = source.Keys[Function]{
	functionKey[time.Duration]{
		Name:    "timeout",
		Field:   func(f *Function) *time.Duration { return &f.Timeout },
		Takes:   source.Duration(TimeoutRange),
		Default: time.Minute,
		Filled:  true,
		Doc:     "How long a call may last once it is sent to the function.",
	},
	functionKey[time.Duration]{
		Name:    "start_timeout",
		Field:   func(f *Function) *time.Duration { return &f.StartTimeout },
		Takes:   source.Duration(TimeoutRange),
		Default: 30 * time.Second,
		Filled:  true,
		Doc:     "How long an instance has to become ready.",
	},
	functionKey[time.Duration]{
		Name:    "idle_timeout",
		Field:   func(f *Function) *time.Duration { return &f.IdleTimeout },
		Takes:   source.Duration(TimeoutRange),
		Default: 5 * time.Minute,
		Filled:  true,
		Doc:     "How long an instance is kept with no calls.",
	},
	functionKey[int]{
		Name:  "eject_after",
		Field: func(f *Function) *int { return &f.EjectAfter },
		Takes: source.Whole(CountRange),
		Unset: "`0`, never",
		Rules: rules{notForChain},
		Doc:   "After this many failures in a row, a worker refuses the function.",
	},
	functionKey[time.Duration]{
		Name:    "eject_for",
		Field:   func(f *Function) *time.Duration { return &f.EjectFor },
		Takes:   source.Duration(TimeoutRange),
		Default: 10 * time.Second,
		Filled:  true,
		Doc:     "How long the worker then refuses it.",
	},
}
