package queue

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"tappet/internal/gateway/queue/callstore"
	"tappet/internal/protocol/queued"
	"tappet/internal/protocol/wire"
	"tappet/internal/spec"
)

// ServeHTTP takes requests from the gateway's Envoy, which has checked their callers, tags and limits.
func (q *Queue) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	switch {
	case r.Header.Get(wire.QueuedTagHeader) != "":
		q.serveNewCall(w, r)
	case strings.HasPrefix(r.URL.Path, wire.CallsPrefix):
		q.serveCall(w, r)
	default:
		q.serveActivation(w, r)
	}
}

func (q *Queue) serveNewCall(w http.ResponseWriter, r *http.Request) {
	if err := q.Await(r.Context()); err != nil {
		wire.QueueDown.Write(w, err.Error())
		return
	}
	current := q.releaseAt(r.Context(), wire.Number(r.Header.Get(wire.VersionHeader)))
	request, failure, message := readRequest(r, current)
	if message != "" {
		failure.Write(w, message)
		return
	}
	call, _, err := q.accept(r.Context(), current, request)
	switch {
	case errors.As(err, new(*http.MaxBytesError)):
		wire.TooLarge.Write(w, "the request body is larger than the max_body setting")
	case errors.Is(err, ErrFull):
		wire.FullQueue.Write(w, err.Error())
	case errors.Is(err, errInDoubt):
		wire.Timeout.Write(w, fmt.Sprintf("%v; ask for %s%s", err, wire.CallsPrefix, call.ID))
	case err != nil:
		wire.QueueDown.Write(w, err.Error())
	default:
		w.Header().Set("Location", r.Header.Get(wire.OuterPrefixHeader)+wire.CallsPrefix+call.ID)
		w.Header().Set(wire.CallIDHeader, call.ID)
		answer := queued.Accepted{ID: call.ID}
		if spec.PlatformKind(r.Header.Get(wire.AsyncHeader)) == spec.OpenWhisk {
			answer.ActivationID = activationID(call)
		}
		writeJSON(w, http.StatusAccepted, answer)
	}
}

// readRequest returns a message unless the request is in order.
func readRequest(r *http.Request, current *release) (request Request, failure wire.Failure, message string) {
	name, path, _ := wire.SplitTarget(r.RequestURI)
	request = Request{
		Function: name, Tag: r.Header.Get(wire.QueuedTagHeader), Pinned: r.Header.Get(wire.NamedTagHeader) == "",
		Method: r.Method, Host: r.Host, Path: path, Header: storedHeader(r.Header),
		Body:   http.MaxBytesReader(nil, r.Body, wire.Number(r.Header.Get(wire.MaxBodyHeader))),
		Caller: r.Header.Get(wire.CallerHeader), Unique: r.Header.Get(wire.IdempotencyHeader),
		Order: r.Header.Get(wire.OrderHeader), CallbackURL: r.Header.Get(wire.CallbackHeader),
	}
	var err error
	if delay := r.Header.Get(wire.DelayHeader); delay != "" {
		request.Delay, err = time.ParseDuration(delay)
	}
	switch _, exists := current.function(name); {
	case !exists:
		// The gateway looks functions up without regard to case.
		return request, wire.UnknownFunction, fmt.Sprintf("no function is named %q", name)
	case r.Method != http.MethodPost && r.Method != http.MethodPut:
		return request, wire.Failure{Code: wire.BadRequest.Code, Status: http.StatusMethodNotAllowed},
			"an asynchronous call is a POST or a PUT"
	case err != nil || request.Delay < 0 || request.Delay > spec.LongestWait:
		return request, wire.BadRequest, wire.DelayHeader + " takes a duration of up to 720h, such as 90s"
	case request.CallbackURL != "" && !spec.AllowsCallback(current.callbacks, request.CallbackURL):
		return request, wire.Forbidden, `the callback's URL is not under any of the gateway's "callbacks"`
	}
	return request, failure, ""
}

// unstored are credentials, and what is only about this request's journey.
var unstored = []string{
	"authorization", "proxy-authorization", "cookie", "x-api-key",
	"connection", "upgrade", "te", "expect", "content-length", "accept-encoding", "grpc-timeout",
	wire.TagHeader, wire.DelayHeader, wire.CallbackHeader, wire.CallIDHeader,
}

