package trigger

import (
	"context"
	"errors"
	"time"

	"tappet/internal/scheduling/calendar"
	"tappet/internal/spec"
	"tappet/internal/util/backoff"
)

// lateAfter is how long after its time a run is still made.
const lateAfter = time.Minute

// runSchedule makes the runs after since, until ctx ends.
func (t *running) runSchedule(ctx context.Context, since time.Time) error {
	schedule, err := calendar.Parse(t.Schedule, t.Timezone)
	if err != nil {
		return err
	}
	for next := schedule.Next(since); !next.IsZero(); next = schedule.Next(next) {
		t.update(func(s *spec.TriggerStatus) { s.Next = next })
		// It looks at the clock every second, since that may be set, or the machine asleep.
		for time.Now().Before(next) {
			if !backoff.Sleep(ctx, min(time.Until(next), time.Second)) {
				return nil
			}
		}
		if time.Since(next) > lateAfter {
			t.skip("a schedule's runs were missed", "from", next)
			next = time.Now().Add(-lateAfter / 2)
			continue
		}
		if err := t.fireRun(ctx, next); err != nil {
			return err
		}
	}
	return errors.New("the schedule has no more runs")
}

func (t *running) fireRun(ctx context.Context, at time.Time) error {
	run := occurrence{unique: at.UTC().Format(time.RFC3339), time: at}
	request, err := t.request(ctx, run)
	if err == nil && t.Overlap != spec.OverlapQueue && t.queue.IsBusy(request) {
		t.skip("skipped a run, since the last one has not ended", "at", at)
		return nil
	}
	late, cancel := context.WithDeadline(ctx, at.Add(lateAfter))
	defer cancel()
	if _, err := t.fire(late, run); err != nil && ctx.Err() == nil {
		t.skip("a schedule's run was missed", "at", at, "error", err)
	}
	return ctx.Err()
}
