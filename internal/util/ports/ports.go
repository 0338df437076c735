// Package ports picks ports for programs that must be told one, and names those that are busy.
package ports

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"strconv"
	"syscall"
)

// The range is below the kernel's own, so that no outgoing connection takes a port before its program listens.
const first, count = 20000, 12000

// Reservation is a free TCP port that no other Tappet on this machine will pick.
type Reservation struct {
	Port int
	// lock is the UDP port with the same number. The kernel releases it if we die.
	lock net.PacketConn
}

// Reserve picks a port.
func Reserve() (*Reservation, error) {
	var err error
	for range 200 {
		r := &Reservation{Port: first + rand.IntN(count)}
		if r.lock, err = net.ListenPacket("udp", r.Address()); err != nil {
			continue
		}
		if err = CheckFree(r.Address()); err == nil {
			return r, nil
		}
		r.Release()
	}
	return nil, fmt.Errorf("find a free port from %d to %d: %w", first, first+count-1, err)
}

// Address is the port on loopback.
func (r *Reservation) Address() string { return "127.0.0.1:" + strconv.Itoa(r.Port) }

// Release lets others pick the port.
func (r *Reservation) Release() { _ = r.lock.Close() }

// Listen listens on a TCP address, and says plainly when it is taken.
func Listen(address string) (net.Listener, error) {
	listener, err := net.Listen("tcp", address)
	if errors.Is(err, syscall.EADDRINUSE) {
		return nil, fmt.Errorf("%s is already in use: stop the program that has it, or choose another address", address)
	}
	return listener, err
}

// CheckFree returns the error that Listen would.
func CheckFree(address string) error {
	listener, err := Listen(address)
	if err != nil {
		return err
	}
	// Closing is not enough: a fork on another thread holds the socket until its exec.
	if raw, err := listener.(*net.TCPListener).SyscallConn(); err == nil {
		_ = raw.Control(func(fd uintptr) { _ = syscall.Shutdown(int(fd), syscall.SHUT_RDWR) })
	}
	return listener.Close()
}
