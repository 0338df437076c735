package consul

import (
	"crypto/rand"
	"encoding/base64"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/hashicorp/consul/api"

	"tappet/internal/store"
	"tappet/internal/store/storetest"
	"tappet/internal/testbed/consultest"
)

func storeOf(t *testing.T, agent *consultest.Agent, last store.State) store.Store {
	return clientOf(t, agent, Options{}).Store(last)
}

// watchStore describes a state by its version, its script's name and its drained workers, such as "2 b [w]".
func watchStore(t *testing.T, s store.Store) *recorder[store.State] {
	return recordWatch(t, s.Watch, func(state store.State) string {
		name := "none"
		if state.Release != nil {
			name = strings.TrimPrefix(state.Release.Script[0].Text, "# ")
		}
		return fmt.Sprintf("%d %s %v", state.Version(), name, state.Marks.DrainedWorkers)
	})
}

func keysUnder(t *testing.T, agent *consultest.Agent, prefix string) []string {
	t.Helper()
	keys, _, err := agent.Client.KV().Keys(prefix, "/", nil)
	must(t, err)
	return keys
}

func wipe(t *testing.T, agent *consultest.Agent) {
	t.Helper()
	_, err := agent.Client.KV().DeleteTree("tappet/", nil)
	must(t, err)
}

func TestStore(t *testing.T) {
	t.Parallel()
	agent := consultest.Start(t)
	storetest.Run(t, func(t *testing.T) store.Store {
		wipe(t, agent)
		return storeOf(t, agent, store.State{})
	})
}

func TestLargeReleasesRaceWithoutMixing(t *testing.T) {
	t.Parallel()
	agent := consultest.Start(t)
	seen := watchStore(t, storeOf(t, agent, store.State{}))
	seen.await("0 none []")
	var committed sync.Map
	var racers sync.WaitGroup
	for range 3 {
		s := storeOf(t, agent, store.State{})
		racers.Go(func() {
			noise := make([]byte, 2<<20)
			_, _ = rand.Read(noise)
			release := storetest.Release("large")
			release.Script = append(release.Script, release.Script[0])
			release.Script[1].Text = base64.StdEncoding.EncodeToString(noise)
			entry, err := s.Commit(t.Context(), release, store.AnyVersion)
			if err != nil {
				t.Error(err)
			}
			committed.Store(entry.Version, release.Content)
		})
	}
	racers.Wait()
	seen.await("3 large []")
	for _, state := range seen.all()[1:] {
		if want, _ := committed.Load(state.Version()); !reflect.DeepEqual(state.Release.Content, want) {
			t.Errorf("version %d is not what was committed", state.Version())
		}
	}
}

func TestMarksFromManyControlPlanesAllCount(t *testing.T) {
	t.Parallel()
	agent := consultest.Start(t)
	var racers sync.WaitGroup
	for _, label := range []string{"a", "b", "c", "d"} {
		s := storeOf(t, agent, store.State{})
		racers.Go(func() {
			err := s.Mark(t.Context(), func(m *store.Marks) { m.DrainedWorkers = append(m.DrainedWorkers, label) })
			if err != nil {
				t.Error(err)
			}
		})
	}
	racers.Wait()
	watchStore(t, storeOf(t, agent, store.State{})).await("0 none [a b c d]")
}

func TestOnlyGarbageIsCollected(t *testing.T) {
	t.Parallel()
	agent := consultest.Start(t)
	s, k := storeOf(t, agent, store.State{}), kv{api: agent.Client}
	content := storetest.Release("slow").Content
	inFlight, err := k.upload(t.Context(), content)
	must(t, err)
	abandoned := upload{ID: time.Now().UTC().Add(-2*abandonedAfter).Format(idTimeLayout) + "-X"}
	must(t, k.put(t.Context(), abandoned.markerKey(), nil))
	for range store.Kept + 3 {
		storetest.MustCommit(t, s, "a")
	}
	h, err := k.readHead(t.Context())
	must(t, err)
	must(t, k.discard(t.Context(), h.Releases[0].ID))
	keys := keysUnder(t, agent, releasesPrefix)
	all := strings.Join(keys, " ")
	if len(keys) != store.Kept+1 || !strings.Contains(all, inFlight.ID) || strings.Contains(all, abandoned.ID) {
		t.Errorf("%d uploads remain: %s", len(keys), all)
	}

	// A collector with a wrong clock may still take a commit's upload. The commit must notice.
	must(t, k.discard(t.Context(), inFlight.ID))
	if done, err := k.push(t.Context(), h, record{upload: inFlight}, false); done || err != nil {
		t.Errorf("pushing a deleted upload: %v, %v", done, err)
	}
	if again, err := k.ensureUploaded(t.Context(), inFlight, content); err != nil || again.ID == inFlight.ID {
		t.Errorf("it was not uploaded again: %v", err)
	}
}

func TestDamagedReleaseIsRefusedAndCanBeReplaced(t *testing.T) {
	t.Parallel()
	agent := consultest.Start(t)
	storetest.MustCommit(t, storeOf(t, agent, store.State{}), "a")
	must(t, kv{api: agent.Client}.put(t.Context(), keysUnder(t, agent, releasesPrefix)[0]+"0", []byte("damage")))
	var log logbook
	s := clientOf(t, agent, Options{Log: log.logger()}).Store(store.State{})
	seen := watchStore(t, s)
	log.awaitText(t, "do not match their checksum")
	storetest.MustCommit(t, s, "b")
	seen.await("2 b []")
	seen.wantAlways("2 b")
}

func TestNewerFormatIsLeftAlone(t *testing.T) {
	t.Parallel()
	agent := consultest.Start(t)
	for _, key := range []string{headKey, marksKey} {
		_, err := agent.Client.KV().Put(&api.KVPair{Key: key, Value: []byte(`{"format":2,"data":[]}`)}, nil)
		must(t, err)
	}
	s := storeOf(t, agent, stateAt(3, "a", "w"))
	_, commitErr := s.Commit(t.Context(), storetest.Release("b"), store.AnyVersion)
	markErr := s.Mark(t.Context(), func(m *store.Marks) { m.DrainedWorkers = nil })
	if !errors.Is(commitErr, store.ErrNewerFormat) || !errors.Is(markErr, store.ErrNewerFormat) {
		t.Errorf("Commit: %v; Mark: %v", commitErr, markErr)
	}
}
