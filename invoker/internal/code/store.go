// Package code keeps the folders that functions ship, unpacked in the image cache.
package code

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"tappet/internal/code/blobs"
	"tappet/internal/spec"
	"tappet/internal/util/backoff"
	"tappet/invoker/internal/image/layers"
)

// Options connect a Store to its owner.
type Options struct {
	// Cache is first called when a folder is needed.
	Cache func() (layers.Cache, error)
	// Fetch is nil if there is nowhere to download from.
	Fetch blobs.Fetch
	// Wanted returns the manifests to keep even while nobody uses them. It is called with no lock held.
	Wanted func() []string
	Log    *slog.Logger
}

// Store is safe for concurrent use.
type Store struct {
	options  Options
	ctx      context.Context
	cancel   context.CancelFunc
	tasks    sync.WaitGroup
	sweeping sync.Once

	mu sync.Mutex
	// trees is by manifest.
	trees map[string]*tree
}

// tree is one folder. The store's mutex guards it.
type tree struct {
	manifest string
	users    int
	// neededAt is when it was last used or wanted.
	neededAt time.Time
	// lock holds its entry in the cache, and is nil until it is there.
	lock *os.File

	// changed is closed and replaced when a download ends or breaks. stop is set during one.
	changed  chan struct{}
	stop     context.CancelFunc
	progress string
	// err is why the download has ended, or why it stands still.
	err     error
	retry   backoff.Backoff
	retryAt time.Time
}

// New returns a store that has touched nothing yet. It must be closed.
func New(options Options) *Store {
	s := &Store{options: options, trees: map[string]*tree{}}
	s.ctx, s.cancel = context.WithCancel(context.Background())
	return s
}

// Prefetch begins to download those of the folders that are new.
func (s *Store) Prefetch(manifests []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, manifest := range manifests {
		if s.trees[manifest] == nil {
			s.download(s.tree(manifest))
		}
	}
}

func (s *Store) tree(manifest string) *tree {
	if s.trees[manifest] == nil {
		s.trees[manifest] = &tree{
			manifest: manifest, neededAt: time.Now(), changed: make(chan struct{}),
			retry: backoff.New(time.Second, 5*time.Minute),
		}
		s.sweeping.Do(func() { s.tasks.Go(s.sweepOften) })
	}
	return s.trees[manifest]
}

// Folder is unpacked code, which stays until Release.
type Folder struct {
	Path    string
	Release func()
}

// Open returns a folder, and waits for its download. That goes on even if Open gives up.
// Unless it is patient, it gives up as soon as the download stands still, so that a call can try another worker.
func (s *Store) Open(ctx context.Context, manifest string, patient bool) (Folder, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	t := s.tree(manifest)
	t.users++
	s.download(t)
	for t.stop != nil && ctx.Err() == nil && (patient || t.err == nil) {
		changed := t.changed
		s.mu.Unlock()
		select {
		case <-changed:
		case <-ctx.Done():
		}
		s.mu.Lock()
	}
	if t.lock != nil {
		return Folder{folderOf(t.lock.Name()), sync.OnceFunc(func() { s.leave(t) })}, nil
	}
	t.users--
	switch {
	case t.err != nil:
		return Folder{}, t.err
	case errors.Is(ctx.Err(), context.DeadlineExceeded):
		return Folder{}, errors.New("its start_timeout passed while still " + t.progress)
	}
	return Folder{}, context.Canceled
}

func (s *Store) leave(t *tree) {
	s.mu.Lock()
	defer s.mu.Unlock()
	t.users--
	t.neededAt = time.Now()
}

// Status says how far a download has come, if one is under way, and why it failed or stands still.
func (s *Store) Status(manifest string) (progress string, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if t := s.trees[manifest]; t != nil {
		return t.progress, t.err
	}
	return "", nil
}

func (t *tree) announce() {
	close(t.changed)
	t.changed = make(chan struct{})
}

