// Package ledger keeps on disk what an audit needs: a worker's counts of calls, and a control plane's roll of workers
// and log of admin actions.
package ledger

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"tappet/internal/observe/audit"
	"tappet/internal/store"
)

const (
	// Counts are written this often. With no call, the page is written only to show that there was none.
	writeEvery, idleWriteEvery = 5 * time.Second, time.Minute
	// mostKinds bounds a page, and mostBytes all of them.
	mostKinds, mostBytes = 10_000, 64 << 20
	// manyKinds is how many make a page worth closing at a new release, which adds to none of them.
	// Otherwise all would stay in memory, and be written again and again, until the hour ends.
	manyKinds = 256
	// mostUnwritten is how many pages wait for a disk that is full.
	mostUnwritten = 24
)

// page is what one process has counted in an hour, or a part of one. It vouches for From to Until, and no other time.
// So a page that is lost or damaged leaves a gap by itself.
type page struct {
	// Process is when the process started.
	Process time.Time     `json:"process"`
	From    time.Time     `json:"from"`
	Until   time.Time     `json:"until"`
	Counts  []audit.Count `json:"counts"`
	// Closed says that the process stopped in good order at Until. Resumed is when the next one started.
	Closed  bool      `json:"closed,omitempty"`
	Resumed time.Time `json:"resumed,omitzero"`
	// Overflowed says that some kinds of call were left out.
	Overflowed bool `json:"overflowed,omitempty"`
}

func (p *page) hour() time.Time { return p.From.Truncate(time.Hour) }

func (p *page) fileName() string {
	return fmt.Sprintf("%s-%d.json", p.From.Format(nameLayout), p.Process.UnixNano())
}

const nameLayout = "2006-01-02T15.04.05.000"

// Calls is a worker's counts. It is safe for concurrent use.
type Calls struct {
	dir string
	log *slog.Logger
	now func() time.Time

	mu      sync.Mutex
	zone    string
	version int64
	// open is being counted on, and index has the place of each kind in it. unwritten are the pages before it.
	open      page
	index     map[audit.Kind]int
	unwritten []page
	changed   bool

	// writing guards the files, and the rest.
	writing sync.Mutex
	written time.Time
	failed  bool
}

// OpenCalls begins a page in a worker's state folder.
func OpenCalls(stateDir string, log *slog.Logger) *Calls { return openCalls(stateDir, log, time.Now) }

func openCalls(stateDir string, log *slog.Logger, clock func() time.Time) *Calls {
	c := &Calls{dir: filepath.Join(stateDir, "audit"), log: log, index: map[audit.Kind]int{}}
	c.now = func() time.Time { return clock().UTC() }
	now := c.now()
	c.open = page{Process: now, From: now}
	if names := c.names(); len(names) > 0 {
		if last, err := c.read(names[len(names)-1]); err == nil && last.Closed && last.Resumed.IsZero() {
			last.Resumed = now
			// If this fails, the stop counts as a gap.
			_ = store.WriteFile(filepath.Join(c.dir, last.fileName()), last)
		}
	}
	// A process that is killed at once must still leave a trace.
	c.write(false)
	c.prune()
	return c
}

// Set says where the worker is and which release it holds, for the calls from now on.
func (c *Calls) Set(zone string, version int64) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if version != c.version {
		c.turnPage()
		// The next page needs a name of its own, and must not crowd out one that waits for the disk.
		if len(c.index) >= manyKinds && c.open.Until.Sub(c.open.From) >= time.Second && len(c.unwritten) == 0 {
			c.beginPage(c.open.Until)
		}
	}
	c.zone, c.version = zone, version
}

// Add counts a call as it is handed to its function, or with -1 takes it back.
func (c *Calls) Add(project, function, revision, tag string, calls int64) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.turnPage()
	kind := audit.Kind{
		Tag:      tag,
		Project:  project,
		Function: function,
		Revision: revision,
		Zone:     c.zone,
		Version:  c.version,
	}
	i, known := c.index[kind]
	switch {
	case known:
		c.open.Counts[i].Calls += calls
	case len(c.index) >= mostKinds:
		c.open.Overflowed = true
	default:
		// These may be parts of a request.
		kind.Tag, kind.Function = strings.Clone(tag), strings.Clone(function)
		c.index[kind] = len(c.open.Counts)
		c.open.Counts = append(c.open.Counts, audit.Count{Kind: kind, Calls: calls})
	}
	c.changed = true
}

// turnPage brings the open page up to now. It needs mu to be held. A clock that is set back only makes a page longer.
func (c *Calls) turnPage() {
	now := c.now()
	if now.After(c.open.Until) {
		c.open.Until = now
	}
	if now.Sub(c.open.hour()) >= time.Hour {
		c.beginPage(now)
	}
}

// beginPage needs mu to be held.
func (c *Calls) beginPage(now time.Time) {
	c.unwritten = append(c.unwritten[max(0, len(c.unwritten)-mostUnwritten):], c.open)
	c.open = page{Process: c.open.Process, From: now, Until: now}
	c.changed = true
	c.index = map[audit.Kind]int{}
}

// inMemory returns copies of the pages that the disk may not have, the open one last.
func (c *Calls) inMemory() []page {
	c.turnPage()
	open := c.open
	open.Counts = append([]audit.Count{}, open.Counts...)
	return append(append([]page{}, c.unwritten...), open)
}

// Run writes the counts until ctx ends.
func (c *Calls) Run(ctx context.Context) {
	ticker := time.NewTicker(writeEvery)
	defer ticker.Stop()
	for {
		select {
		case <-ticker.C:
			c.write(false)
		case <-ctx.Done():
			return
		}
	}
}

// Close is for a worker that runs no more calls.
func (c *Calls) Close() { c.write(true) }

func (c *Calls) write(closing bool) {
	c.writing.Lock()
	defer c.writing.Unlock()
	c.mu.Lock()
	pages := c.inMemory()
	isDue := closing || c.changed || c.failed || c.now().Sub(c.written).Abs() >= idleWriteEvery
	c.changed = false
	c.mu.Unlock()
	if !isDue {
		return
	}
	last := &pages[len(pages)-1]
	last.Closed = closing
	err := os.MkdirAll(c.dir, 0o700)
	for i := 0; i < len(pages) && err == nil; i++ {
		err = store.WriteFile(filepath.Join(c.dir, pages[i].fileName()), pages[i])
	}
	if err != nil && !c.failed {
		c.log.Error("cannot write the counts of calls for the audit; still trying", "error", err)
	}
	if c.failed = err != nil; c.failed {
		return
	}
	c.written = c.now()
	if len(pages) > 1 {
		c.mu.Lock()
		for len(c.unwritten) > 0 && c.unwritten[0].From.Before(last.From) {
			c.unwritten = slices.Delete(c.unwritten, 0, 1)
		}
		c.mu.Unlock()
		c.prune()
	}
}
