package contract

import (
	"context"
	"crypto/rand"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"strconv"
	"sync"
)

// maxPayload bounds a call or a result that has to be translated, and so held whole.
const maxPayload = 16 << 20

var errTooLarge = fmt.Errorf("it is larger than %d MiB", maxPayload>>20)

// Adapter takes ordinary HTTP calls, one at a time, for a program that wants them in another form.
type Adapter struct {
	// available returns once the program can take a call, or says why it never will.
	available func(context.Context) error
	servers   []*http.Server
	pipes     pipeListener
}

func newAdapter(call http.HandlerFunc, available func(context.Context) error) *Adapter {
	a := &Adapter{available: available, pipes: pipeListener{accepted: make(chan net.Conn), closed: make(chan struct{})}}
	a.serve(&a.pipes, call)
	return a
}

func (a *Adapter) serve(listener net.Listener, handler http.Handler) {
	server := &http.Server{Handler: handler, ErrorLog: log.New(io.Discard, "", 0)}
	a.servers = append(a.servers, server)
	go func() { _ = server.Serve(listener) }()
}

// Dial returns a connection for one call. If it fails, the instance is of no more use.
func (a *Adapter) Dial(ctx context.Context) (net.Conn, error) {
	if err := a.available(ctx); err != nil {
		return nil, err
	}
	ours, theirs := net.Pipe()
	select {
	case a.pipes.accepted <- theirs:
		return ours, nil
	case <-a.pipes.closed:
		return nil, net.ErrClosed
	}
}

// Close breaks off any call.
func (a *Adapter) Close() {
	for _, server := range a.servers {
		_ = server.Close()
	}
	_ = a.pipes.Close()
}

type pipeListener struct {
	accepted chan net.Conn
	closed   chan struct{}
	closing  sync.Once
}

func (l *pipeListener) Accept() (net.Conn, error) {
	select {
	case conn := <-l.accepted:
		return conn, nil
	case <-l.closed:
		return nil, net.ErrClosed
	}
}

func (l *pipeListener) Close() error {
	l.closing.Do(func() { close(l.closed) })
	return nil
}

func (l *pipeListener) Addr() net.Addr { return &net.UnixAddr{Net: "pipe"} }

func readPayload(r io.Reader) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(r, maxPayload+1))
	if len(data) > maxPayload {
		return nil, errTooLarge
	}
	return data, err
}

// readCall returns the call's body. If it cannot, it has answered.
func readCall(w http.ResponseWriter, r *http.Request) ([]byte, bool) {
	body, err := readPayload(r.Body)
	if errors.Is(err, errTooLarge) {
		replyError(w, http.StatusRequestEntityTooLarge, "this function cannot take the body: "+err.Error())
	} else if err != nil {
		panic(http.ErrAbortHandler)
	}
	return body, err == nil
}

// reply ends the connection too, so that each call asks Dial whether the program is available.
func reply(w http.ResponseWriter, status int, body []byte) {
	w.Header().Set("Connection", "close")
	w.Header().Set("Content-Length", strconv.Itoa(len(body)))
	w.Header().Del("Transfer-Encoding")
	w.WriteHeader(status)
	_, _ = w.Write(body)
}

func replyJSON(w http.ResponseWriter, status int, body []byte) {
	w.Header().Set("Content-Type", "application/json")
	reply(w, status, body)
}

func replyError(w http.ResponseWriter, status int, message string) {
	body, _ := json.Marshal(map[string]string{"error": message})
	replyJSON(w, status, body)
}

// newID returns 32 hexadecimal digits, which each contract formats as its platform does.
func newID() string {
	var id [16]byte
	_, _ = rand.Read(id[:])
	return hex.EncodeToString(id[:])
}
