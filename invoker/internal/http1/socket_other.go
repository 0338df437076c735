//go:build !linux

package http1

import (
	"errors"
	"net"
	"syscall"
)

// Direct changes nothing on this system.
func Direct(conn net.Conn) net.Conn { return conn }

// Quiet reports whether a socket is open and has nothing to read.
func Quiet(fd uintptr) bool {
	var one [1]byte
	_, _, err := syscall.Recvfrom(int(fd), one[:], syscall.MSG_PEEK)
	return errors.Is(err, syscall.EAGAIN)
}
