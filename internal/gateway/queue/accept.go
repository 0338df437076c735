package queue

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"

	"tappet/internal/gateway/queue/callstore"
	"tappet/internal/protocol/queued"
	"tappet/policy"
)

// Request asks for an asynchronous call.
type Request struct {
	Function string
	// Tag is the one that was chosen for the call. Without it, the function's pin counts, and then InheritedTag.
	Tag, InheritedTag string
	// Pinned says that Tag is the function's pin, if that has one.
	Pinned bool
	// Method defaults to POST. Path is what follows the function's name.
	Method, Host, Path string
	Header             http.Header
	Body               io.Reader

	Caller, Trigger string
	// Unique makes a repeat return the first call, for as long as that is kept. Calls with one Order run one by one.
	Unique, Order string
	Delay         time.Duration
	CallbackURL   string

	// order is that of the call which this one follows.
	order string
}

// ErrFull says that nothing has been stored, and that there may be room later.
var ErrFull = errors.New("the queue is full")

// errInDoubt is for a write that got no answer.
var errInDoubt = errors.New("the queue did not answer, and may have stored the call")

// Accept returns once the call is on disk. If it was not new, the call is the first one with its Unique.
func (q *Queue) Accept(ctx context.Context, request Request) (call queued.Call, isNew bool, err error) {
	return q.accept(ctx, q.release.Load(), request)
}

func (q *Queue) accept(ctx context.Context, current *release, request Request) (queued.Call, bool, error) {
	if err := q.Await(ctx); err != nil {
		return queued.Call{}, false, err
	}
	if err := q.space.check(); err != nil {
		// A repeat takes no room.
		if request.Unique != "" && errors.Is(err, ErrFull) {
			if first, getErr := q.store.Get(ctx, keyOf(request)); getErr == nil {
				return first.Call, false, nil
			}
		}
		return queued.Call{}, false, err
	}
	return q.add(ctx, current, request)
}

func hash(parts ...string) string {
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%q", parts)))[:queued.KeyLength]
}

func keyOf(request Request) string {
	if request.Unique == "" {
		return hash(rand.Text())
	}
	return hash(request.Caller, request.Trigger, request.Function, request.Unique)
}

func orderOf(request Request) string {
	switch {
	case request.order != "":
		return hash(request.Function, request.order)
	case request.Order != "":
		return hash(request.Caller, request.Trigger, request.Function, request.Order)
	}
	return ""
}

// add stores a call whether or not the queue is full.
func (q *Queue) add(ctx context.Context, current *release, request Request) (queued.Call, bool, error) {
	f, _ := current.function(request.Function)
	now := time.Now().UTC().Truncate(time.Millisecond)
	r := &callstore.Record{
		Key: keyOf(request), Caller: request.Caller, CallbackURL: request.CallbackURL,
		Pinned: f.Tag != "" && (request.Pinned || request.Tag == ""),
	}
	r.Order = orderOf(request)
	r.Call = queued.Call{
		ID:       r.Key + "." + q.options.Label,
		State:    queued.Queued,
		Function: request.Function,
		Trigger:  request.Trigger,
		Tag: cmp.Or(
			request.Tag,
			f.Tag,
			request.InheritedTag,
			policy.DefaultTag,
		),
		Project:  current.projectOf(request.Function),
		Accepted: now,
		Due:      now.Add(request.Delay),
		Expires:  now.Add(request.Delay + f.AsyncOrDefault().MaxAge),
	}
	body, err := q.store.PutBody(ctx, r.Key, request.Body)
	if err != nil {
		return queued.Call{}, false, fmt.Errorf("store the body: %w", err)
	}
	r.Request = &callstore.Message{
		Method: cmp.Or(request.Method, http.MethodPost), Host: request.Host, Path: request.Path,
		Header: request.Header, Body: body,
	}
	// It is longer than a cluster takes to elect a leader.
	writing, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	switch err := q.put(writing, r); {
	case err == nil:
		q.space.took(body.Size)
		return r.Call, true, nil
	case !errors.Is(err, callstore.ErrConflict):
		return r.Call, false, fmt.Errorf("%w: %w", errInDoubt, err)
	}
	// Without a Unique, the conflict is with this very call, which another gateway has claimed already.
	first, err := q.store.Get(writing, r.Key)
	if err != nil {
		return r.Call, false, fmt.Errorf("%w: %w", errInDoubt, err)
	}
	if first.Request.Body.Object != body.Object {
		q.store.DropBody(writing, body)
	}
	return first.Call, request.Unique == "", nil
}

// IsBusy reports whether a call with the request's Order has yet to end.
func (q *Queue) IsBusy(request Request) bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	return len(q.index.orders[orderOf(request)]) > 0
}
