package up

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"os"
	"syscall"
	"testing"

	"github.com/prometheus/client_golang/prometheus"

	"tappet/internal/control"
	"tappet/internal/project"
	"tappet/internal/store"
	"tappet/internal/testbed"
	"tappet/internal/util/ports"
)

type fullStore struct{ store.Store }

func (fullStore) Commit(context.Context, store.Release, int64) (store.Entry, error) {
	return store.Entry{}, syscall.ENOSPC
}

func projectWith(t *testing.T, workers string) *project.Project {
	p, diagnostics := project.Load(
		testbed.Files{"tappet.yaml": "{version: 1, functions: {f: {command: [f]}}, workers: " + workers + "}"}.Dir(t),
	)
	if p == nil {
		t.Fatal(diagnostics)
	}
	return p
}

// runningSystem has started the worker "a", with one slot. Its children end at once, and wait to be restarted.
func runningSystem(t *testing.T) *system {
	log := slog.New(slog.DiscardHandler)
	c, err := newChildren(&flags{}, t.TempDir(), "", "", io.Discard, io.Discard, log)
	testbed.Must(t, err)
	c.program = "true"
	t.Cleanup(func() {
		c.stopAll(context.Background())
		_ = os.RemoveAll(c.stateDir)
	})
	_, err = c.start(projectWith(t, "{a: {slots: 1}}"))
	testbed.Must(t, err)
	options := control.Options{Store: fullStore{store.NewMemory()}, Log: log, Metrics: prometheus.NewRegistry()}
	return &system{Plane: control.New(options), children: c, errors: io.Discard, log: log}
}

func TestAnEditThatFailsLeavesTheChildrenAsTheyWere(t *testing.T) {
	for want, reservable := range map[error]int{syscall.ENOSPC: 100, syscall.EMFILE: 3} {
		s := runningSystem(t)
		s.children.reservePort = func() (*ports.Reservation, error) {
			reservable--
			if reservable < 0 {
				return nil, syscall.EMFILE
			}
			return ports.Reserve()
		}
		if _, err := s.apply(t.Context(), projectWith(t, "{a: {slots: 2}, b: {}, c: {}}")); !errors.Is(err, want) {
			t.Fatalf("got %v, want %v", err, want)
		}
		left := s.children.where(func(memberName) bool { return true })
		if len(left) != 1 || left[0].profile.Load().Slots != 1 {
			t.Errorf("after %v: %d children, the first with %+v", want, len(left), left[0].profile.Load())
		}
	}
}
