package storetest

import (
	"context"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"tappet/internal/source"
	"tappet/internal/spec"
	"tappet/internal/store"
)

// Release returns a release that has the name in its note, its script and its functions.
func Release(name string) store.Release {
	return store.Release{
		Entry: store.Entry{Author: "ada", Note: name},
		Content: spec.Content{
			Script: []source.File{{Name: "policy.yaml", Text: "# " + name}},
			Functions: map[string]spec.Function{name: {
				Runtime: spec.Runtime{Command: []string{"./" + name}},
				Limits:  spec.Limits{Timeout: time.Minute},
			}},
			Settings: spec.DefaultSettings(),
		},
	}
}

// MustCommit stores Release(name) over any version.
func MustCommit(t testing.TB, s store.Store, name string) store.Entry {
	t.Helper()
	entry, err := s.Commit(t.Context(), Release(name), store.AnyVersion)
	must(t, err)
	return entry
}

// MustDrain marks a worker as drained.
func MustDrain(t testing.TB, s store.Store, label string) {
	t.Helper()
	must(t, s.Mark(t.Context(), func(m *store.Marks) { m.DrainedWorkers = append(m.DrainedWorkers, label) }))
}

// awaitState watches until the store publishes a state that satisfies the condition.
// It calls act after the first state.
func awaitState(t testing.TB, s store.Store, act func(), satisfies func(store.State) bool) store.State {
	t.Helper()
	var watching sync.WaitGroup
	defer watching.Wait()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	var found atomic.Pointer[store.State]
	started, start := context.WithCancel(ctx)
	defer start()
	watching.Go(func() {
		s.Watch(ctx, func(state store.State) {
			start()
			if satisfies(state) {
				found.Store(&state)
			}
		})
	})
	<-started.Done()
	for act(); found.Load() == nil; time.Sleep(5 * time.Millisecond) {
		must(t, ctx.Err())
	}
	return *found.Load()
}

func currentState(t testing.TB, s store.Store) store.State {
	t.Helper()
	return awaitState(t, s, func() {}, func(store.State) bool { return true })
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
