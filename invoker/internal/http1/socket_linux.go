package http1

import (
	"io"
	"net"
	"os"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Direct returns a connection that makes its system calls without telling Go's scheduler. They never block, and
// on loopback a write lasts long enough for the scheduler to wake another thread for nothing.
// It takes one reader and one writer at a time.
func Direct(conn net.Conn) net.Conn {
	socket, isSocket := conn.(syscall.Conn)
	if !isSocket {
		return conn
	}
	raw, err := socket.SyscallConn()
	if err != nil {
		return conn
	}
	d := &direct{Conn: conn, raw: raw}
	d.receive = d.in.receive
	d.send = d.out.send
	return d
}

type direct struct {
	net.Conn
	raw syscall.RawConn
	// The functions are bound once, so that a read or a write allocates nothing.
	in, out       transfer
	receive, send func(fd uintptr) bool
}

// transfer is one read or write. Its methods report false to wait for the socket.
type transfer struct {
	bytes []byte
	done  int
	errno syscall.Errno
}

func (t *transfer) call(trap, fd, flags uintptr) {
	rest := t.bytes[t.done:]
	n, _, errno := syscall.RawSyscall6(trap, fd, uintptr(unsafe.Pointer(&rest[0])), uintptr(len(rest)), flags, 0, 0)
	t.errno = errno
	if errno == 0 {
		t.done += int(n)
	}
}

func (t *transfer) receive(fd uintptr) bool {
	t.call(unix.SYS_RECVFROM, fd, 0)
	return t.errno != syscall.EAGAIN
}

func (t *transfer) send(fd uintptr) bool {
	for t.errno = 0; t.errno == 0 && t.done < len(t.bytes); {
		t.call(unix.SYS_SENDTO, fd, syscall.MSG_NOSIGNAL)
	}
	return t.errno != syscall.EAGAIN
}

func (t *transfer) result(operation string, err error) (int, error) {
	t.bytes = nil
	if err == nil && t.errno != 0 {
		err = &net.OpError{Op: operation, Net: "socket", Err: os.NewSyscallError(operation, t.errno)}
	}
	return t.done, err
}

func (d *direct) Read(p []byte) (int, error) {
	if len(p) == 0 {
		return 0, nil
	}
	d.in = transfer{bytes: p}
	n, err := d.in.result("read", d.raw.Read(d.receive))
	if n == 0 && err == nil {
		err = io.EOF
	}
	return n, err
}

func (d *direct) Write(p []byte) (int, error) {
	d.out = transfer{bytes: p}
	return d.out.result("write", d.raw.Write(d.send))
}

func (d *direct) SyscallConn() (syscall.RawConn, error) { return d.raw, nil }

// Quiet reports whether a socket is open and has nothing to read.
func Quiet(fd uintptr) bool {
	var one [1]byte
	peek := transfer{bytes: one[:]}
	peek.call(unix.SYS_RECVFROM, fd, syscall.MSG_PEEK)
	return peek.errno == syscall.EAGAIN
}
