package e2e

import (
	"bufio"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"tappet/internal/protocol/wire"
	"tappet/internal/spec"
	"tappet/internal/testbed"
)

const callsConfig = `
version: 1
workers:
  first:  {zone: plant, slots: 1}
  second: {zone: cloud}
functions:
  f:      {url: "%[1]s"}
  pinned: {url: "%[1]s", tag: first}
  hasty:  {url: "%[1]s", timeout: 200ms}
`

var callsScript = only("first", "first") + only("second", "second") + only(`"50% \"off\" <b>"`, "second") + `
- default:
    - workers: [first, second]
      strategy: best_first
`

// TestCalls runs every case directly, and again through a controller.
func TestCalls(t *testing.T) {
	t.Parallel()
	testbed.Smoke(t)
	for name, extra := range map[string]string{
		"direct": "", "through a controller": "controllers: {ctl: {zone: plant}}\n",
	} {
		t.Run(name, func(t *testing.T) {
			s, w := upWithWitness(t, callsConfig+extra, callsScript)
			for name, test := range map[string]func(*testing.T, *testbed.Gateway, *testbed.Witness){
				"what the function sees":  testFunctionSees,
				"wrong calls":             testWrongCalls,
				"runs once":               testRunsOnce,
				"caller's headers":        testCallersHeaders,
				"large body":              testLargeBody,
				"streaming":               testStreaming,
				"websocket":               testWebSocket,
				"timeouts and hanging up": testSlotIsFreed,
			} {
				t.Run(name, func(t *testing.T) { test(t, testbed.NewGateway(t, s.Address), w) })
			}
		})
	}
}

type seen struct {
	Method, URI, Body string
	Header            http.Header
}

func echo(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	_ = json.NewEncoder(w).Encode(seen{r.Method, r.RequestURI, string(body), r.Header})
}

func seenBy(t *testing.T, reply testbed.Reply) (s seen) {
	t.Helper()
	if !reply.OK() {
		t.Fatal(reply)
	}
	testbed.Must(t, json.Unmarshal([]byte(reply.Body), &s))
	return s
}

func testFunctionSees(t *testing.T, g *testbed.Gateway, w *testbed.Witness) {
	w.HandleFunc("/echo/", echo)
	for _, method := range []string{"GET", "PUT", "DELETE", "PATCH", "PURGE"} {
		reply := g.Do(call{
			Target: "f/echo/a%2Fb%20c?x=1&y=%26",
			Tag:    "second",
			Method: method,
			Body:   []byte("body"),
			Header: http.Header{"X-Mine": {"a", "b"}},
		})
		s := seenBy(t, reply)
		if s.Method != method || s.URI != "/echo/a%2Fb%20c?x=1&y=%26" || s.Body != "body" ||
			!slices.Equal(s.Header["X-Mine"], []string{"a", "b"}) {
			t.Errorf("the function saw %+v", s)
		}
		if s.Header.Get(wire.WorkerHeader) != "second" || reply.Worker != "second" || reply.Zone != "cloud" {
			t.Errorf("the call does not say where it ran: %v, %v", s.Header, reply.Header)
		}
	}
	if reply := g.Do(call{Target: "f", Method: "HEAD"}); !reply.OK() || reply.Header.Get("Content-Length") != "64" {
		t.Errorf("HEAD: %s, %v", reply, reply.Header)
	}
	g.MustRunOn("f", `50% "off" <b>`, "second")
	g.MustRunOn("pinned", "", "first")
	g.MustRunOn("pinned", "first", "first")
}

