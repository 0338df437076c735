//go:build !linux

package docker

import "syscall"

func bindAhead(_, _ string, _ syscall.RawConn) error { return nil }
