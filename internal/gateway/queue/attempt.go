package queue

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"time"

	"tappet/internal/gateway/queue/callstore"
	"tappet/internal/protocol/queued"
	"tappet/internal/protocol/wire"
)

// attempt is one try to run a call.
type attempt struct {
	*Queue
	// probes says that the lane is blocked. Unblock is called once a probe has found a worker.
	probes  bool
	unblock func()
	// refusal says why nothing ran, if that is for lack of a worker.
	refusal string
}

func (a *attempt) run(r *callstore.Record) error {
	if !time.Now().Before(r.Expires) {
		return a.expire(r)
	}
	current := a.release.Load()
	tag, obstacle := current.tagOf(r)
	if obstacle == "" && a.probes {
		if obstacle = a.probe(r, tag); obstacle == "" {
			a.unblock()
		}
	}
	if a.refusal = obstacle; obstacle != "" {
		return nil
	}
	body, err := a.store.OpenBody(a.ctx, r.Request.Body)
	if errors.Is(err, callstore.ErrNotFound) {
		a.reportDamage("the body of the call " + r.ID + " has been lost")
		r.Error, r.Message = wire.QueueDown.Code, "its body has been lost"
		return a.end(r, queued.Failed)
	} else if err != nil {
		return err
	}
	defer body.Close()
	if err := a.claim(r); err != nil {
		return err
	}
	var more map[string]string
	if r.Failures > 0 && r.Failures >= current.async(r.Function).Retries {
		more = map[string]string{wire.BackgroundHeader: wire.LastAttempt}
	}
	response, err := a.send(a.ctx, r, tag, body, more)
	if dial, is := errors.AsType[*net.OpError](err); is && dial.Op == "dial" {
		return a.putBack(r, wire.NoWorker.Code, "the gateway's Envoy is not running")
	} else if err != nil {
		return a.lost(r, "the connection to the gateway's Envoy was lost")
	}
	defer response.Body.Close()
	return a.takeReply(r, response, current.maxBody())
}

// tagOf returns the tag under which the call runs now, or else why it must wait.
// A call that had its function's pin follows that, unless its own tag has gone.
func (r *release) tagOf(call *callstore.Record) (tag, obstacle string) {
	f, exists := r.function(call.Function)
	switch {
	case r.catalog == nil:
		return call.Tag, ""
	case !exists || call.Project != "" && f.Owner() != call.Project:
		return "", "its function has been removed"
	case !slices.Contains(r.catalog.Tags, call.Tag):
		return "", fmt.Sprintf("the script has no tag %q any more", call.Tag)
	case call.Pinned:
		return cmp.Or(f.Tag, call.Tag), ""
	}
	return call.Tag, ""
}

// probe asks for an instance, which runs nothing and so needs no claim. It returns why no worker has one, or "".
func (a *attempt) probe(r *callstore.Record, tag string) (obstacle string) {
	ctx, cancel := context.WithTimeout(a.ctx, 15*time.Second)
	defer cancel()
	response, err := a.send(ctx, r, tag, nil, map[string]string{wire.PrepareHeader: "0"})
	if err != nil {
		return "the gateway's Envoy does not answer"
	}
	defer response.Body.Close()
	if code := response.Header.Get(wire.ErrorHeader); wire.IsObstacle(code) {
		return messageOf(response)
	}
	return ""
}

func messageOf(response *http.Response) string {
	var failure wire.ErrorBody
	_ = json.NewDecoder(io.LimitReader(response.Body, 64<<10)).Decode(&failure)
	return fmt.Sprintf("%.500s", cmp.Or(failure.Message, response.Status))
}

// claim makes it certain that nobody sends the call again, unless this attempt proves that nothing ran.
func (a *attempt) claim(r *callstore.Record) error {
	claimed := r.Sequence
	r.State = queued.Running
	r.Attempts++
	r.Started = time.Now().UTC()
	if err := a.put(a.ctx, r); err != nil {
		return err
	}
	a.witness.note(r.Key, claimed)
	return nil
}

