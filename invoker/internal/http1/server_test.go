package http1

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"net"
	"net/http"
	"strings"
	"testing"
	"time"
)

var generous = Limits{HeadBytes: 8 << 10, Head: time.Minute, Body: time.Minute, Idle: time.Minute}

func dial(t *testing.T, limits Limits, handler http.HandlerFunc) (*Server, *net.TCPConn) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	server := &Server{
		Handler: handler, Limits: limits, IdleCloseHeader: http.Header{"Bye": {"1"}}, Log: slog.New(slog.DiscardHandler),
	}
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(server.Close)
	conn, err := net.Dial("tcp", listener.Addr().String())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = conn.Close() })
	_ = conn.SetDeadline(time.Now().Add(30 * time.Second))
	return server, conn.(*net.TCPConn)
}

func echo(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		panic(http.ErrAbortHandler)
	}
	switch r.RequestURI {
	case "/sized":
		w.Header().Set("Content-Length", "2")
	case "/slow":
		time.Sleep(2 * watchAfter)
	case "/empty":
		w.WriteHeader(http.StatusNoContent)
	case "/broken":
		w.Header().Set("A", "b\r\nc: d")
	case "/panic":
		panic("a bug")
	}
	_, _ = w.Write(body)
	if sum := r.Trailer.Get("Sum"); sum != "" {
		w.Header().Set(http.TrailerPrefix+"Sum", sum)
	}
}

func TestExchanges(t *testing.T) {
	const ok, next, nextReply = "HTTP/1.1 200 OK\r\n", "GET / HTTP/1.1\r\nhost: h\r\n\r\n", "HTTP/1.1 200 OK\r\nContent-Length: 0\r\n\r\n"
	const chunkedHi, bad = "Transfer-Encoding: chunked\r\n\r\n2\r\nhi\r\n0\r\n", "HTTP/1.1 400 Bad Request\r\nConnection: close\r\nContent-Length: 0\r\n\r\n"
	with := func(line, body string) string {
		return line + " HTTP/1.1\r\nhost: h\r\ncontent-length: " + string(rune('0'+len(body))) + "\r\n\r\n" + body
	}
	for name, c := range map[string]struct{ send, want string }{
		"a length":                {with("POST /sized", "hi"), ok + "Content-Length: 2\r\n\r\nhi" + nextReply},
		"less than promised":      {with("POST /sized", "h"), ok + "Content-Length: 2\r\n\r\nh"},
		"more than promised":      {with("POST /sized", "hi!"), ok + "Content-Length: 2\r\n\r\n"},
		"a watched call":          {with("POST /slow", "hi"), ok + chunkedHi + "\r\n" + nextReply},
		"HEAD":                    {with("HEAD /sized", "hi"), ok + "Content-Length: 2\r\n\r\n" + nextReply},
		"no content":              {with("POST /empty", "hi"), "HTTP/1.1 204 No Content\r\n\r\n" + nextReply},
		"a line break in a value": {with("GET /broken", ""), nextReply + nextReply},
		"unannounced trailers": {
			"POST / HTTP/1.1\r\nhost: h\r\n" + chunkedHi + "sum: 1\r\n\r\n", ok + chunkedHi + "Sum: 1\r\n\r\n" + nextReply,
		},
		"a wish to close":   {"GET / HTTP/1.1\r\nhost: h\r\nconnection: close\r\n\r\n", nextReply},
		"a panic":           {with("GET /panic", ""), ""},
		"a space in a name": {"GET / HTTP/1.1\r\nhost: h\r\ncontent-length : 1\r\n\r\n", bad},
		"HTTP/1.0":          {"GET / HTTP/1.0\r\n\r\n", bad},
		"a huge head": {
			"GET / HTTP/1.1\r\na: " + strings.Repeat("b", 9<<10) + "\r\n\r\n", "HTTP/1.1 431 Request Header Fields Too Large\r\nConnection: close\r\nContent-Length: 0\r\n\r\n",
		},
	} {
		_, conn := dial(t, generous, echo)
		_, _ = io.WriteString(conn, c.send+next)
		_ = conn.CloseWrite()
		if got, _ := io.ReadAll(conn); string(got) != c.want {
			t.Errorf("%s:\n got %q\nwant %q", name, got, c.want)
		}
	}
}

func TestSlowCallersAreDropped(t *testing.T) {
	for send, shorten := range map[string]func(*Limits){
		"":                                  func(l *Limits) { l.Head = 50 * time.Millisecond },
		"GET / HTTP/1.1\r\n":                func(l *Limits) { l.Head = 50 * time.Millisecond },
		"GET / HTTP/1.1\r\nhost: h\r\n\r\n": func(l *Limits) { l.Idle = 50 * time.Millisecond },
		"PUT / HTTP/1.1\r\nhost: h\r\ncontent-length: 1\r\n\r\n": func(l *Limits) { l.Body = 50 * time.Millisecond },
	} {
		limits := generous
		shorten(&limits)
		_, conn := dial(t, limits, echo)
		_, _ = io.WriteString(conn, send)
		var timeout net.Error
		if _, err := io.ReadAll(conn); errors.As(err, &timeout) && timeout.Timeout() {
			t.Errorf("%q: %v", send, err)
		}
	}
}

func TestOnlyAHangUpEndsALongCall(t *testing.T) {
	limits, ended := generous, make(chan bool, 1)
	limits.Body = 5 * watchAfter
	_, conn := dial(t, limits, func(_ http.ResponseWriter, r *http.Request) {
		_, _ = io.ReadFull(r.Body, make([]byte, 2))
		<-r.Context().Done()
		ended <- true
	})
	_, _ = io.WriteString(conn, "PUT / HTTP/1.1\r\nhost: h\r\ncontent-length: 2\r\n\r\nhi")
	time.Sleep(2 * limits.Body)
	if len(ended) > 0 {
		t.Fatal("the call ended with its caller still there")
	}
	_ = conn.Close()
	<-ended
}

func TestShutdownWaitsForARequestAndSaysIdleCloseHeader(t *testing.T) {
	entered, release := make(chan bool), make(chan bool)
	server, conn := dial(t, generous, func(http.ResponseWriter, *http.Request) {
		entered <- true
		<-release
	})
	_, _ = io.WriteString(conn, "GET / HTTP/1.1\r\nhost: h\r\n\r\n")
	<-entered
	brief, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	if server.Shutdown(brief) == nil {
		t.Error("it did not wait")
	}
	close(release)
	err := server.Shutdown(t.Context())
	want := "HTTP/1.1 200 OK\r\nContent-Length: 0\r\n\r\nHTTP/1.1 503 Service Unavailable\r\nConnection: close\r\nContent-Length: 0\r\nBye: 1\r\n\r\n"
	if got, _ := io.ReadAll(conn); err != nil || string(got) != want {
		t.Errorf("%q, %v", got, err)
	}
}
