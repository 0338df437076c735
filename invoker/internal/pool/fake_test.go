package pool

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"tappet/internal/protocol/wire"
	"tappet/internal/spec"
	"tappet/invoker/internal/forward"
)

const startTime = time.Second

// world is a pool on a fake clock, whose instances take startTime to start.
type world struct {
	*Pool
	t *testing.T

	mu       sync.Mutex
	failure  error
	attempts int
	started  []*fake
	busy     atomic.Bool
}

type fake struct {
	definition spec.Function
	target     forward.Target
	done       chan struct{}
	world      *world
	deaf       atomic.Bool
	// lag is how long it takes to notice a new connection.
	lag   time.Duration
	stops int
}

func (f *fake) Target() *forward.Target { return &f.target }
func (f *fake) Done() <-chan struct{}   { return f.done }
func (f *fake) Outcome() string         { return "crashed" }

func (f *fake) Stop() {
	f.world.mu.Lock()
	defer f.world.mu.Unlock()
	f.stops++
}

func (w *world) Start(ctx context.Context, _ string, definition spec.Function) (Instance, error) {
	select {
	case <-time.After(startTime):
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.attempts++
	if w.failure != nil {
		return nil, w.failure
	}
	f := &fake{definition: definition, done: make(chan struct{}), world: w}
	f.target.Dial = func(context.Context) (net.Conn, error) {
		if f.deaf.Load() {
			return nil, errors.New("refused")
		}
		ours, theirs := net.Pipe()
		return &halfCloser{Conn: ours, theirs: theirs, lag: f.lag}, nil
	}
	w.started = append(w.started, f)
	return f, nil
}

// halfCloser is a connection whose other end closes some time after ours has stopped writing.
type halfCloser struct {
	net.Conn
	theirs net.Conn
	lag    time.Duration
}

func (c *halfCloser) CloseWrite() error {
	time.AfterFunc(c.lag, func() { _ = c.theirs.Close() })
	return nil
}

type functions = map[string]spec.Function

var room = Room{Memory: 100, CPU: 2}

// inWorld also checks that closing stops each instance once, and frees all the room.
func inWorld(t *testing.T, catalog functions, test func(*world)) {
	synctest.Test(t, func(t *testing.T) {
		w := &world{t: t}
		w.Pool = New(Options{
			Runtime:     w,
			MaxStarts:   4,
			Log:         slog.New(slog.DiscardHandler),
			Busy:        w.busy.Load,
			RoomChanged: func() {},
			Started:     func(string, time.Duration, error) {},
		})
		defer func() {
			w.Close()
			for i, f := range w.started {
				if f.stops != 1 {
					t.Errorf("instance %d was stopped %d times", i, f.stops)
				}
			}
			if used := w.Status().Used; used.Memory != 0 && !t.Failed() {
				t.Errorf("%+v is still taken", used)
			}
		}()
		w.deploy(catalog)
		test(w)
	})
}

func (w *world) deploy(catalog functions) {
	for name, f := range catalog {
		f.Timeout, f.StartTimeout, f.IdleTimeout, f.EjectFor = time.Minute, time.Minute, time.Hour, time.Minute
		catalog[name] = f
	}
	w.Update(room, catalog)
}

func (w *world) try(ctx context.Context, name string) (*Lease, wire.Reason) {
	lease := new(Lease)
	foreseen := w.Foresee(name, Ask{})
	reason := w.Reserve(name, Ask{}, lease)
	if reason != foreseen {
		w.t.Errorf("%s: Foresee said %q, and Reserve %q", name, foreseen, reason)
	}
	if reason != "" {
		return nil, reason
	}
	if _, reason, _ := lease.Connect(ctx, false); reason != "" {
		lease.Release(Unknown)
		return nil, reason
	}
	return lease, ""
}

func (w *world) hold(name string) *Lease {
	w.t.Helper()
	lease, reason := w.try(w.t.Context(), name)
	if reason != "" {
		w.t.Fatalf("%s was refused: %s", name, reason)
	}
	return lease
}

func (w *world) call(name string) *fake {
	w.t.Helper()
	lease := w.hold(name)
	defer lease.Release(Succeeded)
	return on(lease)
}

func on(lease *Lease) *fake { return lease.instance.Instance.(*fake) }

func (w *world) mustRefuse(name string, want wire.Reason) {
	w.t.Helper()
	if _, reason := w.try(w.t.Context(), name); reason != want {
		w.t.Fatalf("%s: got the refusal %q, want %q", name, reason, want)
	}
}

func (w *world) mustHave(name string, want int) {
	w.t.Helper()
	synctest.Wait()
	if got := w.Status().Instances[name]; got != want {
		w.t.Fatalf("%s has %d instances, want %d", name, got, want)
	}
}

func (w *world) setFailure(err error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.failure = err
}
