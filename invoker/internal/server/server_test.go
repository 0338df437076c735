package server

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"tappet/internal/protocol/wire"
)

const request = "GET / HTTP/1.1\r\nhost: h\r\n\r\n"

// serve returns the server and its address. Its limits are a minute, unless shorten changes them.
func serve(t *testing.T, shorten func(*http.Server), handler http.HandlerFunc) (*Server, string) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	base := &http.Server{Handler: handler, ReadHeaderTimeout: time.Minute, ReadTimeout: time.Minute, IdleTimeout: time.Minute}
	if shorten != nil {
		shorten(base)
	}
	server := New(base)
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(server.Close)
	return server, listener.Addr().String()
}

func dial(t *testing.T, address string) net.Conn {
	conn, err := net.Dial("tcp", address)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = conn.Close() })
	_ = conn.SetDeadline(time.Now().Add(30 * time.Second))
	return conn
}

// statuses reads replies until the connection closes. A refusal counts as its reason.
func statuses(t *testing.T, conn net.Conn) (all []string) {
	defer conn.Close()
	for reader := bufio.NewReader(conn); ; {
		if _, err := reader.Peek(1); errors.Is(err, io.EOF) {
			return all
		}
		reply, err := http.ReadResponse(reader, nil)
		if err != nil {
			t.Fatalf("after %q: %v", all, err)
		}
		_ = reply.Body.Close()
		all = append(all, cmp.Or(reply.Header.Get(wire.RefusedHeader), strconv.Itoa(reply.StatusCode)))
		if reply.Close {
			return all
		}
	}
}

func readBody(_ http.ResponseWriter, r *http.Request) {
	if _, err := io.ReadAll(r.Body); err != nil {
		panic(http.ErrAbortHandler)
	}
}

func TestOnlyAConnectionOnWhichNothingRanIsRefused(t *testing.T) {
	const brief, draining = 50 * time.Millisecond, string(wire.Draining)
	for name, c := range map[string]struct {
		send    string
		shorten func(*http.Server)
		want    []string
	}{
		"silence":          {"", func(s *http.Server) { s.ReadHeaderTimeout = brief }, []string{draining}},
		"half a head":      {"GET / HTTP/1.1\r\n", func(s *http.Server) { s.ReadHeaderTimeout = brief }, []string{draining}},
		"idle after a use": {request, func(s *http.Server) { s.IdleTimeout = brief }, []string{"200", draining}},
		"half a body":      {"PUT / HTTP/1.1\r\nhost: h\r\ncontent-length: 1\r\n\r\n", func(s *http.Server) { s.ReadTimeout = brief }, nil},
		"a malformed head": {"GET / HTTP/1.1\r\nhost: h\r\ncontent-length : 1\r\n\r\n", nil, []string{"400"}},
		"a wish to close":  {"GET / HTTP/1.1\r\nhost: h\r\nconnection: close\r\n\r\n", nil, []string{"200"}},
		"a huge head": {
			"GET / HTTP/1.1\r\na: " + strings.Repeat("b", 16<<10) + "\r\n\r\n",
			func(s *http.Server) { s.MaxHeaderBytes = 8 << 10 }, []string{"431"},
		},
	} {
		_, address := serve(t, c.shorten, readBody)
		conn := dial(t, address)
		_, _ = io.WriteString(conn, c.send)
		if got := statuses(t, conn); !slices.Equal(got, c.want) {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestOnlyAHangUpEndsALongCall(t *testing.T) {
	const bodyLimit = 100 * time.Millisecond
	ended := make(chan bool, 1)
	_, address := serve(t, func(s *http.Server) { s.ReadTimeout = bodyLimit }, func(_ http.ResponseWriter, r *http.Request) {
		_, _ = io.ReadAll(r.Body)
		<-r.Context().Done()
		ended <- true
	})
	conn := dial(t, address)
	_, _ = io.WriteString(conn, "PUT / HTTP/1.1\r\nhost: h\r\ncontent-length: 2\r\n\r\nhi")
	time.Sleep(2 * bodyLimit)
	if len(ended) > 0 {
		t.Fatal("the call ended with its caller still there")
	}
	_ = conn.Close()
	<-ended
}

func TestShutdownWaitsForACallAndRefusesOnIdleConnections(t *testing.T) {
	entered, release := make(chan bool), make(chan bool)
	server, address := serve(t, nil, func(_ http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/long" {
			entered <- true
			<-release
		}
	})
	unused, busy := dial(t, address), dial(t, address)
	_, _ = io.WriteString(unused, request)
	if _, err := unused.Read(make([]byte, 1024)); err != nil {
		t.Fatal(err)
	}
	_, _ = io.WriteString(busy, "GET /long HTTP/1.1\r\nhost: h\r\n\r\n")
	<-entered
	brief, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	if server.Shutdown(brief) == nil {
		t.Error("it did not wait for the call")
	}
	close(release)
	if err := server.Shutdown(t.Context()); err != nil {
		t.Error(err)
	}
	if got := statuses(t, busy); !slices.Equal(got, []string{"200"}) {
		t.Errorf("the running call got %q", got)
	}
	if got := statuses(t, unused); !slices.Equal(got, []string{string(wire.Draining)}) {
		t.Errorf("the idle connection got %q", got)
	}
}

// Callers send without pause while the server stops. Each request must be served or refused, and never both or neither.
func TestRequestsThatRaceAShutdownAreServedOrRefused(t *testing.T) {
	for range 20 {
		var ran, answered atomic.Int64
		server, address := serve(t, nil, func(http.ResponseWriter, *http.Request) { ran.Add(1) })
		var callers, started sync.WaitGroup
		for range 8 {
			conn := dial(t, address)
			started.Add(1)
			start := sync.OnceFunc(started.Done)
			callers.Go(func() {
				defer conn.Close()
				defer start()
				for reader, open := bufio.NewReader(conn), true; open; start() {
					_, _ = io.WriteString(conn, request)
					reply, err := http.ReadResponse(reader, nil)
					if err != nil {
						t.Errorf("a request got no answer: %v", err)
						return
					}
					_ = reply.Body.Close()
					if reply.StatusCode == http.StatusOK {
						answered.Add(1)
					}
					open = !reply.Close
				}
			})
		}
		started.Wait()
		_ = server.Shutdown(t.Context())
		callers.Wait()
		if ran.Load() != answered.Load() {
			t.Fatalf("%d requests ran, and %d were answered as served", ran.Load(), answered.Load())
		}
	}
}
