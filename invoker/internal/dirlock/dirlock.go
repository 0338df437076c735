// Package dirlock lets processes share folders. The kernel releases a lock when its holder dies.
package dirlock

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"syscall"
)

// ErrBusy means that somebody else holds the folder, or has just removed it.
var ErrBusy = errors.New("the folder is in use")

// Shared locks a folder against those who would change or remove it. Closing the file unlocks it.
func Shared(path string) (*os.File, error) { return lock(path, syscall.LOCK_SH) }

// Exclusive locks a folder against everybody else. Neither kind of lock waits.
func Exclusive(path string) (*os.File, error) { return lock(path, syscall.LOCK_EX) }

func lock(path string, how int) (*os.File, error) {
	dir, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, ErrBusy
	} else if err != nil {
		return nil, err
	}
	switch err = syscall.Flock(int(dir.Fd()), how|syscall.LOCK_NB); {
	case errors.Is(err, syscall.EWOULDBLOCK), err == nil && !stillAt(dir, path):
		err = ErrBusy
	case err != nil:
		err = fmt.Errorf("lock %s: %w", path, err)
	default:
		return dir, nil
	}
	_ = dir.Close()
	return nil, err
}

// stillAt is false if the last holder removed the folder between our opening and our locking it.
func stillAt(dir *os.File, path string) bool {
	opened, err := dir.Stat()
	if err != nil {
		return false
	}
	named, err := os.Stat(path)
	return err == nil && os.SameFile(opened, named)
}
