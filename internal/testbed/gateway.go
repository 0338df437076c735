package testbed

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"

	"tappet/internal/protocol/wire"
)

// IDHeader numbers each call, so that a function can tell one that runs twice.
const IDHeader = "X-Test-Call"

var lastID atomic.Int64

// Gateway makes calls. It is safe for concurrent use.
type Gateway struct {
	Address   string
	Transport *http.Transport
	t         testing.TB
}

// NewGateway returns a caller of the gateway at address.
func NewGateway(t testing.TB, address string) *Gateway {
	transport := &http.Transport{MaxIdleConnsPerHost: 1000, DisableCompression: true}
	t.Cleanup(transport.CloseIdleConnections)
	return &Gateway{address, transport, t}
}

// Call is one call. Its method is POST unless it says otherwise, since Go's client repeats a GET by itself.
type Call struct {
	// Target is NAME[/path][?query].
	Target string
	Tag    string
	Method string
	Header http.Header
	Body   []byte
}

// Reply is how a call ended.
type Reply struct {
	ID string
	// Err says that there was no whole reply.
	Err                      error
	Status                   int
	Worker, Zone, Controller string
	// Code is that of one of Tappet's own errors.
	Code            string
	Header, Trailer http.Header
	Body            string
}

// OK reports whether the function answered 200.
func (r Reply) OK() bool { return r.Err == nil && r.Status == http.StatusOK }

func (r Reply) String() string {
	if r.Err != nil {
		return fmt.Sprintf("call %s: %v", r.ID, r.Err)
	}
	return fmt.Sprintf("call %s: %d from %q through %q: %.300s", r.ID, r.Status, r.Worker, r.Controller, r.Body)
}

// Request returns the call as a request with a number of its own.
func (g *Gateway) Request(ctx context.Context, call Call) *http.Request {
	request, err := http.NewRequestWithContext(ctx, cmp.Or(call.Method, http.MethodPost),
		"http://"+g.Address+wire.FunctionPrefix+call.Target, bytes.NewReader(call.Body))
	if err != nil {
		panic(err)
	}
	if call.Header != nil {
		request.Header = call.Header.Clone()
	}
	request.Header.Set(IDHeader, strconv.FormatInt(lastID.Add(1), 10))
	if call.Tag != "" {
		request.Header.Set(wire.TagHeader, call.Tag)
	}
	return request
}

// Do makes the call.
func (g *Gateway) Do(call Call) Reply {
	ctx, cancel := context.WithTimeout(context.Background(), Patience)
	defer cancel()
	return g.Send(g.Request(ctx, call))
}

// Send makes any request.
func (g *Gateway) Send(request *http.Request) Reply {
	reply := Reply{ID: request.Header.Get(IDHeader)}
	response, err := g.Transport.RoundTrip(request)
	reply.Err = err
	if err != nil {
		return reply
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	h := response.Header
	return Reply{
		reply.ID, err, response.StatusCode, h.Get(wire.WorkerHeader), h.Get(wire.ZoneHeader), h.Get(wire.ControllerHeader),
		h.Get(wire.ErrorHeader), h, response.Trailer, string(body),
	}
}

// MustCall ends the test unless the call succeeds.
func (g *Gateway) MustCall(target, tag string) Reply {
	g.t.Helper()
	reply := g.Do(Call{Target: target, Tag: tag})
	if !reply.OK() {
		g.t.Fatalf("%s with the tag %q: %s", target, tag, reply)
	}
	return reply
}

// MustRunOn ends the test unless the call succeeds on that worker.
func (g *Gateway) MustRunOn(target, tag, worker string) Reply {
	g.t.Helper()
	reply := g.MustCall(target, tag)
	if reply.Worker != worker {
		g.t.Fatalf("%s with the tag %q should run on %q: %s", target, tag, worker, reply)
	}
	return reply
}

// MustFailWith ends the test unless the call gets this error of Tappet's.
func (g *Gateway) MustFailWith(call Call, failure wire.Failure) Reply {
	g.t.Helper()
	reply := g.Do(call)
	if reply.Status != failure.Status || reply.Code != failure.Code {
		g.t.Fatalf("%s with the tag %q should fail with %v: %s", call.Target, call.Tag, failure, reply)
	}
	return reply
}

// Burst makes n calls at once.
func (g *Gateway) Burst(n int, call Call) []Reply {
	replies := make([]Reply, n)
	var callers sync.WaitGroup
	for i := range replies {
		callers.Go(func() { replies[i] = g.Do(call) })
	}
	callers.Wait()
	return replies
}

// Load is callers that call again and again.
type Load struct {
	stop    atomic.Bool
	callers sync.WaitGroup
	t       testing.TB

	mu      sync.Mutex
	replies []Reply
}

// StartLoad starts a caller for each call.
func (g *Gateway) StartLoad(calls ...Call) *Load {
	load := &Load{t: g.t}
	for _, call := range calls {
		load.callers.Go(func() {
			for !load.stop.Load() {
				reply := g.Do(call)
				reply.Header = nil
				load.mu.Lock()
				load.replies = append(load.replies, reply)
				load.mu.Unlock()
			}
		})
	}
	g.t.Cleanup(func() { load.stop.Store(true) })
	return load
}

// Count is how many calls have ended.
func (l *Load) Count() int {
	l.mu.Lock()
	defer l.mu.Unlock()
	return len(l.replies)
}

// AwaitMore returns when n more calls have ended.
func (l *Load) AwaitMore(n int) {
	l.t.Helper()
	goal := l.Count() + n
	Await(l.t, "more calls", func() bool { return l.Count() >= goal })
}

// Stop lets the running calls end, and returns every reply.
func (l *Load) Stop() []Reply {
	l.stop.Store(true)
	l.callers.Wait()
	return l.replies
}

// MustAllSucceed fails the test for the replies that are not OK.
func MustAllSucceed(t testing.TB, replies []Reply) {
	t.Helper()
	failed := 0
	for _, reply := range replies {
		if !reply.OK() {
			failed++
			if failed <= 5 {
				t.Error(reply)
			}
		}
	}
	if failed > 0 || len(replies) == 0 {
		t.Fatalf("%d of %d calls failed", failed, len(replies))
	}
}
