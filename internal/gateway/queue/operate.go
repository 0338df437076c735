package queue

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"tappet/internal/gateway/queue/callstore"
	"tappet/internal/protocol/queued"
)

// Answer is for an operator.
func (q *Queue) Answer(ctx context.Context, query queued.Query) (answer queued.Answer) {
	err := q.Await(ctx)
	switch {
	case err != nil:
	case query.Action == "":
		answer.Calls, err = q.list(ctx, query)
	case query.Action == queued.Purge:
		answer.Purged, err = q.purge(ctx, query)
	default:
		answer, err = q.act(ctx, query)
	}
	if err != nil && !errors.Is(err, callstore.ErrNotFound) {
		answer.Silent = []string{fmt.Sprintf("%s (%v)", q.options.Label, err)}
	}
	return answer
}

func (q *Queue) list(ctx context.Context, query queued.Query) (calls []queued.Call, _ error) {
	err := q.scan(ctx, func(change callstore.Change) bool {
		if query.Matches(change.Call) {
			calls = append(calls, change.Call)
		}
		if len(calls) > 4*queued.MaxListed {
			calls = newest(calls, query.Limit)
		}
		return true
	})
	calls = newest(calls, query.Limit)
	for i := range calls {
		calls[i] = q.describe(calls[i])
	}
	return calls, err
}

// scan visits every call that can be read, until visit returns false. One that changes meanwhile may come twice.
func (q *Queue) scan(ctx context.Context, visit func(callstore.Change) (goOn bool)) error {
	usage, err := q.store.Usage(ctx)
	if err != nil {
		return err
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	isDone := false
	err = q.store.Follow(ctx, func(change callstore.Change) {
		// A busy queue never lets a reader catch up.
		if change.Err == nil && !visit(change) || change.Sequence >= usage.LastSequence+queued.MaxListed {
			isDone = true
			stop()
		}
	}, func() bool { return false })
	if isDone {
		return nil
	}
	return err
}

// newest keeps the later of two records of one call.
func newest(calls []queued.Call, limit int) []queued.Call {
	slices.Reverse(calls)
	return queued.Newest(calls, limit)
}

func (q *Queue) act(ctx context.Context, query queued.Query) (answer queued.Answer, err error) {
	key, _ := queued.SplitID(query.ID)
	for {
		r, err := q.store.Get(ctx, key)
		if err != nil || !query.Matches(r.Call) {
			return answer, err
		}
		switch {
		case query.Action == queued.Result:
			answer.Result, answer.Refused, err = q.resultOf(ctx, r)
		case query.Action == queued.Show || r.ChangedBy == query.Attempt:
		case query.Action == queued.Cancel:
			r.ChangedBy = query.Attempt
			answer.Refused, err = q.cancelCall(r)
		case query.Action == queued.Retry:
			r.ChangedBy = query.Attempt
			answer.Refused, err = q.retry(ctx, r)
		default:
			answer.Refused = "is in a gateway that does not know this action: upgrade it"
		}
		if !errors.Is(err, callstore.ErrConflict) {
			answer.Calls = []queued.Call{q.describe(r.Call)}
			return answer, err
		}
	}
}

func (q *Queue) resultOf(ctx context.Context, r *callstore.Record) (result []byte, refused string, err error) {
	if r.Reply == nil {
		return nil, "has no result: it is " + string(r.State), nil
	}
	if r.Reply.Body.Size > queued.MaxResult {
		return nil, "has a result of over 1 MiB: its caller can get that from the gateway, at /calls/ID/result", nil
	}
	body, err := q.store.OpenBody(ctx, r.Reply.Body)
	if err != nil {
		return nil, "", err
	}
	defer body.Close()
	result, err = io.ReadAll(body)
	return result, "", err
}

// cancelCall leaves a call that is running, since nobody could say how much of it had run.
func (q *Queue) cancelCall(r *callstore.Record) (refused string, err error) {
	switch r.State {
	case queued.Cancelled:
		return "", nil
	case queued.Queued:
		return "", q.end(r, queued.Cancelled)
	default:
		return fmt.Sprintf("is %s, and only one that is queued can be cancelled", r.State), nil
	}
}

// retry puts the call behind those that are waiting.
func (q *Queue) retry(ctx context.Context, r *callstore.Record) (refused string, err error) {
	switch {
	case !r.State.IsFinal() || r.State == queued.Succeeded:
		return fmt.Sprintf("is %s, and only one that has ended badly can be retried", r.State), nil
	case r.Owes:
		return "still has its follow-up or its callback to make: try again later", nil
	}
	now := time.Now().UTC()
	r.Call = queued.Call{
		ID: r.ID, State: queued.Queued, Function: r.Function, Tag: r.Tag, Project: r.Project, Trigger: r.Trigger,
		Attempts: r.Attempts, Accepted: r.Accepted, Due: now, Expires: now.Add(q.release.Load().async(r.Function).MaxAge),
	}
	r.Position, r.Reply, r.Failures, r.CallbackTries = 0, nil, 0, 0
	r.Retried++
	return "", q.put(ctx, r)
}
