package consul

import (
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"testing"

	"tappet/internal/store"
	"tappet/internal/store/storetest"
	"tappet/internal/testbed/consultest"
)

const newerDocument = `{"format": 99}`

// putNewerRelease writes a head that this build can read, pointing at a release that it cannot.
func putNewerRelease(t *testing.T, agent *consultest.Agent, version int, restored bool) {
	var chunk bytes.Buffer
	zip := gzip.NewWriter(&chunk)
	_, err := zip.Write([]byte(newerDocument))
	must(t, errors.Join(err, zip.Close()))
	const id = "20200101T000000Z-NEWER"
	put(t, agent, releasesPrefix+id+"/begun", nil)
	put(t, agent, releasesPrefix+id+"/0", chunk.Bytes())
	record := map[string]any{"version": version, "id": id, "chunks": 1}
	record["sha256"] = fmt.Sprintf("%x", sha256.Sum256(chunk.Bytes()))
	head, err := store.Encode(map[string]any{"releases": []any{record}, "restored": restored})
	must(t, err)
	put(t, agent, headKey, head)
}

// modifyIndexes changes with every write or delete under tappet/.
func modifyIndexes(t *testing.T, agent *consultest.Agent) map[string]uint64 {
	pairs, _, err := agent.Client.KV().List("tappet/", nil)
	must(t, err)
	indexes := map[string]uint64{}
	for _, pair := range pairs {
		indexes[pair.Key] = pair.ModifyIndex
	}
	return indexes
}

// wantWritesRefused tries a commit and a mark, each of which would first repair Consul.
func wantWritesRefused(t *testing.T, s store.Store) {
	t.Helper()
	_, err := s.Commit(t.Context(), storetest.Release("b"), store.AnyVersion)
	if !errors.Is(err, store.ErrNewerFormat) {
		t.Errorf("Commit: %v", err)
	}
	err = s.Mark(t.Context(), func(m *store.Marks) { m.DrainedWorkers = nil })
	if !errors.Is(err, store.ErrNewerFormat) {
		t.Errorf("Mark: %v", err)
	}
}

func TestNewerFormatIsLeftAlone(t *testing.T) {
	t.Parallel()
	agent := consultest.Start(t)
	document := []byte(newerDocument)
	for name, write := range map[string]func(*testing.T){
		"head and marks":     func(t *testing.T) { put(t, agent, headKey, document); put(t, agent, marksKey, document) },
		"head alone":         func(t *testing.T) { put(t, agent, headKey, document) },
		"marks alone":        func(t *testing.T) { put(t, agent, marksKey, document) },
		"a later release":    func(t *testing.T) { putNewerRelease(t, agent, 4, false) },
		"a lower version":    func(t *testing.T) { putNewerRelease(t, agent, 1, false) },
		"a restored version": func(t *testing.T) { putNewerRelease(t, agent, 2, true) },
	} {
		t.Run(name, func(t *testing.T) {
			wipe(t, agent)
			write(t)
			put(t, agent, releasesPrefix+"20200101T000000Z-ABANDONED/begun", nil)
			before := modifyIndexes(t, agent)
			s := storeOf(t, agent, stateAt(3, "a", "w"))
			seen := watchStore(t, s)
			wantWritesRefused(t, s)
			seen.await("3 a [w]")
			seen.wantAlways("3 a [w]")
			if after := modifyIndexes(t, agent); !maps.Equal(before, after) {
				t.Errorf("Consul held %v, and now holds %v", before, after)
			}
		})
	}
}

func TestNothingOlderIsWrittenBackOnceANewerFormatWasSeen(t *testing.T) {
	t.Parallel()
	agent := consultest.Start(t)
	var log logbook
	s := clientOf(t, agent, Options{Log: log.logger()}).Store(store.State{})
	storetest.MustCommit(t, s, "a")
	storetest.MustDrain(t, s, "w")
	seen := watchStore(t, s)
	seen.await("1 a [w]")
	putNewerRelease(t, agent, 2, false)
	log.awaitText(t, store.ErrNewerFormat.Error())
	// The marks are a document of their own, so an operator can still drain.
	storetest.MustDrain(t, s, "x")
	seen.await("1 a [w x]")

	wipe(t, agent)
	wantWritesRefused(t, s)
	if keys := keysUnder(t, agent, "tappet/"); len(keys) > 0 {
		t.Errorf("wrote back %q", keys)
	}
	seen.wantAlways("1 a")

	// Once Consul has a release that it can read, the store works as before.
	watchStore(t, storeOf(t, agent, stateAt(3, "readable")))
	seen.await("3 readable [w x]")
	storetest.MustCommit(t, s, "b")
}
