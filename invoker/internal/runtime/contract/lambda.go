package contract

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/http"
	"strconv"
	"sync"
	"time"

	"tappet/internal/spec"
)

// RuntimeAPIVariable tells a Lambda runtime the address to ask for its calls.
const RuntimeAPIVariable = "AWS_LAMBDA_RUNTIME_API"

// maxReset is how long a runtime may take, after one call, to ask for the next.
const maxReset = 5 * time.Second

// Handler is what a Lambda runtime is running.
type Handler struct {
	Name, Region string
	Event        spec.Event
	// Timeout gives the deadline of a call that is sent now.
	Timeout func() time.Duration
}

type lambda struct {
	Handler
	program    Program
	pending    chan *invocation
	initFailed chan []byte

	mu sync.Mutex
	// polling is closed while the runtime waits for a call.
	polling chan struct{}
	pollers int
	current *invocation
}

type invocation struct {
	id       string
	event    []byte
	deadline time.Time
	result   chan result
	// ended is closed once nobody waits for the result.
	ended <-chan struct{}
}

type result struct {
	payload []byte
	failed  bool
	err     error
	// stream replaces the rest.
	stream *stream
}

// Lambda serves the Runtime API, and returns once the program asks for its first call.
// Its errors are worded to follow the program's name.
func Lambda(ctx context.Context, program Program, api net.Listener, handler Handler) (*Adapter, error) {
	l := &lambda{
		Handler:    handler,
		program:    program,
		pending:    make(chan *invocation),
		initFailed: make(chan []byte, 1),
		polling:    make(chan struct{}),
	}
	const prefix = " /2018-06-01/runtime/"
	routes := http.NewServeMux()
	routes.HandleFunc("GET"+prefix+"invocation/next", l.next)
	routes.HandleFunc("POST"+prefix+"invocation/{id}/response", func(w http.ResponseWriter, r *http.Request) {
		l.finish(w, r, false)
	})
	routes.HandleFunc("POST"+prefix+"invocation/{id}/error", func(w http.ResponseWriter, r *http.Request) {
		l.finish(w, r, true)
	})
	routes.HandleFunc("POST"+prefix+"init/error", l.failInit)
	adapter := newAdapter(l.invoke, func(ctx context.Context) error {
		// A runtime exits after reporting a panic. Waiting for its poll keeps the next call from being lost with it.
		ctx, cancel := context.WithTimeout(ctx, maxReset)
		defer cancel()
		return l.awaitPoll(ctx)
	})
	adapter.serve(api, routes)
	if err := l.awaitPoll(ctx); err != nil {
		adapter.Close()
		return nil, err
	}
	return adapter, nil
}

func (l *lambda) awaitPoll(ctx context.Context) error {
	l.mu.Lock()
	polling := l.polling
	l.mu.Unlock()
	select {
	case <-polling:
		return nil
	case report := <-l.initFailed:
		return fmt.Errorf("reported an error at its start: %s", report)
	case <-l.program.Done():
		if len(l.initFailed) > 0 {
			return fmt.Errorf("reported an error at its start: %s", <-l.initFailed)
		}
		return errors.New("ended before it asked the Runtime API for a call: " + l.program.Outcome())
	case <-ctx.Done():
		return tooLate(ctx, errors.New("did not ask the Runtime API for a call"))
	}
}

func (l *lambda) failInit(w http.ResponseWriter, r *http.Request) {
	report, _ := readPayload(r.Body)
	select {
	case l.initFailed <- bytes.TrimSpace(report):
	default:
	}
	accept(w)
}

func accept(w http.ResponseWriter) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(http.StatusAccepted)
	_, _ = w.Write([]byte(`{"status":"OK"}`))
}