// download begins one, unless the tree is there or on its way.
func (s *Store) download(t *tree) {
	if t.lock != nil || t.stop != nil || s.ctx.Err() != nil {
		return
	}
	ctx, stop := context.WithCancel(s.ctx)
	t.stop = stop
	t.progress = "downloading its code"
	t.err = nil
	// An edit's tree shares most layers with the last.
	var donors []string
	for _, other := range s.trees {
		if other.lock != nil {
			donors = append(donors, other.lock.Name())
		}
	}
	s.tasks.Go(func() {
		defer stop()
		lock, err := s.hold(ctx, t, donors)
		s.mu.Lock()
		defer s.mu.Unlock()
		t.lock = lock
		t.stop = nil
		t.progress = ""
		t.err = nil
		if err != nil && ctx.Err() == nil {
			t.err = fmt.Errorf("cannot get its code: %w", explain(err))
			t.retryAt = time.Now().Add(t.retry.NextBackOff())
			s.options.Log.Error("code was not downloaded", "manifest", t.manifest, "error", err)
		}
		t.announce()
	})
}

// entryName states the entry's format.
func entryName(manifest string) string { return "code1-" + strings.TrimPrefix(manifest, "sha256:") }

func (s *Store) hold(ctx context.Context, t *tree, donors []string) (*os.File, error) {
	cache, err := s.options.Cache()
	if err = errors.Join(err, spec.CheckDigest(t.manifest)); err != nil {
		return nil, err
	}
	name := entryName(t.manifest)
	if mayHaveLostFiles(filepath.Join(cache.Dir, name)) {
		cache.Remove(name)
	}
	lock, err := cache.Hold(ctx, name, func(dir string, spend func(int64) error) error {
		if s.options.Fetch == nil {
			return errors.New("this worker has no control plane to download from")
		}
		u := &unpacker{
			entry:  dir,
			spend:  spend,
			report: func(progress string, trouble error) { s.report(t, progress, trouble) },
		}
		return u.fill(ctx, blobs.Download{Manifest: t.manifest, Fetch: s.options.Fetch}, donors)
	})
	if err == nil && isUnsynced(lock.Name()) {
		s.tasks.Go(func() { syncSoon(s.ctx, lock.Name()) })
	}
	return lock, err
}

func (s *Store) report(t *tree, progress string, trouble error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	t.progress = progress
	t.err = nil
	if trouble != nil {
		t.err = fmt.Errorf("the download of its code stands still: %w", trouble)
		t.announce()
	}
}

// unneededFor outlasts a start that was decided just before its revision was replaced.
const unneededFor = 5 * time.Second

func (s *Store) sweepOften() {
	for backoff.Sleep(s.ctx, time.Second) {
		s.sweep(s.options.Wanted(), time.Now())
	}
}

// sweep tries failed downloads again, and removes the code that the worker no longer runs.
func (s *Store) sweep(wanted []string, now time.Time) {
	s.mu.Lock()
	for _, manifest := range wanted {
		if t := s.trees[manifest]; t != nil {
			t.neededAt = now
			if now.After(t.retryAt) {
				s.download(t)
			}
		}
	}
	var unneeded []*tree
	for manifest, t := range s.trees {
		switch {
		case t.users > 0 || now.Sub(t.neededAt) < unneededFor:
		case t.stop != nil:
			t.stop()
		default:
			delete(s.trees, manifest)
			unneeded = append(unneeded, t)
		}
	}
	s.mu.Unlock()
	for _, t := range unneeded {
		if cache, err := s.options.Cache(); t.lock != nil && errors.Join(err, t.lock.Close()) == nil {
			cache.Remove(entryName(t.manifest))
		}
	}
}

// Close leaves the folders in the cache, for the next start. Every Folder must have been released.
func (s *Store) Close() {
	s.mu.Lock()
	s.cancel()
	s.mu.Unlock()
	s.tasks.Wait()
	for _, t := range s.trees {
		if t.lock != nil {
			_ = t.lock.Close()
		}
	}
}
