//go:build !linux

package code

import "golang.org/x/sys/unix"

func syncFileSystem(string) error { return unix.Sync() }

func bootID() []byte { return nil }
