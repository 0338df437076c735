package invoker

import (
	"context"
	"errors"
	"net/url"
	"strings"

	"tappet/internal/spec"
	"tappet/invoker/internal/code"
	"tappet/invoker/internal/forward"
	"tappet/invoker/internal/pool"
	"tappet/invoker/internal/runtime/container"
)

// runtimes gives each function to the runtime for its kind.
type runtimes struct {
	command pool.Runtime
	image   *container.Runtime
	code    *code.Store
	profile func() spec.Profile
}

// Fetch first makes sure that an instance would fit, since a check's takes no room.
func (r runtimes) Fetch(ctx context.Context, name string, function spec.Function) (release func(), err error) {
	switch worker := r.profile(); {
	case function.Memory > worker.Memory:
		return nil, errors.New("one instance needs more memory than the worker has")
	case function.CPU > worker.CPU:
		return nil, errors.New("one instance needs more cpu than the worker has")
	case function.Image != "":
		return r.image.Fetch(ctx, name, function)
	}
	source, err := r.code.OpenSource(ctx, function, true)
	return source.Release, err
}

func (r runtimes) Progress(name string, function spec.Function) string {
	for _, manifest := range code.Needs(function) {
		switch progress, err := r.code.Status(manifest); {
		case progress != "" && err != nil:
			return err.Error()
		case progress != "":
			return progress
		}
	}
	return r.image.Progress(name, function)
}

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
	return &remote{forward.Target{
		Host:      u.Host,
		BasePath:  strings.TrimSuffix(u.EscapedPath(), "/"),
		Dial:      forward.Dialer(u, nil),
		DialHTTP2: forward.Dialer(u, forward.ForHTTP2(nil)),
	}}, nil
}

func (r *remote) Target() *forward.Target { return &r.target }
func (r *remote) Done() <-chan struct{}   { return nil }
func (r *remote) Outcome() string         { return "" }
func (r *remote) Stop()                   {}
