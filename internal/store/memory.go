package store

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"
)

// NewMemory returns a store that lasts as long as the process.
func NewMemory() Store { return newMemory() }

func newMemory() *memory { return &memory{changed: make(chan struct{})} }

type memory struct {
	// disk, unless it is nil, takes each change before anybody sees it.
	disk *folder

	mu       sync.Mutex
	releases []Release // oldest first
	marks    Marks
	changed  chan struct{} // closed and replaced at each change
}

func (m *memory) Watch(ctx context.Context, publish func(State)) {
	for ctx.Err() == nil {
		m.mu.Lock()
		state, changed := m.state(), m.changed
		m.mu.Unlock()
		publish(state)
		select {
		case <-changed:
		case <-ctx.Done():
		}
	}
}

func (m *memory) state() State {
	state := State{Marks: m.marks.Clone()}
	if len(m.releases) > 0 {
		newest := m.releases[len(m.releases)-1]
		state.Release = &newest
	}
	return state
}

func (m *memory) announce() {
	close(m.changed)
	m.changed = make(chan struct{})
}

func (m *memory) Commit(ctx context.Context, release Release, ifVersion int64) (Entry, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if err := ctx.Err(); err != nil {
		return Entry{}, err
	}
	current := m.state().Version()
	if err := CheckVersion(current, ifVersion); err != nil {
		return Entry{}, err
	}
	release.Version, release.Time = current+1, time.Now().UTC()
	data, err := Encode(release)
	if err != nil {
		return Entry{}, fmt.Errorf("encode the release: %w", err)
	}
	// Keeping the decoded copy cuts every tie to the caller's maps and slices.
	var stored Release
	if err := Decode(data, &stored); err != nil {
		return Entry{}, fmt.Errorf("copy the release: %w", err)
	}
	if m.disk != nil {
		if err := m.disk.saveRelease(stored.Version, data); err != nil {
			return Entry{}, err
		}
	}
	m.releases = append(m.releases, stored)
	m.releases = slices.Delete(m.releases, 0, max(0, len(m.releases)-Kept))
	m.announce()
	return stored.Entry, nil
}

func (m *memory) History(context.Context) ([]Entry, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	var entries []Entry
	for _, release := range slices.Backward(m.releases) {
		entries = append(entries, release.Entry)
	}
	return entries, nil
}

func (m *memory) Get(_ context.Context, version int64) (Release, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, release := range m.releases {
		if release.Version == version {
			return release, nil
		}
	}
	return Release{}, fmt.Errorf("version %d: %w", version, ErrNoVersion)
}

func (m *memory) Mark(ctx context.Context, change func(*Marks)) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	if err := ctx.Err(); err != nil {
		return err
	}
	marks, differs := m.marks.Changed(change)
	if !differs {
		return nil
	}
	if m.disk != nil {
		if err := m.disk.saveMarks(marks); err != nil {
			return err
		}
	}
	m.marks = marks
	m.announce()
	return nil
}
