// Package socket reaches Unix sockets in folders of any depth.
package socket

import (
	"context"
	"net"
	"os"
	"path/filepath"
)

// withPath goes through a short link if it must, since a socket's path may have only about 100 bytes.
func withPath[T any](dir, name string, use func(path string) (T, error)) (none T, err error) {
	const longestPath = 100
	if path := filepath.Join(dir, name); len(path) <= longestPath {
		return use(path)
	}
	short, err := os.MkdirTemp("/tmp", "tappet-")
	if err != nil {
		return none, err
	}
	defer os.RemoveAll(short)
	if err := os.Symlink(dir, filepath.Join(short, "dir")); err != nil {
		return none, err
	}
	return use(filepath.Join(short, "dir", name))
}

// Dialer returns a function for http.Transport that always leads to one socket.
func Dialer(dir, name string) func(ctx context.Context, _, _ string) (net.Conn, error) {
	return func(ctx context.Context, _, _ string) (net.Conn, error) {
		return withPath(dir, name, func(path string) (net.Conn, error) {
			return new(net.Dialer).DialContext(ctx, "unix", path)
		})
	}
}

// Listen listens on a new socket.
func Listen(dir, name string) (net.Listener, error) {
	return withPath(dir, name, func(path string) (net.Listener, error) { return net.Listen("unix", path) })
}
