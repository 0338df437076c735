package callstore

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/nats-io/nats.go/jetstream"
)

// Change is a call's newest record, without its bodies. Err is set if that cannot be read.
type Change struct {
	Key      string
	Sequence uint64
	Summary
	Err error
}

// Change returns the record as Follow would give it.
func (r *Record) Change() Change { return Change{Key: r.Key, Sequence: r.Sequence, Summary: r.Summary} }

// Follow calls changed with every call, and then with each change, in order. It may leave out a record that has been
// replaced already. It calls caughtUp whenever there is no more for now, and returns when that is false or ctx ends.
func (s *Store) Follow(ctx context.Context, changed func(Change), caughtUp func() (goOn bool)) error {
	var last uint64
	for retry := newRetry(); ; {
		err := s.followFrom(ctx, &last, changed, caughtUp)
		if err == nil || !retry.Wait(ctx) {
			return errors.Join(err, ctx.Err())
		}
	}
}

// followFrom returns an error for any doubt that it has missed nothing. The caller then starts a new consumer.
func (s *Store) followFrom(ctx context.Context, last *uint64, changed func(Change), caughtUp func() bool) error {
	creating, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	consumer, err := s.js.CreateConsumer(creating, s.name, jetstream.ConsumerConfig{
		DeliverPolicy: jetstream.DeliverByStartSequencePolicy, OptStartSeq: *last + 1, AckPolicy: jetstream.AckNonePolicy,
		HeadersOnly: true, MemoryStorage: true, Replicas: 1, InactiveThreshold: 10 * time.Second,
	})
	if err != nil {
		return err
	}
	if consumer.CachedInfo().NumPending == 0 && !caughtUp() {
		return nil
	}
	messages, err := consumer.Messages(
		jetstream.PullMaxMessages(1000), jetstream.PullExpiry(5*time.Second), jetstream.PullHeartbeat(time.Second),
		jetstream.WithMessagesErrOnMissingHeartbeat(true))
	if err != nil {
		return err
	}
	defer messages.Stop()
	defer context.AfterFunc(ctx, messages.Stop)()
	for delivered := uint64(1); ; delivered++ {
		message, err := messages.Next()
		if err != nil {
			return err
		}
		where, err := message.Metadata()
		if err != nil {
			return err
		}
		if where.Sequence.Consumer != delivered {
			return errors.New("a delivery was lost")
		}
		*last = where.Sequence.Stream
		change := Change{Key: strings.TrimPrefix(message.Subject(), s.subject("")), Sequence: *last}
		change.Summary, change.Err = decodeSummary(message.Headers())
		if change.Position == 0 {
			change.Position = change.Sequence
		}
		changed(change)
		if where.NumPending == 0 && !caughtUp() {
			return nil
		}
	}
}
