package up

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"tappet/internal/code/pack"
	"tappet/internal/daemon/up/watch"
	"tappet/internal/project"
)

// storeCode gives packed code to the control plane, which is in this process.
func (s *system) storeCode(_ context.Context, _ string, packed []pack.Blob) error {
	for _, blob := range packed {
		if s.code.Keep(blob.Digest) {
			continue
		}
		content, err := blob.Open()
		if err != nil {
			return err
		}
		err = s.PutCode(blob.Digest, content)
		_ = content.Close()
		if err != nil {
			return err
		}
	}
	return nil
}

// pack fills in the digests of the project's code.
func (s *system) pack(ctx context.Context, next *project.Project) error {
	s.watched.Store(&watchedSources{next.Sources, next.Private()})
	found, err := s.packer.Pack(ctx, next)
	if found.HasErrors() {
		return errors.New(strings.TrimSpace(found.String()))
	}
	s.lastTried = next.Functions
	return err
}

// watchedSources are those of the last project that loaded.
type watchedSources struct {
	byFunction map[string]project.Sources
	private    []string
}

// lookAtSources is for watch.Folders. The folders near a source's top are the author's own, and the deep ones
// its dependencies.
func (s *system) lookAtSources() (state string, folders []string) {
	const mostWatched = 200
	watched := s.watched.Load()
	roots := map[string]bool{}
	for _, sources := range watched.byFunction {
		for _, folder := range sources.Folders {
			roots[folder.Absolute] = true
		}
	}
	if len(roots) == 0 {
		return "", nil
	}
	hash := sha256.New()
	for _, root := range slices.Sorted(maps.Keys(roots)) {
		listing, err := pack.ListSource(root, watched.private)
		fmt.Fprintln(hash, root, err)
		var own []string
		for _, entry := range listing.Entries {
			_, _ = io.WriteString(hash, entry.Stamp())
			if entry.Info.IsDir() && !strings.Contains(entry.Name, "node_modules") {
				own = append(own, entry.Name)
			}
		}
		slices.SortStableFunc(own, func(a, b string) int { return strings.Count(a, "/") - strings.Count(b, "/") })
		folders = append(folders, root)
		for _, name := range own[:min(len(own), mostWatched)] {
			folders = append(folders, filepath.Join(root, name))
		}
	}
	return string(hash.Sum(nil)), folders
}

// followEdits applies each save, of the project's files or in a source, until ctx ends.
func (s *system) followEdits(ctx context.Context, watcher *watch.Watcher) {
	edited := make(chan struct{}, 1)
	s.isOutdated = func() bool { return len(edited) > 0 || watcher.Changed() }
	go watch.Folders(ctx, s.lookAtSources, func() {
		select {
		case edited <- struct{}{}:
		default:
		}
	})
	for ctx.Err() == nil {
		waiting, stopWaiting := context.WithCancel(ctx)
		saved := make(chan bool)
		go func() { saved <- watcher.Next(waiting) }()
		var projectChanged bool
		select {
		case projectChanged = <-saved:
			stopWaiting()
		case <-edited:
			stopWaiting()
			projectChanged = <-saved
		}
		if ctx.Err() == nil {
			s.reload(ctx, watcher, projectChanged)
		}
	}
}
