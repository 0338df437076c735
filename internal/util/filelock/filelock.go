// Package filelock lets processes share files and folders, with flock(2).
// The kernel releases a lock when its holder dies.
//
// Closing the returned file releases the lock. Unlike the usual libraries it locks folders too, and notices one
// that its last holder removed.
package filelock

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"syscall"
)

// ErrBusy means that another holder has the lock, or that the path does not exist.
var ErrBusy = errors.New("it is in use")

// Shared locks a path against those who would change or remove it. It does not wait.
func Shared(path string) (*os.File, error) { return lock(path, syscall.LOCK_SH|syscall.LOCK_NB) }

// Exclusive locks a path against everybody else. It does not wait.
func Exclusive(path string) (*os.File, error) { return lock(path, syscall.LOCK_EX|syscall.LOCK_NB) }

// AwaitExclusive is Exclusive, but waits for other holders.
func AwaitExclusive(path string) (*os.File, error) { return lock(path, syscall.LOCK_EX) }

func lock(path string, how int) (*os.File, error) {
	file, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, ErrBusy
	} else if err != nil {
		return nil, err
	}
	err = syscall.Flock(int(file.Fd()), how)
	if err == nil && stillAt(file, path) {
		return file, nil
	}
	_ = file.Close()
	if err == nil || errors.Is(err, syscall.EWOULDBLOCK) {
		return nil, ErrBusy
	}
	return nil, fmt.Errorf("lock %s: %w", path, err)
}

// stillAt is false if the last holder removed the path between our opening and our locking it.
func stillAt(file *os.File, path string) bool {
	opened, err := file.Stat()
	if err != nil {
		return false
	}
	named, err := os.Stat(path)
	return err == nil && os.SameFile(opened, named)
}
