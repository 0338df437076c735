package layers

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"tappet/invoker/internal/host/namespace"
	"tappet/invoker/internal/image"
)

// maxLayers is Docker's limit, near enough.
const maxLayers = 128

// Stack is an image's layers, which stay in the cache until Release.
type Stack struct {
	// Dirs is lowest first.
	Dirs  []string
	locks []*os.File
}

// Release lets the cache evict the layers.
func (s *Stack) Release() {
	for _, lock := range s.locks {
		touch(lock.Name())
		_ = lock.Close()
	}
}

// ErrNotCached is for a Fetch that has no source.
var ErrNotCached = errors.New("a layer is not in the cache")

// Fetch returns the layers with these digests, and unpacks from source those that are missing. Source may be nil.
func (c Cache) Fetch(ctx context.Context, diffIDs []v1.Hash, source v1.Image, progress func(string)) (*Stack, error) {
	if len(diffIDs) == 0 || len(diffIDs) > maxLayers {
		return nil, fmt.Errorf("it has %d layers, and must have 1 to %d", len(diffIDs), maxLayers)
	}
	stack := new(Stack)
	var chain [sha256.Size]byte
	for i, diffID := range diffIDs {
		chain = sha256.Sum256(append(chain[:], diffID.String()...))
		dir := filepath.Join(c.Dir, fmt.Sprintf("%x", chain))
		report := func(state string) { progress(fmt.Sprintf("layer %d of %d, %s", i+1, len(diffIDs), state)) }
		lock, err := hold(ctx, dir, report, func() error {
			if source == nil {
				return ErrNotCached
			}
			all, err := source.Layers()
			if err != nil {
				return err
			} else if len(all) != len(diffIDs) {
				return errors.New("the manifest and the configuration list different layers")
			}
			return c.unpack(ctx, dir, stack.Dirs, all[i], diffID, report)
		})
		if err != nil {
			stack.Release()
			return nil, fmt.Errorf("layer %d: %w", i+1, image.Explain(err))
		}
		stack.Dirs = append(stack.Dirs, filepath.Join(dir, namespace.Changes))
		stack.locks = append(stack.locks, lock)
	}
	return stack, nil
}
