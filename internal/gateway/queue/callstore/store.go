package callstore

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"tappet/internal/util/backoff"
)

// Errors that callers branch on.
var (
	ErrConflict = errors.New("the call has been changed meanwhile")
	ErrNotFound = errors.New("there is no such call")
)

// requestTimeout is well above a write to any disk that works, and below the time that a cluster takes to elect a
// leader.
const requestTimeout = 3 * time.Second

// Get reads from the stream's leader. It tries until ctx ends.
func (s *Store) Get(ctx context.Context, key string) (*Record, error) {
	for retry := newRetry(); ; {
		asking, cancel := context.WithTimeout(ctx, requestTimeout)
		message, err := s.stream.GetLastMsgForSubject(asking, s.subject(key))
		cancel()
		switch {
		case err == nil:
			return decode(key, message.Sequence, message.Header, message.Data)
		case errors.Is(err, jetstream.ErrMsgNotFound):
			return nil, ErrNotFound
		case !retry.Wait(ctx):
			return nil, err
		}
	}
}

// Remove deletes a call with its bodies. It returns ErrNotFound if the call has changed or gone since it was read.
func (s *Store) Remove(ctx context.Context, r *Record) error {
	if err := s.stream.DeleteMsg(ctx, r.Sequence); err != nil {
		if now, getErr := s.Get(ctx, r.Key); errors.Is(getErr, ErrNotFound) || getErr == nil && now.Sequence != r.Sequence {
			return ErrNotFound
		}
		return err
	}
	for _, message := range []*Message{r.Request, r.Reply} {
		if message != nil {
			s.DropBody(ctx, message.Body)
		}
	}
	return nil
}

func newRetry() backoff.Backoff { return backoff.New(10*time.Millisecond, 500*time.Millisecond) }

// Put replaces the record at r.Sequence, or makes the call if that is 0, and sets r.Sequence. The record is removed
// after keep, unless that is 0. Put tries until it knows the outcome. If ctx ends first, it may have been stored.
func (s *Store) Put(ctx context.Context, r *Record, keep time.Duration) error {
	r.Nonce = rand.Text()[:12]
	message, err := r.encode(s.subject(r.Key))
	if err != nil {
		return err
	}
	message.Header.Set(jetstream.ExpectedLastSubjSeqHeader, strconv.FormatUint(r.Sequence, 10))
	if keep > 0 {
		message.Header.Set(jetstream.MsgTTLHeader, keep.String())
	}
	if !s.IsShared() {
		if sequence := s.writeInBatch(ctx, message); sequence != 0 {
			r.stored(sequence)
			return nil
		}
	}
	for retry := newRetry(); ; {
		sequence, err := s.publish(ctx, message)
		switch {
		case err == nil:
			r.stored(sequence)
			return nil
		case errors.Is(err, nats.ErrMaxPayload):
			return err
		case isConflict(err):
			if isKnown, err := s.afterConflict(ctx, r); isKnown {
				return err
			}
		}
		if !retry.Wait(ctx) {
			return fmt.Errorf("write to the queue: %w", err)
		}
	}
}

// publish sends a message once, and returns its sequence.
func (s *Store) publish(ctx context.Context, message *nats.Msg) (sequence uint64, err error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	ack, err := s.js.PublishMsg(ctx, message, jetstream.WithRetryAttempts(0))
	if err != nil {
		return 0, err
	}
	return ack.Sequence, nil
}

func (r *Record) stored(sequence uint64) {
	r.Sequence = sequence
	if r.Position == 0 {
		r.Position = sequence
	}
}

func isConflict(err error) bool {
	refusal, is := errors.AsType[*jetstream.APIError](err)
	return is && (refusal.ErrorCode == jetstream.JSErrCodeStreamWrongLastSequence ||
		refusal.ErrorCode == jetstream.JSErrCodeStreamWrongLastSequenceConstant)
}

// afterConflict finds out whose write won. It may be an earlier try of this one, whose answer was lost, and a cluster
// also refuses a write while another to the subject is under way, which may yet fail.
func (s *Store) afterConflict(ctx context.Context, r *Record) (isKnown bool, _ error) {
	found, err := s.Get(ctx, r.Key)
	switch {
	case errors.Is(err, ErrNotFound):
		return r.Sequence != 0, ErrConflict
	case err != nil:
		return true, err
	case found.Nonce == r.Nonce:
		r.stored(found.Sequence)
		return true, nil
	}
	return found.Sequence != r.Sequence, ErrConflict
}

// Usage is how much the store holds.
type Usage struct {
	Calls, Bytes int64
	// LastSequence only rises, unless the store has been damaged or replaced.
	LastSequence uint64
}

// Usage asks once.
func (s *Store) Usage(ctx context.Context) (Usage, error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	// A stream's own Info is not safe for concurrent use.
	calls, err := s.js.Stream(ctx, s.name)
	if err != nil {
		return Usage{}, err
	}
	objects, err := s.js.Stream(ctx, "OBJ_"+s.name)
	if err != nil {
		return Usage{}, err
	}
	state := calls.CachedInfo().State
	return Usage{int64(state.Msgs), int64(state.Bytes + objects.CachedInfo().State.Bytes), state.LastSeq}, nil
}

// Beat tells the gateways that share the store that a process is alive. It is not stored.
func (s *Store) Beat(owner string) { _ = s.conn.Publish(s.name+".alive", []byte(owner)) }

// OnBeat has heard called with each, its own included.
func (s *Store) OnBeat(heard func(owner string)) error {
	_, err := s.conn.Subscribe(s.name+".alive", func(message *nats.Msg) { heard(string(message.Data)) })
	return err
}
