package kvstore

import (
	"log/slog"
	"strings"
	"testing"
	"time"

	"tappet/internal/store"
	"tappet/internal/store/storetest"
	"tappet/internal/testbed/consultest"
)

func TestOnlyGarbageIsCollected(t *testing.T) {
	t.Parallel()
	agent := consultest.Start(t)
	s := New(agent.Client, "", slog.New(slog.DiscardHandler), store.State{})
	k := kv{api: agent.Client}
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
	keys, err := k.children(t.Context(), releasesPrefix)
	must(t, err)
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

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
