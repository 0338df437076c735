package store

import (
	"context"
	"slices"
)

// Backfiller is a Store that can take a backup's history. All of Tappet's are.
type Backfiller interface {
	// Backfill adds a release as the oldest, with its own Entry, and never serves it.
	// It reports false unless FitsBelow holds.
	Backfill(ctx context.Context, release Release) (bool, error)
}

// FitsBelow reports whether a version can go below a history of so many releases, with this oldest one.
func FitsBelow(version, oldest int64, releases int) bool {
	return version > 0 && version < oldest && releases < Kept
}

func (m *memory) Backfill(_ context.Context, release Release) (bool, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if len(m.history) == 0 || !FitsBelow(release.Version, m.history[0].Version, len(m.history)) {
		return false, nil
	}
	past, err := m.keep(&release)
	if err != nil {
		return false, err
	}
	m.history = slices.Insert(m.history, 0, past)
	return true, nil
}
