package invoker

import (
	"bufio"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"tappet/internal/protocol/wire"
)

const testTimeout = 30 * time.Second

// testWorker is an invoker labelled "w" behind its own server. Its function "f" answers with the size of the body.
// At the path /hold, f waits until it is released. At /die it drops the connection, and at /fail it answers 500.
type testWorker struct {
	*Invoker
	t       *testing.T
	address string
	url     string
	server  *Server
	// started counts the calls that reached the function.
	started       atomic.Int64
	held, release chan struct{}
	releaseOnce   sync.Once
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func startWorker(t *testing.T, change func(*Profile, *Catalog)) *testWorker {
	t.Parallel()
	w := &testWorker{t: t, held: make(chan struct{}, 10), release: make(chan struct{})}
	function := httptest.NewServer(http.HandlerFunc(w.function))
	t.Cleanup(function.Close)
	w.url = function.URL
	w.Invoker = New(Options{
		Profile:    Profile{Label: "w"},
		Log:        slog.New(slog.DiscardHandler),
		Containers: ContainerOptions{CacheDir: t.TempDir()},
	})
	t.Cleanup(w.Close)
	// The disk then takes four of the largest bodies, so that a test can fill it.
	w.minSpool = 0
	w.update(change)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	w.address = listener.Addr().String()
	w.server = w.NewServer(nil)
	t.Cleanup(w.server.Close)
	go func() { _ = w.server.Serve(listener) }()
	return w
}

func (w *testWorker) function(reply http.ResponseWriter, r *http.Request) {
	w.started.Add(1)
	size, _ := io.Copy(io.Discard, r.Body)
	switch r.URL.Path {
	case "/hold":
		w.held <- struct{}{}
		select {
		case <-w.release:
		case <-w.t.Context().Done():
		}
	case "/die":
		panic(http.ErrAbortHandler)
	case "/fail":
		// A function must not be able to pass for a refusal.
		reply.Header().Set(RefusedHeader, string(wire.NoSlot))
		reply.WriteHeader(http.StatusInternalServerError)
	}
	fmt.Fprint(reply, size)
}

// update deploys the defaults with a change, which may be nil.
func (w *testWorker) update(change func(*Profile, *Catalog)) {
	profile := Profile{Label: "w", Zone: "z"}
	catalog := DefaultCatalog()
	f := DefaultFunction()
	f.URL = w.url
	catalog.Functions["f"] = f
	if change != nil {
		change(&profile, catalog)
	}
	w.Update(profile, catalog)
}

func changeF(change func(*Function)) func(*Profile, *Catalog) {
	return func(_ *Profile, catalog *Catalog) {
		f := catalog.Functions["f"]
		change(&f)
		catalog.Functions["f"] = f
	}
}

// testCall is a POST. Its offer is for "w" unless it names another worker.
type testCall struct {
	target  string
	offer   Offer
	header  map[string]string
	size    int64
	chunked bool
}

type testReply struct {
	status  int
	refused Reason
	header  http.Header
	body    string
}

// proxyConn is one connection. Unlike http.Client it never retries or reconnects, so a test sees when it is closed.
type proxyConn struct {
	net.Conn
	t      *testing.T
	reader *bufio.Reader
}

func (w *testWorker) dial() *proxyConn {
	conn, err := net.Dial("tcp", w.address)
	must(w.t, err)
	w.t.Cleanup(func() { _ = conn.Close() })
	must(w.t, conn.SetDeadline(time.Now().Add(testTimeout)))
	return &proxyConn{conn, w.t, bufio.NewReader(conn)}
}

type zeros struct{}

func (zeros) Read(p []byte) (int, error) {
	clear(p)
	return len(p), nil
}

func (c testCall) request(t *testing.T) *http.Request {
	request, err := http.NewRequest(http.MethodPost, "http://w"+FunctionPrefix+c.target, nil)
	must(t, err)
	if c.size > 0 {
		request.Body = io.NopCloser(io.LimitReader(zeros{}, c.size))
		request.ContentLength = c.size
	}
	if c.chunked {
		request.ContentLength = -1
	}
	if c.offer.Worker == "" {
		c.offer.Worker = "w"
	}
	request.Header.Set(OfferHeader, c.offer.String())
	for name, value := range c.header {
		request.Header.Set(name, value)
	}
	return request
}

func (p *proxyConn) send(c testCall) {
	p.t.Helper()
	must(p.t, c.request(p.t).Write(p))
}

func (p *proxyConn) receive() testReply {
	p.t.Helper()
	response, err := http.ReadResponse(p.reader, nil)
	must(p.t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	must(p.t, err)
	return testReply{response.StatusCode, Reason(response.Header.Get(RefusedHeader)), response.Header, string(body)}
}

func (p *proxyConn) do(c testCall) testReply {
	p.t.Helper()
	p.send(c)
	return p.receive()
}

func (p *proxyConn) mustServe(c testCall) testReply {
	p.t.Helper()
	reply := p.do(c)
	if reply.status != http.StatusOK || reply.body != fmt.Sprint(c.size) {
		p.t.Fatalf("%+v was not served: %+v", c, reply)
	}
	return reply
}

func (p *proxyConn) mustRefuse(c testCall, want Reason) testReply {
	p.t.Helper()
	reply := p.do(c)
	if reply.status != http.StatusServiceUnavailable || reply.refused != want || reply.body != "" {
		p.t.Fatalf("%+v was not refused with %s: %+v", c, want, reply)
	}
	return reply
}

// hold starts a call that stays in the function. The result lets all such calls finish, and awaits this one.
func (w *testWorker) hold(c testCall) (finish func()) {
	w.t.Helper()
	c.target = "f/hold"
	conn := w.dial()
	conn.send(c)
	select {
	case <-w.held:
	case <-time.After(testTimeout):
		w.t.Fatal("the call did not reach the function")
	}
	return func() {
		w.releaseOnce.Do(func() { close(w.release) })
		if reply := conn.receive(); reply.status != http.StatusOK {
			w.t.Errorf("the held call ended with %+v", reply)
		}
	}
}

func (w *testWorker) mustHaveStarted(want int64) {
	w.t.Helper()
	if got := w.started.Load(); got != want {
		w.t.Errorf("the function got %d calls, want %d", got, want)
	}
}
