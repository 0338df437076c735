package layers

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"tappet/internal/util/backoff"
	"tappet/internal/util/filelock"
)

// Cache is a folder of unpacked layers, whose name states its format. It is safe for use by many processes.
//
// A layer is named by its own digest and those below it. It is locked exclusively while it is written or removed,
// and shared while in use. It is whole once it has its size file, whose time is that of its last use.
type Cache struct {
	Dir string
	// Limit bounds the size of all layers, in bytes.
	Limit int64
}

// In returns the cache within a worker's folder for images.
func In(dir string, limit int64) Cache { return Cache{filepath.Join(dir, "layers"), limit} }

const sizeFile = "size"

func touch(layer string) bool {
	return os.Chtimes(filepath.Join(layer, sizeFile), time.Time{}, time.Now()) == nil
}

// Fill writes an entry into its empty folder. It calls spend before it takes room.
type Fill func(dir string, spend func(bytes int64) error) error

// Hold returns a shared lock on an entry that is no image's layer, and fills the entry if it is missing.
// Unlike Fetch, it does not wait for the disk.
func (c Cache) Hold(ctx context.Context, name string, fill Fill) (*os.File, error) {
	dir := filepath.Join(c.Dir, name)
	return hold(ctx, dir, func(string) {}, func() error {
		room := &allowance{cache: c}
		if err := fill(dir, room.spend); err != nil {
			return err
		}
		return os.WriteFile(filepath.Join(dir, sizeFile), []byte(strconv.FormatInt(room.spent, 10)), 0o600)
	})
}

// Remove evicts an entry, unless somebody holds it.
func (c Cache) Remove(name string) { evict(filepath.Join(c.Dir, name), true) }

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
