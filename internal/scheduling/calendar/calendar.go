// Package calendar says when a schedule's runs are.
package calendar

import (
	"errors"
	"fmt"
	"strings"
	"time"
	// Every gateway must agree with "tappet check" on which time zones there are, even in an empty image.
	_ "time/tzdata"

	"github.com/robfig/cron/v3"
)

// Schedule is immutable.
type Schedule struct {
	// every is zero for a cron expression.
	every time.Duration
	cron  *cron.SpecSchedule
	zone  *time.Location
}

// LoadZone takes the empty name for UTC.
func LoadZone(name string) (*time.Location, error) {
	zone, err := time.LoadLocation(name)
	if err != nil || name == "Local" {
		return nil, fmt.Errorf("%.70q is not a time zone, such as Europe/Rome or UTC", name)
	}
	return zone, nil
}

// Parse reads five fields of cron, a word such as @daily, or "@every DURATION".
func Parse(text, timezone string) (*Schedule, error) {
	zone, err := LoadZone(timezone)
	if err != nil {
		return nil, err
	}
	if interval, isInterval := strings.CutPrefix(text, "@every "); isInterval {
		every, err := time.ParseDuration(strings.TrimSpace(interval))
		if err != nil || every < time.Second || every%time.Second != 0 {
			return nil, errors.New(`"@every" takes whole seconds, in the units s, m and h, such as 30s or 1h30m`)
		}
		return &Schedule{every: every}, nil
	}
	if strings.Contains(text, "TZ=") {
		return nil, errors.New(`a schedule's time zone goes in the key "timezone"`)
	}
	parsed, err := cron.ParseStandard(text)
	fields, isCron := parsed.(*cron.SpecSchedule)
	if err != nil || !isCron {
		return nil, fmt.Errorf(
			`a schedule is five fields of cron, such as "0 2 * * *", or "@every 5m": %.200s`,
			fmt.Sprint(err),
		)
	}
	fields.Location = time.UTC
	s := &Schedule{cron: fields, zone: zone}
	if s.Next(time.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC)).IsZero() {
		return nil, errors.New("the schedule names no day that exists")
	}
	return s, nil
}

// Next returns the first run after a time, or zero if there is none within years.
// An interval counts from 1970, so that every gateway has the same runs.
func (s *Schedule) Next(after time.Time) time.Time {
	const everyHour = 1<<24 - 1
	switch {
	case s.every > 0:
		seconds := int64(s.every / time.Second)
		return time.Unix((after.Unix()/seconds+1)*seconds, 0).UTC()
	case s.cron.Hour&everyHour == everyHour:
		// It follows the clock as it is, through an hour that is skipped or repeated.
		local := *s.cron
		local.Location = s.zone
		return local.Next(after).UTC()
	}
	// A time of day comes once, whatever the clocks do. The search starts early for one that was skipped.
	wall := wallClock(after.In(s.zone)).Add(-3 * time.Hour)
	for {
		if wall = s.cron.Next(wall); wall.IsZero() {
			return wall
		}
		if run := s.instantOf(wall); run.After(after) {
			return run
		}
	}
}

// wallClock returns the time in UTC that reads as t does.
func wallClock(t time.Time) time.Time {
	_, offset := t.Zone()
	return t.UTC().Add(time.Duration(offset) * time.Second)
}

// instantOf returns the first instant at which the zone's clocks read wall, or the end of the jump that skips it.
func (s *Schedule) instantOf(wall time.Time) time.Time {
	var instant time.Time
	for _, near := range []time.Time{wall.Add(-24 * time.Hour), wall.Add(24 * time.Hour)} {
		_, offset := near.In(s.zone).Zone()
		instant = wall.Add(-time.Duration(offset) * time.Second)
		if wallClock(instant.In(s.zone)).Equal(wall) {
			return instant
		}
	}
	_, jump := instant.In(s.zone).ZoneBounds()
	return jump.UTC()
}
