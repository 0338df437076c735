package consul

import (
	"errors"
	"strings"
	"testing"
	"time"

	"tappet/internal/store"
	"tappet/internal/store/storetest"
	"tappet/internal/testbed/consultest"
)

// stateAt is what a control plane finds on its disk.
func stateAt(version int64, name string, drained ...string) store.State {
	release := storetest.Release(name)
	release.Version, release.Time = version, time.Unix(1e9+version, 0).UTC()
	return store.State{Release: &release, Marks: store.Marks{DrainedWorkers: drained}}
}

func TestWipedStateIsWrittenBack(t *testing.T) {
	t.Parallel()
	agent := consultest.Start(t)
	s := storeOf(t, agent, store.State{})
	storetest.MustCommit(t, s, "a")
	storetest.MustCommit(t, s, "b")
	storetest.MustDrain(t, s, "w")
	seen := watchStore(t, storeOf(t, agent, store.State{}))
	seen.await("2 b [w]")
	for _, lose := range []func(){func() { wipe(t, agent) }, agent.Restart} {
		lose()
		await(t, "head marks", func() string {
			if get(agent, marksKey) == "" || !strings.Contains(get(agent, headKey), `"restored":true`) {
				return "not restored"
			}
			return "head marks"
		})
	}
	watchStore(t, storeOf(t, agent, store.State{})).await("2 b [w]")
	if published := seen.all(); len(published) != 1 {
		t.Errorf("published %d states, want the one", len(published))
	}
}

func TestStoreStartsWithoutConsul(t *testing.T) {
	t.Parallel()
	agent := consultest.Start(t)
	agent.Kill()
	s := storeOf(t, agent, stateAt(7, "a", "w"))
	fresh, restarted := watchStore(t, storeOf(t, agent, store.State{})), watchStore(t, s)
	restarted.await("7 a [w]")
	if _, err := s.Commit(t.Context(), storetest.Release("b"), store.AnyVersion); err == nil || len(fresh.all()) > 0 {
		t.Errorf("Commit: %v; published %v", err, fresh.all())
	}
	agent.Restart()
	fresh.await("7 a [w]")
}

func TestHighestRestoredVersionWins(t *testing.T) {
	t.Parallel()
	agent := consultest.Start(t)
	behind := watchStore(t, storeOf(t, agent, stateAt(5, "old", "w")))
	fresh := watchStore(t, storeOf(t, agent, store.State{}))
	fresh.await("5 old [w]")
	ahead := watchStore(t, storeOf(t, agent, stateAt(7, "new")))
	for _, seen := range []*recorder[store.State]{
		behind, fresh, ahead, watchStore(t, storeOf(t, agent, stateAt(6, "between", "x"))),
	} {
		seen.await("7 new []")
	}
	ahead.wantAlways("7 new []")
}

func TestCommitAfterAWipeCarriesOn(t *testing.T) {
	t.Parallel()
	agent := consultest.Start(t)
	s := storeOf(t, agent, stateAt(7, "a", "w"))
	if _, err := s.Commit(t.Context(), storetest.Release("b"), 0); !errors.Is(err, store.ErrConflict) {
		t.Errorf("a wiped store passed for an empty one: %v", err)
	}
	wipe(t, agent)
	_, err := s.Commit(t.Context(), storetest.Release("b"), 7)
	must(t, err)
	storetest.MustDrain(t, s, "x")
	watchStore(t, storeOf(t, agent, stateAt(7, "a", "w"))).await("8 b [w x]")
}

func TestCommitByANewcomerIsRenumberedNotOverwritten(t *testing.T) {
	t.Parallel()
	agent := consultest.Start(t)
	for version, want := range map[int64]string{1: "2 applied []", 7: "8 applied []"} {
		t.Run(want, func(t *testing.T) {
			wipe(t, agent)
			newcomer := storeOf(t, agent, store.State{})
			storetest.MustCommit(t, newcomer, "applied")
			watchStore(t, storeOf(t, agent, stateAt(version, "old"))).await(want)
			watchStore(t, newcomer).await(want)
		})
	}
}
