package invoker

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"net"
	"net/url"
	"strings"
	"time"

	"tappet/internal/spec"
	"tappet/invoker/internal/forward"
	"tappet/invoker/internal/pool"
)

// runtimes gives each function to the runtime for its kind.
type runtimes struct{ command, image pool.Runtime }

func (r runtimes) Start(ctx context.Context, name string, function spec.Function) (pool.Instance, error) {
	switch {
	case len(function.Command) > 0:
		return r.command.Start(ctx, name, function)
	case function.Image != "":
		return r.image.Start(ctx, name, function)
	case function.URL != "":
		return newRemote(function.URL)
	}
	return nil, errors.New("this invoker cannot run functions of this kind: upgrade it")
}

// remote is a function that somebody else runs.
type remote struct{ target forward.Target }

func newRemote(address string) (pool.Instance, error) {
	u, err := url.Parse(address)
	if err != nil {
		return nil, err
	}
	dialer := &net.Dialer{Timeout: 3 * time.Second}
	dial, port := dialer.DialContext, "80"
	if u.Scheme == "https" {
		dial, port = (&tls.Dialer{NetDialer: dialer}).DialContext, "443"
	}
	hostPort := net.JoinHostPort(u.Hostname(), cmp.Or(u.Port(), port))
	return &remote{forward.Target{
		Host: u.Host, BasePath: strings.TrimSuffix(u.EscapedPath(), "/"),
		Dial: func(ctx context.Context) (net.Conn, error) { return dial(ctx, "tcp", hostPort) },
	}}, nil
}

func (r *remote) Target() *forward.Target { return &r.target }
func (r *remote) Done() <-chan struct{}   { return nil }
func (r *remote) Outcome() string         { return "" }
func (r *remote) Stop()                   {}
