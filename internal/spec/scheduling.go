package spec

import (
	"time"

	"tappet/internal/scheduling/schedule"
	"tappet/internal/source"
)

// SchedulingKeys are the keys under scheduling. Their words, bounds and defaults belong to package schedule, which the
// simulator shares.
var SchedulingKeys = source.Keys[schedule.Settings]{
	source.Key[schedule.Settings, schedule.Ordering]{
		Name:    "ordering",
		Field:   func(s *schedule.Settings) *schedule.Ordering { return &s.Ordering },
		Takes:   source.OneOf(schedule.Orderings()...),
		Default: schedule.Default().Ordering,
		Doc: "Which waiting call a worker takes first. `fifo`: the oldest. `existing_first`: one with a free instance. " +
			"`shortest_job`: the quickest. `smallest_work`: the one with the least left of its chain. " +
			"`release_time`: the one that reached its gateway first.",
	},
	source.Key[schedule.Settings, time.Duration]{
		Name:    "overdue_after",
		Field:   func(s *schedule.Settings) *time.Duration { return &s.OverdueAfter },
		Takes:   source.Duration(source.DurationRange(schedule.MinOverdueAfter, schedule.MaxOverdueAfter)),
		Default: schedule.Default().OverdueAfter,
		Doc: "A call that has waited this long goes before later ones, and memory and CPU are saved for it. So " +
			"none starves.",
	},
	source.Key[schedule.Settings, schedule.Removal]{
		Name:    "removal",
		Field:   func(s *schedule.Settings) *schedule.Removal { return &s.Removal },
		Takes:   source.OneOf(schedule.Removals()...),
		Default: schedule.Default().Removal,
		Doc: "Which idle instances give up their room. `lru`: the longest idle. `min_time`: the quickest to start. " +
			"`min_family`: those of the function that has most.",
	},
	source.Key[schedule.Settings, bool]{
		Name:    "wait",
		Field:   func(s *schedule.Settings) *bool { return &s.Wait },
		Takes:   source.Boolean(),
		Default: schedule.Default().Wait,
		Doc: "Whether a call waits for a busy instance that should be free before a new one would be. If it is " +
			"not, the new one starts after all.",
	},
	source.Key[schedule.Settings, schedule.Prepare]{
		Name:    "prepare",
		Field:   func(s *schedule.Settings) *schedule.Prepare { return &s.Prepare },
		Takes:   source.OneOf(schedule.Prepares()...),
		Default: schedule.Default().Prepare,
		Doc: "Whether the next step's instance is started while this one runs. " +
			"`start` and `stbr` both do that, and differ only in the simulator.",
	},
	source.Key[schedule.Settings, schedule.Placement]{
		Name:    "placement",
		Field:   func(s *schedule.Settings) *schedule.Placement { return &s.Placement },
		Takes:   source.OneOf(schedule.Placements()...),
		Default: schedule.Default().Placement,
		Doc: "Whether functions that are steps prefer a worker where they are warm. Any function can state its " +
			"own `placement`.",
	},
}

var schedulingType = source.Block(SchedulingKeys, "scheduling: {ordering: fifo}").
	CheckedBy(func(_ string, s schedule.Settings) error { return s.Check() })
