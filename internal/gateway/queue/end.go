package queue

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"time"

	"tappet/internal/gateway/queue/callstore"
	"tappet/internal/protocol/queued"
	"tappet/internal/protocol/wire"
)

// keptForOperators is how long a call that ended badly is kept.
const keptForOperators = 7 * 24 * time.Hour

// put writes a change. A call for which nothing is left to do is given its time to stay.
func (q *Queue) put(ctx context.Context, r *callstore.Record) error {
	r.Owner = q.owner
	var keep time.Duration
	if r.IsSettled() {
		keep = q.release.Load().async(r.Function).Keep
		if r.State != queued.Succeeded && r.State != queued.Cancelled {
			keep = max(keep, keptForOperators)
		}
	}
	return q.store.Put(ctx, r, keep)
}

func (q *Queue) expire(r *callstore.Record) error {
	q.mu.Lock()
	if l := q.index.lanes[laneKey{r.Function, r.Tag}]; l != nil && r.Attempts == 0 {
		r.Message = cmp.Or(l.blocked, r.Message)
	}
	q.mu.Unlock()
	r.Message = strings.TrimSuffix("it was still waiting at its max_age: "+r.Message, ": ")
	return q.end(r, queued.Expired)
}

const callbackPending, callbackDelivered = "pending", "delivered"

// end stores the final state together with what is owed, so that a crash loses neither.
func (q *Queue) end(r *callstore.Record, state queued.State) error {
	async := q.release.Load().async(r.Function)
	request := r.Request
	r.State = state
	r.Ended = time.Now().UTC()
	r.Due = r.Ended
	switch state {
	case queued.Succeeded:
		r.FollowUp = async.OnSuccess
		r.Request = &callstore.Message{Header: eventHeader(request.Header)}
	case queued.Cancelled:
		r.Error, r.Message = "", ""
	default:
		r.FollowUp = async.OnFailure
	}
	if r.CallbackURL != "" {
		r.Callback = callbackPending
	}
	r.Owes = r.FollowUp != "" || r.CallbackURL != ""
	if err := q.put(q.ctx, r); err != nil {
		return err
	}
	q.mu.Lock()
	q.ended[string(state)]++
	q.mu.Unlock()
	if state == queued.Succeeded {
		q.store.DropBody(q.ctx, request.Body)
	}
	if r.FollowUp != "" {
		// That is quick. A callback may not be, and must not take a call's place in its lane.
		return q.makeFollowUp(r)
	}
	return nil
}

// eventHeader has what says which event a call is about. Follow-ups get that too.
func eventHeader(header http.Header) http.Header {
	kept := http.Header{}
	for name, values := range header {
		if strings.HasPrefix(name, "Ce-") || name == "Traceparent" {
			kept[name] = values
		}
	}
	return kept
}

// payDebt makes the next thing that a call which has ended still owes.
func (q *Queue) payDebt(r *callstore.Record) error {
	if r.FollowUp != "" {
		return q.makeFollowUp(r)
	}
	return q.makeCallback(r)
}

// outcomeOf returns what a callback or a follow-up is sent: the function's reply, or else the call's description.
func (q *Queue) outcomeOf(
	r *callstore.Record,
	withReply bool,
) (header http.Header, body io.ReadCloser, size int64, err error) {
	header = eventHeader(r.Request.Header)
	header.Set("X-Call-State", string(r.State))
	header.Set("X-Function-Name", r.Function)
	if r.Status != 0 {
		header.Set("X-Function-Status", strconv.Itoa(r.Status))
	}
	if !withReply || r.Reply == nil {
		header.Set("Content-Type", "application/json")
		text, err := json.Marshal(r.Call)
		return header, io.NopCloser(bytes.NewReader(text)), int64(len(text)), err
	}
	for _, name := range []string{"Content-Type", "Content-Encoding", "Content-Language"} {
		if values := r.Reply.Header[name]; values != nil {
			header[name] = values
		}
	}
	body, err = q.store.OpenBody(q.ctx, r.Reply.Body)
	return header, body, r.Reply.Body.Size, err
}

// makeFollowUp gives it a key that follows from this call's, so that it is made once however often this is tried.
func (q *Queue) makeFollowUp(r *callstore.Record) error {
	header, body, _, err := q.outcomeOf(r, r.State == queued.Succeeded)
	if err != nil {
		return err
	}
	defer body.Close()
	header.Set("X-Previous-Call-Id", r.ID)
	next, _, err := q.add(q.ctx, q.release.Load(), Request{
		Function: r.FollowUp, InheritedTag: r.Tag, Header: header, Body: body, Caller: r.Caller,
		Unique: fmt.Sprint("follow-up ", r.Key, " ", r.Retried, " ", r.Position), order: r.Order,
	})
	if err != nil {
		return err
	}
	r.Next = next.ID
	r.FollowUp = ""
	r.Owes = r.Callback == callbackPending
	return q.put(q.ctx, r)
}

var callbacks = &http.Client{
	Timeout:       30 * time.Second,
	CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
}

func (q *Queue) makeCallback(r *callstore.Record) error {
	const mostTries = 10
	err := q.post(r)
	switch r.CallbackTries++; {
	case err == nil:
		r.Callback = callbackDelivered
	case r.CallbackTries == mostTries:
		r.Callback = fmt.Sprintf("given up: %.300v", err)
	default:
		r.Due = time.Now().UTC().Add(time.Second << r.CallbackTries)
	}
	r.Owes = r.Callback == callbackPending
	return q.put(q.ctx, r)
}

func (q *Queue) post(r *callstore.Record) error {
	header, body, size, err := q.outcomeOf(r, true)
	if err != nil {
		return err
	}
	defer body.Close()
	request, err := http.NewRequestWithContext(q.ctx, http.MethodPost, r.CallbackURL, body)
	if err != nil {
		return err
	}
	request.Header = header
	request.ContentLength = size
	header.Set(wire.CallIDHeader, r.ID)
	if !r.Started.IsZero() {
		header.Set("X-Duration-Seconds", fmt.Sprintf("%f", r.Ended.Sub(r.Started).Seconds()))
	}
	response, err := callbacks.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode >= http.StatusMultipleChoices {
		return fmt.Errorf("it answered %s", response.Status)
	}
	return nil
}