func (l *lambda) next(w http.ResponseWriter, r *http.Request) {
	l.mu.Lock()
	l.pollers++
	if l.pollers == 1 {
		close(l.polling)
	}
	l.mu.Unlock()
	var call *invocation
	select {
	case call = <-l.pending:
	case <-r.Context().Done():
	}
	l.mu.Lock()
	l.pollers--
	if l.pollers == 0 {
		l.polling = make(chan struct{})
	}
	if call != nil {
		l.current = call
	}
	l.mu.Unlock()
	if call == nil {
		return
	}
	header := w.Header()
	header.Set("Content-Type", "application/json")
	header.Set("Content-Length", strconv.Itoa(len(call.event)))
	header.Set("Lambda-Runtime-Aws-Request-Id", call.id)
	header.Set("Lambda-Runtime-Deadline-Ms", strconv.FormatInt(call.deadline.UnixMilli(), 10))
	header.Set("Lambda-Runtime-Invoked-Function-Arn", "arn:aws:lambda:"+l.Region+":000000000000:function:"+l.Name)
	header.Set("Lambda-Runtime-Trace-Id", fmt.Sprintf("Root=1-%08x-%.24s;Sampled=0", time.Now().Unix(), newID()))
	_, _ = w.Write(call.event)
}

func (l *lambda) finish(w http.ResponseWriter, r *http.Request, failed bool) {
	l.mu.Lock()
	call := l.current
	known := call != nil && call.id == r.PathValue("id")
	if known {
		l.current = nil
	}
	l.mu.Unlock()
	if !known {
		replyError(w, http.StatusBadRequest, "no call under way has this id")
		return
	}
	if !failed && isStreamed(r) {
		passStream(call, r)
		accept(w)
		return
	}
	payload, err := readPayload(r.Body)
	if report, broke := trailingError(r); broke {
		payload, failed = report, true
	}
	call.result <- result{payload: payload, failed: failed, err: err}
	if errors.Is(err, errTooLarge) {
		replyError(w, http.StatusRequestEntityTooLarge, err.Error())
		return
	}
	accept(w)
}

func (l *lambda) invoke(w http.ResponseWriter, r *http.Request) {
	body, ok := readCall(w, r)
	if !ok {
		return
	}
	id := newID()
	id = id[:8] + "-" + id[8:12] + "-" + id[12:16] + "-" + id[16:20] + "-" + id[20:]
	event, err := encodeEvent(l.Event, id, r, body)
	if err != nil {
		replyError(w, http.StatusBadRequest, err.Error())
		return
	}
	call := &invocation{id, event, time.Now().Add(l.Timeout()), make(chan result, 1), r.Context().Done()}
	for pending := l.pending; ; pending = nil {
		select {
		case pending <- call:
			continue
		case result := <-call.result:
			l.answer(w, id, result)
			return
		case <-l.program.Done():
		case <-r.Context().Done():
		}
		if len(call.result) == 0 {
			panic(http.ErrAbortHandler)
		}
	}
}

func (l *lambda) answer(w http.ResponseWriter, id string, result result) {
	w.Header().Set("X-Amzn-Requestid", id)
	switch {
	case result.stream != nil:
		result.stream.relay(w)
	case errors.Is(result.err, errTooLarge):
		replyError(w, http.StatusBadGateway, "the handler's result was dropped: "+result.err.Error())
	case result.err != nil:
		panic(http.ErrAbortHandler)
	case result.failed:
		replyHandlerError(w, result.payload)
	default:
		status, header, body, err := decodeResult(l.Event, result.payload)
		if err != nil {
			replyBadResult(w, err)
			return
		}
		maps.Copy(w.Header(), header)
		reply(w, status, body)
	}
}

func replyHandlerError(w http.ResponseWriter, report []byte) {
	w.Header().Set("X-Amz-Function-Error", "Unhandled")
	replyJSON(w, http.StatusBadGateway, report)
}

func replyBadResult(w http.ResponseWriter, err error) {
	replyError(w, http.StatusBadGateway, "the handler's result is not an HTTP response: "+err.Error())
}
