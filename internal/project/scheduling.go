package project

import (
	"time"

	"tappet/internal/scheduling/schedule"
	"tappet/internal/source"
	"tappet/internal/spec"
)

var overdueRange = spec.Range[time.Duration]{
	Min: schedule.MinOverdueAfter, Max: schedule.MaxOverdueAfter, Text: "a duration from 1ms to 24h",
}

var schedulingOptions = options[schedule.Settings]{
	"ordering": func(d *decoder, s *schedule.Settings, f source.Field) {
		s.Ordering = word(d, f, schedule.Orderings()...)
	},
	"removal": func(d *decoder, s *schedule.Settings, f source.Field) { s.Removal = word(d, f, schedule.Removals()...) },
	"prepare": func(d *decoder, s *schedule.Settings, f source.Field) { s.Prepare = word(d, f, schedule.Prepares()...) },
	"placement": func(d *decoder, s *schedule.Settings, f source.Field) {
		s.Placement = word(d, f, schedule.Placements()...)
	},
	"wait": func(d *decoder, s *schedule.Settings, f source.Field) { s.Wait = d.yesOrNo(f) },
	"overdue_after": func(d *decoder, s *schedule.Settings, f source.Field) {
		s.OverdueAfter = d.duration(f, overdueRange)
	},
}

func readScheduling(d *decoder, c *config, field source.Field) {
	fields, _ := d.mapping(field, "scheduling: {ordering: fifo}")
	schedulingOptions.read(d, &c.Settings.Scheduling, fields)
}
