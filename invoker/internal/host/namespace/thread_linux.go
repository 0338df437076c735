package namespace

import (
	"fmt"
	"runtime"

	"golang.org/x/sys/unix"
)

// OnThread runs work on a thread that ends with it, so that work may change the thread's namespaces.
func OnThread(work func() error) error {
	done := make(chan error, 1)
	go func() {
		runtime.LockOSThread()
		if unix.Gettid() == unix.Getpid() {
			// The main thread cannot end, and /proc/self shows its namespaces. Holding it makes Go choose another.
			defer runtime.UnlockOSThread()
			done <- OnThread(work)
			return
		}
		done <- work()
	}()
	return <-done
}

// WithPrivateMounts runs work in dir, where only it and the programs that it starts see what it mounts or unmounts.
// Every mount of ours, and every program that may mount, must run within it.
//
// The host's mounts become slaves rather than private copies. Nothing propagates to the host, but the host's own
// unmounts still arrive, so that a long-lived program does not keep a removed disk busy.
func WithPrivateMounts(dir string, work func() error) error {
	return OnThread(func() error {
		if err := unix.Unshare(unix.CLONE_NEWNS); err != nil {
			return fmt.Errorf("make a mount namespace: %w", err)
		}
		if err := unix.Mount("", "/", "", unix.MS_REC|unix.MS_SLAVE, ""); err != nil {
			return fmt.Errorf("make mounts private: %w", err)
		}
		if err := unix.Chdir(dir); err != nil {
			return fmt.Errorf("enter %s: %w", dir, err)
		}
		return work()
	})
}
