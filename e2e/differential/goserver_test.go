package differential

import (
	"bytes"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"

	"tappet/internal/testbed"
)

// server plays scripts, and remembers the requests. A request names its script in testbed.IDHeader.
type server interface {
	// name is also that of its function.
	name() string
	address() string
	speaks(protocol) bool
	expect(id string, reply script)
	// saw waits for the end of a request that has begun. It returns nil for one that has not.
	saw(id string) view
}

const (
	// fixedDate keeps a server's clock out of the comparison.
	fixedDate = "Mon, 01 Jan 2024 00:00:00 GMT"
	earlyLink = "</a.css>; rel=preload"
)

// goServer is net/http with its defaults, and HTTP/2 without TLS.
type goServer struct {
	*httptest.Server
	// reached counts the requests of which any byte arrived, even those that net/http then refused.
	reached atomic.Int64
	// scripts holds a script for each id, and results a chan view.
	scripts, results sync.Map
}

func newGoServer(t *testing.T) *goServer {
	s := &goServer{}
	s.Server = httptest.NewUnstartedServer(s)
	s.Config.ErrorLog = testbed.Quiet
	s.Config.Protocols = new(http.Protocols)
	s.Config.Protocols.SetHTTP1(true)
	s.Config.Protocols.SetUnencryptedHTTP2(true)
	s.Config.ConnState = func(_ net.Conn, state http.ConnState) {
		if state == http.StateActive {
			s.reached.Add(1)
		}
	}
	s.Start()
	t.Cleanup(s.Close)
	return s
}

func (s *goServer) name() string                   { return "go" }
func (s *goServer) address() string                { return s.Listener.Addr().String() }
func (s *goServer) speaks(protocol) bool           { return true }
func (s *goServer) expect(id string, reply script) { s.scripts.Store(id, reply) }

func (s *goServer) saw(id string) view {
	result, ok := s.results.LoadAndDelete(id)
	if !ok {
		return nil
	}
	return <-result.(chan view)
}

func (s *goServer) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	id := r.Header.Get(testbed.IDHeader)
	stored, ok := s.scripts.LoadAndDelete(id)
	if !ok {
		http.Error(w, "no script, or a second run", http.StatusNotImplemented)
		return
	}
	reply := stored.(script)
	result := make(chan view, 1)
	s.results.Store(id, result)
	readAt := func(moment string) {
		if reply.Early != moment {
			return
		}
		if moment != "" {
			_ = http.NewResponseController(w).Flush()
		}
		result <- readRequest(r)
	}
	if reply.Early != "" {
		_ = http.NewResponseController(w).EnableFullDuplex()
	}
	readAt("")
	for _, status := range reply.Interim {
		w.Header().Set("Link", earlyLink)
		w.WriteHeader(status)
		w.Header().Del("Link")
	}
	body := bytes.Repeat([]byte("0123456789"), reply.Size/10+1)[:reply.Size]
	if reply.Framing == "close" && r.ProtoMajor == 1 {
		replyAndClose(w, reply, body)
		return
	}
	writeHead(w, reply)
	readAt("head")
	_, _ = w.Write(body)
	for _, f := range reply.Trailer {
		w.Header().Add(http.TrailerPrefix+string(f.Name), string(f.Value))
	}
	readAt("all")
}

func readRequest(r *http.Request) view {
	saw := view{"method": {r.Method}, "target": {r.RequestURI}, "header host": {r.Host}}
	body, err := io.ReadAll(r.Body)
	saw.addBody(body)
	saw.addError(withoutAddresses(err))
	for section, header := range map[string]http.Header{"header": r.Header, "trailer": r.Trailer} {
		for name, values := range header {
			for _, value := range values {
				saw.addField(section, name, value)
			}
		}
	}
	return saw
}

func writeHead(w http.ResponseWriter, reply script) {
	// A nil value stops net/http from guessing one.
	w.Header()["Content-Type"] = nil
	w.Header().Set("Date", fixedDate)
	for _, f := range reply.Header {
		w.Header().Add(string(f.Name), string(f.Value))
	}
	if reply.Framing == "length" {
		w.Header().Set("Content-Length", strconv.Itoa(reply.Size))
	}
	w.WriteHeader(reply.Status)
	if reply.Framing != "length" {
		_ = http.NewResponseController(w).Flush()
	}
}

func replyAndClose(w http.ResponseWriter, reply script, body []byte) {
	conn, buffered, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return
	}
	defer conn.Close()
	fmt.Fprintf(buffered, "HTTP/1.1 %d Fine\r\nDate: %s\r\n", reply.Status, fixedDate)
	writeFields(buffered, reply.Header)
	_, _ = buffered.Write(body)
	_ = buffered.Flush()
}
