package up

import (
	"syscall"

	"tappet/internal/util/child"
)

// hangUpGateway has the gateway reopen its access log.
func (c *children) hangUpGateway() {
	select {
	case c.hangUp <- struct{}{}:
	default:
	}
}

// passHangUps waits for the process to be ready, since SIGHUP would kill one that has no handler yet.
func (m *member) passHangUps(process *child.Process, ready <-chan struct{}) {
	select {
	case <-ready:
	case <-process.Done():
		return
	}
	for {
		select {
		case <-m.hangUp:
			process.Signal(syscall.SIGHUP)
		case <-process.Done():
			return
		}
	}
}
