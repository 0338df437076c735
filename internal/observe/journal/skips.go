package journal

import (
	"slices"
	"strings"
	"time"
)

// keptSkips is how many skips a journal holds, unless more than that go on at once.
const keptSkips = 256

// Skip is a time in which a gateway made no first offers to a tag's workers, since it had found them all full.
// That holds for the calls of other tags too, so no event says why those passed a worker.
type Skip struct {
	Tag   string    `json:"tag"`
	Since time.Time `json:"since"`
	Until time.Time `json:"until"`
}

// Covers reports whether the call may have been on its way to the event during the skip.
func (s Skip) Covers(e Event) bool {
	began, _ := e.span()
	return began.Before(s.Until.Add(skew)) && e.Time.After(s.Since.Add(-skew))
}

// BeginSkip notes a skip, which lasts until end is called.
func (j *Journal) BeginSkip(tag string, now time.Time) (end func(now time.Time)) {
	skip := &Skip{Tag: strings.Clone(tag), Since: now}
	j.mu.Lock()
	defer j.mu.Unlock()
	if len(j.skips) >= keptSkips {
		if oldest := slices.IndexFunc(j.skips, func(s *Skip) bool { return !s.Until.IsZero() }); oldest >= 0 {
			j.skips = slices.Delete(j.skips, oldest, oldest+1)
		}
	}
	j.skips = append(j.skips, skip)
	return func(now time.Time) {
		j.mu.Lock()
		defer j.mu.Unlock()
		skip.Until = now
	}
}

// Skips returns the oldest first. One that goes on lasts until now.
func (j *Journal) Skips(now time.Time) (skips []Skip) {
	j.mu.Lock()
	defer j.mu.Unlock()
	for _, kept := range j.skips {
		skip := *kept
		if skip.Until.IsZero() {
			skip.Until = now
		}
		skips = append(skips, skip)
	}
	return skips
}