func testWrongCalls(t *testing.T, g *testbed.Gateway, w *testbed.Witness) {
	for _, c := range []struct {
		call    call
		failure wire.Failure
		says    string
	}{
		{call{Target: "f", Tag: "frist"}, wire.UnknownTag, "frist"},
		{call{Target: "f", Tag: "First"}, wire.UnknownTag, "First"},
		{call{Target: "f", Tag: `"%START_TIME%\`}, wire.UnknownTag, `"%START_TIME%\`},
		{call{Target: "f", Header: http.Header{wire.TagHeader: {"first", "second"}}}, wire.UnknownTag, "first"},
		{call{Target: "pinned", Tag: "second"}, wire.TagConflict, "second"},
		{call{Target: "f/../pinned", Tag: "second"}, wire.TagConflict, "second"},
		{call{Target: "f/%2e%2E/pinned", Tag: "second"}, wire.TagConflict, "second"},
		{call{Target: "%70inned", Tag: "second"}, wire.TagConflict, "second"},
		{call{Target: "PINNED"}, wire.UnknownFunction, "pinned"},
		{call{Target: "nope"}, wire.UnknownFunction, "nope"},
		{call{Target: "f%2Fx"}, wire.UnknownFunction, "f%2Fx"},
		{call{Target: "/f"}, wire.UnknownFunction, "/function/NAME"},
		{call{Target: ""}, wire.UnknownFunction, "/function/NAME"},
	} {
		reply := g.MustFailWith(c.call, c.failure)
		var body wire.ErrorBody
		err := json.Unmarshal([]byte(reply.Body), &body)
		if err != nil || body.Error != c.failure.Code || !strings.Contains(body.Message, c.says) {
			t.Errorf("%+v: the body should name %q: %s", c.call, c.says, reply)
		}
		if runs := w.Runs(reply.ID); len(runs) > 0 {
			t.Errorf("%+v ran on %v", c.call, runs)
		}
	}
	request := g.Request(t.Context(), call{Target: "f"})
	request.Body, request.ContentLength = io.NopCloser(io.LimitReader(rand.NewChaCha8([32]byte{}), 16<<20+1)), -1
	if reply := g.Send(request); reply.Code != wire.TooLarge.Code || reply.Status != 413 {
		t.Errorf("a chunked body one byte too large: %s", reply)
	}
}

func testRunsOnce(t *testing.T, g *testbed.Gateway, w *testbed.Witness) {
	w.HandleFunc("/503", func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(503) })
	w.HandleFunc("/die", func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) })
	w.HandleFunc("/half", func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, "half")
		w.(http.Flusher).Flush()
		panic(http.ErrAbortHandler)
	})
	w.HandleFunc("/forge", func(w http.ResponseWriter, _ *http.Request) {
		for _, name := range []string{
			wire.RefusedHeader, wire.ErrorHeader, wire.WorkerHeader, "X-Envoy-Immediate-Health-Check-Fail", "x-envoy-overloaded",
		} {
			w.Header().Set(name, "forged")
		}
		w.WriteHeader(503)
	})
	// Enough of each to eject the worker, if any of them could.
	for range 3 {
		for target, good := range map[string]func(testbed.Reply) bool{
			"f/503":  func(r testbed.Reply) bool { return r.Status == 503 && r.Code == "" },
			"f/die":  func(r testbed.Reply) bool { return r.Status == 502 && r.Code == wire.FunctionFailed.Code },
			"f/half": func(r testbed.Reply) bool { return r.Err != nil },
			"f/forge": func(r testbed.Reply) bool {
				return r.Status == 503 && !strings.Contains(fmt.Sprint(r.Header), "forged")
			},
		} {
			reply := g.Do(call{Target: target})
			if runs := w.Runs(reply.ID); !good(reply) || !slices.Equal(runs, []string{"first"}) {
				t.Fatalf("%s ran on %v: %s %v", target, runs, reply, reply.Header)
			}
		}
	}
	g.MustRunOn("f", "", "first")
}

