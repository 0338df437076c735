package callstore

import (
	"context"
	"crypto/rand"
	"maps"
	"strconv"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
)

// A stream with one replica syncs each message, but an atomic batch only four times. So the writes that arrive during
// one batch make up the next. A cluster groups its syncs by itself.
const smallestBatch, largestBatch = 8, 256

// batchedWrite gets its message's sequence, or 0 if it must be written alone.
type batchedWrite struct {
	message  *nats.Msg
	sequence chan uint64
}

// writeInBatch returns 0 if the message is not known to be stored.
func (s *Store) writeInBatch(ctx context.Context, message *nats.Msg) (sequence uint64) {
	write := batchedWrite{message, make(chan uint64, 1)}
	select {
	case s.batched <- write:
	case <-ctx.Done():
		return 0
	}
	select {
	case sequence = <-write.sequence:
	case <-ctx.Done():
	}
	return sequence
}

// writeBatches returns when ctx ends.
func (s *Store) writeBatches(ctx context.Context) {
	for {
		var batch []batchedWrite
		select {
		case write := <-s.batched:
			batch = append(batch, write)
		case <-ctx.Done():
			return
		}
		for len(s.batched) > 0 && len(batch) < largestBatch {
			batch = append(batch, <-s.batched)
		}
		if len(batch) < smallestBatch {
			s.writeOneByOne(ctx, batch)
			continue
		}
		// One conflict fails them all. Each then finds out about its own.
		last, err := s.commit(ctx, batch)
		for i, write := range batch {
			if err == nil {
				write.sequence <- last - uint64(len(batch)-1-i)
			}
			close(write.sequence)
		}
	}
}

func (s *Store) writeOneByOne(ctx context.Context, writes []batchedWrite) {
	for _, write := range writes {
		if sequence, err := s.publish(ctx, write.message); err == nil {
			write.sequence <- sequence
		}
		close(write.sequence)
	}
}

// commit returns the sequence of the last message.
func (s *Store) commit(ctx context.Context, batch []batchedWrite) (last uint64, err error) {
	id := rand.Text()[:12]
	var message *nats.Msg
	for i, write := range batch {
		message = &nats.Msg{
			Subject: write.message.Subject,
			Header:  maps.Clone(write.message.Header),
			Data:    write.message.Data,
		}
		message.Header.Set(server.JSBatchId, id)
		message.Header.Set(server.JSBatchSeq, strconv.Itoa(i+1))
		if i == len(batch)-1 {
			message.Header.Set(server.JSBatchCommit, "1")
		} else if err := s.conn.PublishMsg(message); err != nil {
			return 0, err
		}
	}
	return s.publish(ctx, message)
}
