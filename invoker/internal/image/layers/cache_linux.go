package layers

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"tappet/internal/util/backoff"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"tappet/internal/util/filelock"
	"tappet/invoker/internal/host/namespace"
	"tappet/invoker/internal/image"
)

// maxLayers is Docker's limit, near enough.
const maxLayers = 128

// Cache is a folder of unpacked layers, whose name states its format. It is safe for use by many processes.
//
// A layer is named by its own digest and those below it. It is locked exclusively while it is written or removed,
// and shared while in use. It is whole once it has its size file, whose time is that of its last use.
type Cache struct {
	Dir string
	// Limit bounds the size of all layers, in bytes.
	Limit int64
}

const sizeFile = "size"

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

func touch(layer string) bool {
	return os.Chtimes(filepath.Join(layer, sizeFile), time.Time{}, time.Now()) == nil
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

// hold returns a shared lock on a whole layer. If the layer is not whole, one of those who want it fills it.
func hold(ctx context.Context, dir string, report func(string), fill func() error) (*os.File, error) {
	retry := backoff.New(10*time.Millisecond, 200*time.Millisecond)
	for {
		if err := os.MkdirAll(dir, 0o700); err != nil {
			return nil, err
		}
		lock, err := filelock.Shared(dir)
		if err == nil {
			if touch(dir) {
				return lock, nil
			}
			_ = lock.Close()
			err = fillAlone(dir, fill)
		}
		if errors.Is(err, filelock.ErrBusy) {
			report("which another pull is unpacking")
			if !retry.Wait(ctx) {
				return nil, ctx.Err()
			}
		} else if err != nil {
			return nil, err
		}
	}
}

func fillAlone(dir string, fill func() error) error {
	lock, err := filelock.Exclusive(dir)
	if err != nil {
		return err
	}
	defer lock.Close()
	if touch(dir) {
		return nil
	}
	// Whatever is here was left by a process that died.
	if err = removeAllBut(dir, ""); err == nil {
		err = fill()
	}
	if err != nil {
		_ = os.RemoveAll(dir)
	}
	return err
}

func removeAllBut(dir, kept string) error {
	children, err := os.ReadDir(dir)
	for _, child := range children {
		if child.Name() != kept {
			err = errors.Join(err, os.RemoveAll(filepath.Join(dir, child.Name())))
		}
	}
	return err
}
