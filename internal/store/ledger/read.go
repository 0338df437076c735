package ledger

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"tappet/internal/observe/audit"
	"tappet/internal/store"
)

// names lists the pages on disk, oldest first.
func (c *Calls) names() (names []string) {
	// A folder that cannot be listed gives no pages, and so a gap.
	entries, _ := os.ReadDir(c.dir)
	for _, entry := range entries {
		if name := entry.Name(); strings.HasSuffix(name, ".json") && !beginningOf(name).IsZero() {
			names = append(names, name)
		}
	}
	return names
}

// beginningOf returns the zero time for a name that is not a page's.
func beginningOf(name string) time.Time {
	from, _ := time.Parse(nameLayout, name[:min(len(name), len(nameLayout))])
	return from
}

func (c *Calls) read(name string) (p page, err error) {
	return p, store.ReadFile(filepath.Join(c.dir, name), &p)
}

// prune removes the oldest pages.
func (c *Calls) prune() {
	var total int64
	for _, name := range slices.Backward(c.names()) {
		path := filepath.Join(c.dir, name)
		if info, err := os.Stat(path); err == nil {
			total += info.Size()
		}
		if total > mostBytes || c.now().Sub(beginningOf(name)) > audit.Kept {
			_ = os.Remove(path)
		}
	}
}

// pagesSince returns the pages that reach into the period, and the one before them, oldest first.
// Damaged has the beginning of each that cannot be read.
func (c *Calls) pagesSince(since time.Time) (pages []page, damaged []time.Time) {
	c.writing.Lock()
	c.mu.Lock()
	pages = c.inMemory()
	c.mu.Unlock()
	names := c.names()
	c.writing.Unlock()
	inMemory := slices.Clone(pages)
	first := slices.IndexFunc(names, func(name string) bool { return !beginningOf(name).Before(since) })
	if first < 0 {
		first = len(names)
	}
	for _, name := range names[max(first-1, 0):] {
		if slices.ContainsFunc(inMemory, func(p page) bool { return p.fileName() == name }) {
			continue
		}
		if p, err := c.read(name); err == nil {
			pages = append(pages, p)
		} else {
			damaged = append(damaged, beginningOf(name))
		}
	}
	slices.SortFunc(pages, func(a, b page) int { return a.From.Compare(b.From) })
	return pages, damaged
}

// Answer adds up the pages, and says what they do not cover.
func (c *Calls) Answer(query audit.Query) audit.Record {
	pages, damaged := c.pagesSince(query.Since)
	record := audit.Record{Begins: pages[0].From}
	for _, from := range damaged {
		until := from.Truncate(time.Hour).Add(time.Hour)
		record.Gaps = append(record.Gaps, audit.Gap{From: from, Until: until, Reason: "its record is damaged"})
	}
	sums := map[audit.Count]int64{}
	for _, p := range pages {
		for _, count := range p.Counts {
			if p.hour().Before(query.Since) || !query.Matches(count.Kind) {
				continue
			}
			key := audit.Count{Kind: count.Kind}
			if query.Hourly {
				key.Hour = p.hour()
			}
			sums[key] += count.Calls
		}
	}
	for count, calls := range sums {
		if count.Calls = calls; calls != 0 {
			record.Counts = append(record.Counts, count)
		}
	}
	c.findGaps(pages, &record)
	return record
}

func (c *Calls) findGaps(pages []page, record *audit.Record) {
	c.mu.Lock()
	running := c.open.Process
	c.mu.Unlock()
	lastOf := map[int64]int{}
	for i, p := range pages {
		lastOf[p.Process.UnixNano()] = i
	}
	covered := pages[0].From
	// explained says that the time after covered has been reported already.
	explained := false
	for i, p := range pages {
		if covered.Before(p.From) && !explained {
			record.Gaps = append(record.Gaps, audit.Gap{From: covered, Until: p.From, Reason: "its record is missing"})
		}
		if p.Overflowed {
			record.Gaps = append(record.Gaps, audit.Gap{From: p.From, Until: p.Until, Reason: "it ran too many kinds of call"})
		}
		wasKilled := lastOf[p.Process.UnixNano()] == i && !p.Closed && !p.Process.Equal(running)
		if wasKilled {
			record.Gaps = append(record.Gaps, gapAfterKill(pages[i:]))
		}
		end := p.Until
		if p.Resumed.After(end) {
			end = p.Resumed
			record.Stops = append(record.Stops, audit.Gap{From: p.Until, Until: end, Reason: "it was stopped"})
		}
		if !end.Before(covered) {
			covered = end
			explained = wasKilled
		}
	}
}

// gapAfterKill takes the last page of a process that did not close it, and those that begin later.
// The process may have run calls until the next one started.
func gapAfterKill(pages []page) audit.Gap {
	gap := audit.Gap{
		From: pages[0].Until, Until: pages[0].Until.Add(idleWriteEvery + writeEvery),
		Reason: "it ended without writing its last counts",
	}
	if next := slices.IndexFunc(pages, func(p page) bool { return p.From.After(gap.From) }); next >= 0 {
		gap.Until = pages[next].From
	}
	return gap
}
