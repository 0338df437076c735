package descriptors

import (
	"net"
	"sync"
)

// Cap leaves further connections in the kernel's queue while so many are open.
// Unlike those of netutil.LimitListener, its connections still give access to their sockets.
func Cap(listener *net.TCPListener, connections int) net.Listener {
	closed := make(chan struct{})
	return &capped{listener, make(chan struct{}, connections), closed, sync.OnceFunc(func() { close(closed) })}
}

type capped struct {
	*net.TCPListener
	open, closed chan struct{}
	markClosed   func()
}

func (l *capped) Accept() (net.Conn, error) {
	select {
	case l.open <- struct{}{}:
	case <-l.closed:
		return nil, net.ErrClosed
	}
	release := sync.OnceFunc(func() { <-l.open })
	conn, err := l.AcceptTCP()
	if err != nil {
		release()
		return nil, err
	}
	return &counted{conn, release}, nil
}

func (l *capped) Close() error {
	l.markClosed()
	return l.TCPListener.Close()
}

type counted struct {
	*net.TCPConn
	release func()
}

func (c *counted) Close() error {
	defer c.release()
	return c.TCPConn.Close()
}
