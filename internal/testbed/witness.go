package testbed

import (
	"crypto/sha256"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"
	"time"

	"tappet/internal/protocol/wire"
)

// Witness is a "url" function inside the test, which records every run. It fails the test if a call runs twice.
//
// It answers with the SHA-256 of the body. With ?sleep=D it takes that long, and with ?hold it runs until Release.
// Handle adds other paths.
type Witness struct {
	*http.ServeMux
	URL string
	// AllowRepeats is for tests of idempotent functions. Set it before any call.
	AllowRepeats bool
	t            testing.TB

	mu            sync.Mutex
	runs          map[string][]string
	running, peak map[string]int
	held          int
	release       chan struct{}
}

// NewWitness starts one on loopback.
func NewWitness(t testing.TB) *Witness {
	w := &Witness{
		ServeMux: http.NewServeMux(),
		t:        t,
		runs:     map[string][]string{},
		running:  map[string]int{},
		peak:     map[string]int{},
		release:  make(chan struct{}),
	}
	w.HandleFunc("/", w.answer)
	server := httptest.NewServer(w)
	t.Cleanup(func() {
		w.Release()
		server.CloseClientConnections()
		server.Close()
	})
	w.URL = server.URL
	return w
}

func (w *Witness) ServeHTTP(reply http.ResponseWriter, r *http.Request) {
	id, worker := r.Header.Get(IDHeader), r.Header.Get(wire.WorkerHeader)
	w.mu.Lock()
	w.runs[id] = append(w.runs[id], worker)
	if id != "" && len(w.runs[id]) > 1 && !w.AllowRepeats {
		w.t.Errorf("call %s ran twice: on %q", id, w.runs[id])
	}
	w.running[worker]++
	w.peak[worker] = max(w.peak[worker], w.running[worker])
	w.mu.Unlock()
	defer func() {
		w.mu.Lock()
		defer w.mu.Unlock()
		w.running[worker]--
	}()
	w.ServeMux.ServeHTTP(reply, r)
}

func (w *Witness) answer(reply http.ResponseWriter, r *http.Request) {
	hash := sha256.New()
	_, _ = io.Copy(hash, r.Body)
	if pause, err := time.ParseDuration(r.URL.Query().Get("sleep")); err == nil {
		select {
		case <-time.After(pause):
		case <-r.Context().Done():
		}
	}
	if r.URL.Query().Has("hold") {
		w.mu.Lock()
		w.held++
		release := w.release
		w.mu.Unlock()
		select {
		case <-release:
		case <-r.Context().Done():
		}
	}
	fmt.Fprintf(reply, "%x", hash.Sum(nil))
}

// Runs lists the workers on which a call has run.
func (w *Witness) Runs(id string) []string {
	w.mu.Lock()
	defer w.mu.Unlock()
	return slices.Clone(w.runs[id])
}

// Running is how many calls run on a worker now, and Peak the most that ever did.
func (w *Witness) Running(worker string) (running, peak int) {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.running[worker], w.peak[worker]
}

// Hold makes a call with ?hold, and returns once it runs. The channel gets its reply.
func (w *Witness) Hold(g *Gateway, function, tag string) <-chan Reply {
	w.t.Helper()
	held := func() int {
		w.mu.Lock()
		defer w.mu.Unlock()
		return w.held
	}
	before, done := held(), make(chan Reply, 1)
	go func() { done <- g.Do(Call{Target: function + "?hold", Tag: tag}) }()
	Await(w.t, "a call to be held", func() bool {
		if len(done) > 0 {
			w.t.Fatalf("the call that should hold a slot ended: %s", <-done)
		}
		return held() > before
	})
	return done
}

// Release ends the calls that are held.
func (w *Witness) Release() {
	w.mu.Lock()
	defer w.mu.Unlock()
	close(w.release)
	w.release = make(chan struct{})
}

// Quiet is for a server whose failed handshakes are what the test wants.
var Quiet = log.New(io.Discard, "", 0)