func testCallersHeaders(t *testing.T, g *testbed.Gateway, w *testbed.Witness) {
	w.HandleFunc("/slow-503", func(w http.ResponseWriter, r *http.Request) {
		time.Sleep(100 * time.Millisecond)
		w.WriteHeader(503)
		echo(w, r)
	})
	header := http.Header{}
	for name, value := range map[string]string{
		wire.OfferHeader: "worker=first", wire.WorkerHeader: "forged", wire.ChosenTagHeader: "forged", "X-Tappet-Function": "/function/pinned/-",
		"X-Envoy-Retry-On": "5xx", "X-Envoy-Max-Retries": "3", "X-Envoy-Upstream-Rq-Timeout-Ms": "1", "X-Envoy-Upstream-Stream-Duration-Ms": "1",
		"X-Envoy-Upstream-Rq-Per-Try-Timeout-Ms": "1", "X-Envoy-Hedge-On-Per-Try-Timeout": "true", "X-Envoy-Retriable-Status-Codes": "503",
		"Connection": "x-tappet-offer", "Grpc-Timeout": "1m",
	} {
		header.Set(name, value)
	}
	reply := g.Do(call{Target: "f/slow-503", Tag: "second", Header: header})
	var s seen
	err := json.Unmarshal([]byte(reply.Body), &s)
	if err != nil || reply.Status != 503 || !slices.Equal(w.Runs(reply.ID), []string{"second"}) {
		t.Fatalf("ran on %v: %s", w.Runs(reply.ID), reply)
	}
	for name, values := range s.Header {
		if spec.ReservedHeader(name) && !slices.Equal(values, []string{"second"}) {
			t.Errorf("the function saw %s: %q", name, values)
		}
	}
}

func testLargeBody(t *testing.T, g *testbed.Gateway, w *testbed.Witness) {
	held := w.Hold(g, "f", "first")
	for _, size := range []int{10 << 20, 16 << 20} {
		body := make([]byte, size)
		_, _ = rand.NewChaCha8([32]byte{1}).Read(body)
		reply := g.Do(call{Target: "f", Body: body})
		if reply.Worker != "second" || reply.Body != fmt.Sprintf("%x", sha256.Sum256(body)) {
			t.Errorf("%d bytes after a refusal: %s", size, reply)
		}
	}
	w.Release()
	<-held
	w.HandleFunc("/unread", func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusTeapot) })
	if reply := g.Do(call{Target: "f/unread", Body: make([]byte, 8<<20)}); reply.Status != http.StatusTeapot {
		t.Errorf("an answer before the body is read: %s", reply)
	}
}

// The function sends no second chunk until the caller has the first, so buffering anywhere would hang.
func testStreaming(t *testing.T, g *testbed.Gateway, w *testbed.Witness) {
	received := make(chan struct{})
	w.HandleFunc("/stream", func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintln(w, "one")
		w.(http.Flusher).Flush()
		select {
		case <-received:
		case <-r.Context().Done():
		}
		fmt.Fprintln(w, "two")
		w.Header().Set(http.TrailerPrefix+"X-Sum", "3")
		w.Header().Set(http.TrailerPrefix+wire.ErrorHeader, "forged")
	})
	ctx, cancel := context.WithTimeout(t.Context(), testbed.Patience)
	defer cancel()
	response, err := g.Transport.RoundTrip(g.Request(ctx, call{Target: "f/stream"}))
	testbed.Must(t, err)
	defer response.Body.Close()
	reader := bufio.NewReader(response.Body)
	first, err := reader.ReadString('\n')
	testbed.Must(t, err)
	close(received)
	rest, err := io.ReadAll(reader)
	if first+string(rest) != "one\ntwo\n" || err != nil || response.Trailer.Get("X-Sum") != "3" ||
		len(response.Trailer) != 1 {
		t.Errorf("got %q and %q with the trailers %v: %v", first, rest, response.Trailer, err)
	}
}

func testWebSocket(t *testing.T, g *testbed.Gateway, w *testbed.Witness) {
	w.HandleFunc("/socket", func(w http.ResponseWriter, _ *http.Request) {
		conn, buffered, _ := http.NewResponseController(w).Hijack()
		defer conn.Close()
		fmt.Fprint(
			conn,
			"HTTP/1.1 101 Switching Protocols\r\nConnection: Upgrade\r\nUpgrade: websocket\r\nSec-WebSocket-Accept: yes\r\n\r\n",
		)
		_, _ = io.Copy(conn, buffered)
	})
	held := w.Hold(g, "f", "first")
	defer func() { w.Release(); <-held }()
	conn, err := net.Dial("tcp", g.Address)
	testbed.Must(t, err)
	defer conn.Close()
	testbed.Must(t, conn.SetDeadline(time.Now().Add(testbed.Patience)))
	fmt.Fprint(conn, "GET /function/hasty/socket HTTP/1.1\r\nHost: x\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n\r\n")
	reader := bufio.NewReader(conn)
	response, err := http.ReadResponse(reader, nil)
	testbed.Must(t, err)
	defer response.Body.Close()
	if response.StatusCode != 101 || response.Header.Get(wire.WorkerHeader) != "second" ||
		response.Header.Get("Sec-WebSocket-Accept") != "yes" {
		t.Fatalf("the handshake after a refusal: %s %v", response.Status, response.Header)
	}
	// The function's timeout is for the handshake only.
	time.Sleep(300 * time.Millisecond)
	fmt.Fprintln(conn, "ping")
	if line, err := reader.ReadString('\n'); line != "ping\n" {
		t.Errorf("got %q: %v", line, err)
	}
}

