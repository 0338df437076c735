package consul

import (
	"crypto/rand"
	"encoding/base64"
	"fmt"
	"reflect"
	"strings"
	"sync"
	"testing"

	"github.com/hashicorp/consul/api"

	"tappet/internal/store"
	"tappet/internal/store/storetest"
	"tappet/internal/testbed/consultest"
)

const (
	headKey        = "tappet/head"
	marksKey       = "tappet/marks"
	releasesPrefix = "tappet/releases/"
)

func put(t *testing.T, agent *consultest.Agent, key string, value []byte) {
	t.Helper()
	_, err := agent.Client.KV().Put(&api.KVPair{Key: key, Value: value}, nil)
	must(t, err)
}

// get returns nothing for a key that is missing or cannot be read.
func get(agent *consultest.Agent, key string) string {
	pair, _, err := agent.Client.KV().Get(key, nil)
	if err != nil || pair == nil {
		return ""
	}
	return string(pair.Value)
}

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

func TestDamagedReleaseIsRefusedAndCanBeReplaced(t *testing.T) {
	t.Parallel()
	agent := consultest.Start(t)
	storetest.MustCommit(t, storeOf(t, agent, store.State{}), "a")
	put(t, agent, keysUnder(t, agent, releasesPrefix)[0]+"0", []byte("damage"))
	var log logbook
	s := clientOf(t, agent, Options{Log: log.logger()}).Store(store.State{})
	seen := watchStore(t, s)
	log.awaitText(t, "do not match their checksum")
	storetest.MustCommit(t, s, "b")
	seen.await("2 b []")
	seen.wantAlways("2 b")
}
