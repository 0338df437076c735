package kvstore

import (
	"context"
	"strings"
	"time"

	"github.com/hashicorp/consul/api"
)

// abandonedAfter is the age at which an upload that the head does not list is taken for the remains of a failed commit.
// Safety does not rest on it, or on clocks: a commit whose upload was deleted notices, and uploads again.
const abandonedAfter = time.Hour

// collectGarbage deletes abandoned uploads.
func (k kv) collectGarbage(ctx context.Context) error {
	ids, err := k.children(ctx, releasesPrefix)
	if err != nil {
		return err
	}
	var old []string
	for _, id := range ids {
		stamp, _, _ := strings.Cut(id, "-")
		if begun, err := time.Parse(idTimeLayout, stamp); err == nil && time.Since(begun) > abandonedAfter {
			old = append(old, id)
		}
	}
	return k.discard(ctx, old...)
}

// discard deletes those of the uploads that the head does not list, provided that the head stays as it was read.
// What it misses is left for a later collection.
func (k kv) discard(ctx context.Context, ids ...string) error {
	const maxOperations = 64
	if len(ids) == 0 {
		return nil
	}
	h, err := k.readHead(ctx)
	if err != nil {
		return err
	}
	ops := []*api.KVTxnOp{{Verb: api.KVCheckIndex, Key: headKey, Index: h.index}}
	if h.index == 0 {
		ops[0].Verb = api.KVCheckNotExists
	}
	for _, id := range ids {
		if _, listed := h.find(id); !listed && len(ops) < maxOperations {
			ops = append(ops, &api.KVTxnOp{Verb: api.KVDeleteTree, Key: uploadPrefix(id)})
		}
	}
	if len(ops) > 1 {
		_, err = k.transact(ctx, ops...)
	}
	return err
}
