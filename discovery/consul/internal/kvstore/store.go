// Package kvstore keeps releases and marks in Consul's KV store.
//
// A release is uploaded in chunks, and committed by a check-and-set of the head, which lists the history.
// Each store caches the last good state, serves it while Consul is down, and writes it back after a wipe.
package kvstore

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"

	"github.com/hashicorp/consul/api"

	"tappet/internal/store"
)

// New returns a store in the home datacenter.
// Last, which may be empty, is what was known before a restart. It is served while Consul is down,
// and is written back if Consul has lost it.
func New(client *api.Client, home string, log *slog.Logger, last store.State) store.Store {
	return &kvStore{
		kv:          kv{client, home},
		log:         log,
		marksLock:   make(chan struct{}, 1),
		known:       lastKnown{release: last.Release, marks: storedMarks{Marks: last.Marks.Clone(), Basis: last.Version()}},
		changed:     make(chan struct{}),
		newerFormat: map[string]error{},
	}
}

type kvStore struct {
	kv  kv
	log *slog.Logger
	// marksLock is held from reading the marks to caching them, so that an old read never replaces a new one.
	// It is a channel so that waiting for it ends with a context.
	marksLock chan struct{}

	mu      sync.Mutex
	known   lastKnown
	changed chan struct{} // closed and replaced whenever known is set
	// newerFormat has the error of each key that was last found in a newer format.
	newerFormat map[string]error
}

// lastKnown is the last good state. Its release's version only rises.
type lastKnown struct {
	release  *store.Release
	marks    storedMarks
	identity store.Identity
	// These are set once each has been read from Consul.
	releaseSynced, marksSynced, identitySynced bool
}

func (s *kvStore) cached() (lastKnown, <-chan struct{}) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.known, s.changed
}

func (s *kvStore) updateCache(change func(*lastKnown)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change(&s.known)
	close(s.changed)
	s.changed = make(chan struct{})
}

// adopt caches the release that the head points at, unless a later one is known by now.
func (s *kvStore) adopt(ctx context.Context, h head) error {
	known, _ := s.cached()
	release := known.release
	if h.version() > (store.State{Release: release}).Version() {
		newest, err := s.kv.download(ctx, h.Releases[0])
		if err != nil {
			return err
		}
		release = &newest
	}
	s.cacheRelease(release)
	return nil
}

func (s *kvStore) cacheRelease(release *store.Release) {
	s.updateCache(func(k *lastKnown) {
		if k.release == nil || release != nil && release.Version > k.release.Version {
			k.release = release
		}
		k.releaseSynced = true
	})
}

func (s *kvStore) History(ctx context.Context) ([]store.Entry, error) {
	h, err := s.readOrRepairHead(ctx)
	var entries []store.Entry
	for _, r := range h.Releases {
		entries = append(entries, r.Entry)
	}
	return entries, err
}

func (s *kvStore) Get(ctx context.Context, version int64) (store.Release, error) {
	r, err := s.recordOf(ctx, version)
	if err != nil {
		return store.Release{}, err
	}
	release, err := s.kv.download(ctx, r)
	if errors.Is(err, errMissingChunk) {
		// A commit may have pushed it out of the history meanwhile.
		if _, err := s.recordOf(ctx, version); err != nil {
			return store.Release{}, err
		}
	}
	return release, err
}

func (s *kvStore) recordOf(ctx context.Context, version int64) (record, error) {
	h, err := s.readOrRepairHead(ctx)
	if err != nil {
		return record{}, err
	}
	for _, r := range h.Releases {
		if r.Version == version {
			return r, nil
		}
	}
	return record{}, fmt.Errorf("version %d: %w", version, store.ErrNoVersion)
}