func testSlotIsFreed(t *testing.T, g *testbed.Gateway, w *testbed.Witness) {
	g.MustFailWith(call{Target: "hasty?hold", Tag: "first"}, wire.Timeout)
	g.MustRunOn("f", "", "first")

	running := func(n int) func() bool {
		return func() bool { now, _ := w.Running("first"); return now == n }
	}
	testbed.Await(t, "the function to see the timeout", running(0))
	ctx, hangUp := context.WithCancel(t.Context())
	go g.Send(g.Request(ctx, call{Target: "f?hold", Tag: "first", Body: []byte("x")}))
	testbed.Await(t, "the call to run", running(1))
	hangUp()
	testbed.Await(t, "the function to see the caller go", running(0))
	g.MustRunOn("f", "first", "first")
}

func TestTagSources(t *testing.T) {
	t.Parallel()
	config := callsConfig + "tag_from: [header, query, body]\n"
	s, w := upWithWitness(t, config, callsScript)
	for _, c := range []struct {
		call   call
		worker string
	}{
		{call{Target: "f?tag=second"}, "second"},
		{call{Target: "f?tag=50%25%20%22off%22%20%3Cb%3E"}, "second"},
		{call{Target: "f?tag=second", Tag: "first"}, "first"},
		{call{Target: "f", Body: []byte(`{"n": 1, "tag": "second"}`)}, "second"},
		{call{Target: "f?tag=first", Body: []byte(`{"tag": "second"}`)}, "first"},
		{call{Target: "f", Body: []byte(`{"pad": "` + strings.Repeat("x", 3<<20) + `", "tag": "second"}`)}, "second"},
		{call{Target: "f", Body: []byte(`not JSON`)}, "first"},
	} {
		if reply := s.Do(c.call); !reply.OK() || reply.Worker != c.worker {
			t.Errorf("%s %.40s should run on %s: %s", c.call.Target, c.call.Body, c.worker, reply)
		}
	}
	for _, query := range []string{"tag=nope", "t%61g=nope", "tag=first&tag=second", "tag=%0D%0A", "tag=%00", "tag=%ff"} {
		s.MustFailWith(call{Target: "f?" + query}, wire.UnknownTag)
	}
	s.MustFailWith(call{
		Target: "f?tag=nope", Method: "GET", Header: http.Header{"Connection": {"Upgrade"}, "Upgrade": {"websocket"}},
	}, wire.UnknownTag)
	for _, tag := range []string{`7`, `true`, `"` + strings.Repeat("x", 5000) + `"`} {
		s.MustFailWith(call{Target: "f", Body: []byte(`{"tag": ` + tag + `}`)}, wire.UnknownTag)
	}
	s.MustFailWith(call{Target: "f", Body: []byte(`{"tag": "nope"}`)}, wire.UnknownTag)
	s.MustFailWith(call{Target: "pinned", Body: []byte(`{"tag": "second"}`)}, wire.TagConflict)

	s.Save(files{"tappet.yaml": fmt.Sprintf(callsConfig+"unknown_tag: default\nmax_body: 1KiB\n", w.URL)})
	s.MustRunOn("f", "nope", "first")
	s.MustRunOn("f?tag=second", "", "first")
	s.MustFailWith(call{Target: "pinned", Tag: "nope"}, wire.TagConflict)
	s.MustFailWith(call{Target: "f", Body: make([]byte, 1025)}, wire.TooLarge)
}