// send makes a request once: Go's transport repeats none whose body it cannot rewind. Body is nil for a probe.
func (a *attempt) send(
	ctx context.Context, r *callstore.Record, tag string, body io.Reader, more map[string]string,
) (*http.Response, error) {
	target := "http://gateway" + wire.FunctionPrefix + r.Function + r.Request.Path
	request, err := http.NewRequestWithContext(ctx, r.Request.Method, target, nil)
	if err != nil {
		return nil, err
	}
	if body != nil {
		request.Body = io.NopCloser(body)
		request.ContentLength = r.Request.Body.Size
	}
	request.Host = r.Request.Host
	for name, values := range r.Request.Header {
		request.Header[name] = values
	}
	if request.Header["User-Agent"] == nil {
		request.Header.Set("User-Agent", "")
	}
	// With the tag that was chosen, the gateway never puts the default one in the place of one that has gone.
	for _, name := range []string{wire.TagHeader, wire.NamedTagHeader, wire.ChosenTagHeader} {
		request.Header.Set(name, tag)
	}
	request.Header.Set(wire.BackgroundHeader, "1")
	request.Header.Set(wire.CallIDHeader, r.ID)
	request.Header.Set(wire.RequestIDHeader, cmp.Or(request.Header.Get(wire.RequestIDHeader), r.ID))
	for name, value := range more {
		request.Header.Set(name, value)
	}
	return a.transport.RoundTrip(request)
}

// putBack releases the claim.
func (a *attempt) putBack(r *callstore.Record, code, why string) error {
	a.refusal = why
	r.State = queued.Queued
	r.Attempts--
	if r.Attempts == 0 {
		r.Started = time.Time{}
	}
	r.Error, r.Message = code, why
	return a.put(a.ctx, r)
}

func (a *attempt) takeReply(r *callstore.Record, response *http.Response, maxBody int64) error {
	code := response.Header.Get(wire.ErrorHeader)
	if code == wire.NoWorker.Code && wire.ShowsFailure(response.Header.Get(wire.RanOnHeader)) {
		code, response.StatusCode = wire.FunctionFailed.Code, wire.FunctionFailed.Status
	}
	if wire.IsObstacle(code) {
		return a.putBack(r, code, messageOf(response))
	}
	r.Status, r.Error, r.Message = response.StatusCode, code, ""
	r.Worker, r.Zone = response.Header.Get(wire.WorkerHeader), response.Header.Get(wire.ZoneHeader)
	if code != "" {
		r.Message = messageOf(response)
		if code == wire.ConnectionLost.Code {
			return a.retryOrEnd(r, queued.Unknown)
		}
		return a.retryOrEnd(r, queued.Failed)
	}
	body, err := a.store.PutBody(a.ctx, r.Key, http.MaxBytesReader(nil, response.Body, maxBody))
	if errors.As(err, new(*http.MaxBytesError)) {
		r.Error, r.Message = wire.TooLarge.Code, "it ran, but its reply is larger than the max_body setting"
		return a.end(r, queued.Failed)
	} else if err != nil {
		return a.lost(r, "its reply broke off, or could not be stored")
	}
	r.Reply = &callstore.Message{Header: replyHeader(response.Header), Body: body}
	if r.Status < http.StatusBadRequest {
		return a.end(r, queued.Succeeded)
	}
	return a.retryOrEnd(r, queued.Failed)
}

func replyHeader(header http.Header) http.Header {
	for _, name := range []string{"Connection", "Transfer-Encoding", "Content-Length", "Date", wire.RequestIDHeader} {
		header.Del(name)
	}
	return header
}

// lost is for an attempt whose outcome nobody knows.
func (q *Queue) lost(r *callstore.Record, why string) error {
	r.Status, r.Error, r.Message = 0, wire.ConnectionLost.Code, why+"; the call may have run"
	return q.retryOrEnd(r, queued.Unknown)
}

func (q *Queue) retryOrEnd(r *callstore.Record, state queued.State) error {
	f, _ := q.release.Load().function(r.Function)
	isCallersFault := r.Status >= 400 && r.Status < 500 && r.Status != http.StatusTooManyRequests
	if !f.Idempotent || isCallersFault || r.Failures >= f.AsyncOrDefault().Retries {
		return q.end(r, state)
	}
	const longestRetryPause = 5 * time.Minute
	r.Due = time.Now().UTC().Add(min(time.Second<<min(r.Failures, 10), longestRetryPause))
	r.Failures++
	r.State = queued.Queued
	r.Reply = nil
	return q.put(q.ctx, r)
}
