package docker

import (
	"errors"
	"syscall"
)

// bindAhead allows an address that does not exist yet: Podman makes its bridge with the first container.
func bindAhead(_, _ string, socket syscall.RawConn) (err error) {
	closed := socket.Control(func(fd uintptr) {
		err = syscall.SetsockoptInt(int(fd), syscall.SOL_IP, syscall.IP_FREEBIND, 1)
	})
	return errors.Join(closed, err)
}