// passedOn are those of our own headers that say who called, and by what path.
var passedOn = []string{
	wire.ClientHeader,
	wire.KeyNameHeader,
	wire.SubjectHeader,
	wire.PrefixHeader,
	wire.OuterPrefixHeader,
	wire.RefererHeader,
}

func storedHeader(header http.Header) http.Header {
	stored := maps.Clone(header)
	maps.DeleteFunc(stored, func(name string, _ []string) bool {
		name = strings.ToLower(name)
		return slices.Contains(unstored, name) || spec.ReservedHeader(name) && !slices.Contains(passedOn, name)
	})
	return stored
}

// find returns a call that the request's caller made. If there is none, it has answered.
func (q *Queue) find(w http.ResponseWriter, r *http.Request, id string) *callstore.Record {
	key, gateway := queued.SplitID(id)
	var record *callstore.Record
	err := callstore.ErrNotFound
	if key != "" && q.IsNeeded() {
		ctx, cancel := context.WithTimeout(r.Context(), 15*time.Second)
		defer cancel()
		if err = q.Await(ctx); err == nil {
			record, err = q.store.Get(ctx, key)
		}
	}
	switch {
	case err == nil && record.Trigger == "" && record.Caller == r.Header.Get(wire.CallerHeader):
		return record
	case err != nil && !errors.Is(err, callstore.ErrNotFound):
		wire.QueueDown.Write(w, err.Error())
	case err != nil && gateway != "" && gateway != q.options.Label:
		wire.HeldElsewhere.WriteBody(w, map[string]string{
			"error": wire.HeldElsewhere.Code, "gateway": gateway,
			"message": fmt.Sprintf("this queue does not have the call: the gateway %.70q took it", gateway),
		})
	default:
		wire.UnknownCall.Write(w, "you have no call with this id; one that has ended is kept only for a while")
	}
	return nil
}

func (q *Queue) serveCall(w http.ResponseWriter, r *http.Request) {
	id, wantsResult := strings.CutSuffix(strings.TrimPrefix(r.URL.Path, wire.CallsPrefix), "/result")
	cancels := r.Method == http.MethodDelete && !wantsResult
	if !cancels && r.Method != http.MethodGet {
		wire.Failure{Code: wire.BadRequest.Code, Status: http.StatusMethodNotAllowed}.Write(w,
			"a call takes GET and DELETE, and its result GET")
		return
	}
	for record := q.find(w, r, id); record != nil; record = q.find(w, r, id) {
		var refused string
		var err error
		if cancels {
			refused, err = q.cancelCall(record)
		}
		switch {
		case errors.Is(err, callstore.ErrConflict):
			continue
		case err != nil:
			wire.QueueDown.Write(w, err.Error())
		case refused != "":
			wire.WrongState.Write(w, "the call "+refused)
		case wantsResult:
			q.writeResult(w, r, record)
		default:
			writeJSON(w, http.StatusOK, q.describe(record.Call))
		}
		return
	}
}

// writeResult gives what a synchronous call would have got.
func (q *Queue) writeResult(w http.ResponseWriter, r *http.Request, record *callstore.Record) {
	w.Header().Set("X-Call-State", string(record.State))
	switch {
	case !record.State.IsFinal():
		w.Header().Set("Retry-After", "1")
		wire.WrongState.Write(w, "the call has no result yet: it is "+string(record.State))
		return
	case record.Reply == nil && record.State == queued.Failed && record.Status >= http.StatusBadRequest:
		wire.Failure{Code: record.Error, Status: record.Status}.Write(w, record.Message)
		return
	case record.Reply == nil:
		wire.NoResult.Write(w, strings.TrimSuffix(
			fmt.Sprintf("the call is %s, and has no result: %s", record.State, record.Message), ": "))
		return
	}
	body, err := q.store.OpenBody(r.Context(), record.Reply.Body)
	if err != nil {
		wire.QueueDown.Write(w, "the result cannot be read: "+err.Error())
		return
	}
	defer body.Close()
	w.Header()["Content-Type"] = nil
	maps.Copy(w.Header(), record.Reply.Header)
	w.WriteHeader(record.Status)
	if _, err := io.Copy(w, body); err != nil {
		panic(http.ErrAbortHandler)
	}
}

func writeJSON(w http.ResponseWriter, status int, body any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body)
}
