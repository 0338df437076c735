// Package storetest is the suite that every store must pass.
package storetest

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/google/go-cmp/cmp"

	"tappet/internal/store"
)

// Run tests the stores that open returns, which must be empty.
func Run(t *testing.T, open func(*testing.T) store.Store) {
	for name, test := range map[string]func(*testing.T, store.Store){
		"starts empty":                   startsEmpty,
		"returns what was committed":     returnsWhatWasCommitted,
		"checks the version":             checksTheVersion,
		"keeps a bounded history":        keepsABoundedHistory,
		"gives each racer a version":     givesEachRacerAVersion,
		"lets one conditional racer win": letsOneConditionalRacerWin,
		"supersedes what members hold":   supersedes,
		"takes a backup's history":       backfills,
		"publishes changes":              publishesChanges,
		"loses no mark in a race":        losesNoMarkInARace,
		"does nothing when cancelled":    doesNothingWhenCancelled,
	} {
		t.Run(name, func(t *testing.T) { test(t, open(t)) })
	}
}

const racers = 8

func race(run func(name string)) {
	var running sync.WaitGroup
	for i := range racers {
		running.Go(func() { run(fmt.Sprint("racer", i)) })
	}
	running.Wait()
}

func wantEqual(t *testing.T, got, want any) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got)\n%s", diff)
	}
}

func wantError(t *testing.T, got, want error) {
	t.Helper()
	if !errors.Is(got, want) {
		t.Errorf("got the error %v, want %v", got, want)
	}
}

func startsEmpty(t *testing.T, s store.Store) {
	wantEqual(t, currentState(t, s), store.State{})
	history, err := s.History(t.Context())
	must(t, err)
	wantEqual(t, len(history), 0)
	_, err = s.Get(t.Context(), 1)
	wantError(t, err, store.ErrNoVersion)
}

func returnsWhatWasCommitted(t *testing.T, s store.Store) {
	given := Release("a")
	given.Version = 9
	entry, err := s.Commit(t.Context(), given, store.AnyVersion)
	must(t, err)
	if entry.Time.IsZero() {
		t.Error("the entry has no time")
	}
	want := Release("a")
	want.Version, want.Time = 1, entry.Time
	wantEqual(t, entry, want.Entry)
	got, err := s.Get(t.Context(), 1)
	must(t, err)
	wantEqual(t, got, want)
	wantEqual(t, currentState(t, s).Release, &want)
}

func checksTheVersion(t *testing.T, s store.Store) {
	for _, step := range []struct {
		ifVersion int64
		want      error
	}{{1, store.ErrConflict}, {0, nil}, {0, store.ErrConflict}, {2, store.ErrConflict}, {1, nil}} {
		_, err := s.Commit(t.Context(), Release("a"), step.ifVersion)
		wantError(t, err, step.want)
	}
	wantEqual(t, currentState(t, s).Version(), int64(2))
}

func keepsABoundedHistory(t *testing.T, s store.Store) {
	var want []store.Entry
	for i := range store.Kept + 2 {
		want = slices.Insert(want, 0, MustCommit(t, s, fmt.Sprint("r", i+1)))
	}
	history, err := s.History(t.Context())
	must(t, err)
	wantEqual(t, history, want[:store.Kept])
	_, err = s.Get(t.Context(), 2)
	wantError(t, err, store.ErrNoVersion)
	oldest, err := s.Get(t.Context(), 3)
	must(t, err)
	wantEqual(t, oldest.Content, Release("r3").Content)
}

func givesEachRacerAVersion(t *testing.T, s store.Store) {
	race(func(name string) {
		entry, err := s.Commit(t.Context(), Release(name), store.AnyVersion)
		wantError(t, err, nil)
		got, err := s.Get(t.Context(), entry.Version)
		wantError(t, err, nil)
		wantEqual(t, got, store.Release{Entry: entry, Content: Release(name).Content})
	})
	wantEqual(t, currentState(t, s).Version(), int64(racers))
}

func letsOneConditionalRacerWin(t *testing.T, s store.Store) {
	var winners atomic.Int64
	race(func(name string) {
		if _, err := s.Commit(t.Context(), Release(name), 0); err == nil {
			winners.Add(1)
		} else {
			wantError(t, err, store.ErrConflict)
		}
	})
	wantEqual(t, winners.Load(), int64(1))
}

func supersedes(t *testing.T, s store.Store) {
	theirs, stranger := store.Origin{Store: "theirs", Version: 7}, store.Origin{Store: "a stranger's", Version: 1}
	entry, err := s.(store.Superseder).Supersede(t.Context(), Release("a"), 0, []store.Origin{{Version: 3}, theirs})
	must(t, err)
	wantEqual(t, entry.Version, int64(8))
	identity := currentState(t, s).Identity
	if !identity.Covers(8, theirs) || identity.Covers(7, theirs) || identity.Covers(8, stranger) {
		t.Errorf("the identity is %+v", identity)
	}
	entry, err = s.(store.Superseder).Supersede(t.Context(), Release("b"), 8, nil)
	must(t, err)
	wantEqual(t, entry.Version, int64(9))
	wantEqual(t, currentState(t, s).Identity, identity)
}

func publishesChanges(t *testing.T, s store.Store) {
	awaitState(t, s, func() { MustCommit(t, s, "a") }, func(state store.State) bool { return state.Version() == 1 })
	state := awaitState(t, s, func() {
		MustDrain(t, s, "w")
	}, func(state store.State) bool { return len(state.Marks.DrainedWorkers) > 0 })
	wantEqual(t, state.Version(), int64(1))
}

func losesNoMarkInARace(t *testing.T, s store.Store) {
	race(func(name string) {
		wantError(t, s.Mark(t.Context(), func(m *store.Marks) {
			m.DrainedWorkers = append(m.DrainedWorkers, name, name)
			m.ControllerZones[name] = "plant"
		}), nil)
	})
	marks := currentState(t, s).Marks
	if len(marks.DrainedWorkers) != racers || !slices.IsSorted(marks.DrainedWorkers) ||
		len(marks.ControllerZones) != racers {
		t.Errorf("got %+v", marks)
	}
}

func doesNothingWhenCancelled(t *testing.T, s store.Store) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err := s.Commit(ctx, Release("a"), store.AnyVersion)
	wantError(t, err, context.Canceled)
	wantError(t, s.Mark(ctx, func(m *store.Marks) { m.DrainedZones = []string{"plant"} }), context.Canceled)
	wantEqual(t, currentState(t, s), store.State{})
}

func backfills(t *testing.T, s store.Store) {
	_, err := s.(store.Superseder).Supersede(t.Context(), Release("restored"), 0, []store.Origin{{Version: 7}})
	must(t, err)
	for _, c := range []struct {
		version int64
		fits    bool
	}{{9, false}, {8, false}, {7, true}, {7, false}, {3, true}, {5, false}, {0, false}} {
		old := Release("old")
		old.Version = c.version
		if added, err := s.(store.Backfiller).Backfill(t.Context(), old); err != nil || added != c.fits {
			t.Errorf("version %d: added %t, %v", c.version, added, err)
		}
	}
	old, err := s.Get(t.Context(), 3)
	must(t, err)
	if diff := cmp.Diff(Release("old").Content, old.Content); diff != "" || currentState(t, s).Version() != 8 {
		t.Errorf("version %d is served, and the old one differs by %s", currentState(t, s).Version(), diff)
	}
}
