package kvstore

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/hashicorp/consul/api"

	"tappet/discovery/consul/internal/query"
	"tappet/internal/store"
	"tappet/internal/util/backoff"
)

const (
	headKey        = "tappet/head"
	marksKey       = "tappet/marks"
	identityKey    = "tappet/identity"
	releasesPrefix = "tappet/releases/"
)

// kv is the home datacenter's KV store, with a deadline on every call.
type kv struct {
	api  *api.Client
	home string
}

// get returns nil only if the leader says that the key does not exist.
// Without rights it fails, where a listing would come back empty and look like a wipe.
func (k kv) get(ctx context.Context, key string) (*api.KVPair, error) {
	options, cancel := query.Consistent(ctx, k.home)
	defer cancel()
	pair, _, err := k.api.KV().Get(key, options)
	if err != nil {
		return nil, fmt.Errorf("read %s from Consul: %w", key, err)
	}
	return pair, nil
}

// getImmutable reads a key that never changes, so any server that has it will do.
func (k kv) getImmutable(ctx context.Context, key string) (*api.KVPair, error) {
	call, cancel := context.WithTimeout(ctx, query.Timeout)
	defer cancel()
	pair, _, err := k.api.KV().Get(key, (&api.QueryOptions{Datacenter: k.home, AllowStale: true}).WithContext(call))
	if err == nil && pair != nil {
		return pair, nil
	}
	return k.get(ctx, key)
}

func (k kv) put(ctx context.Context, key string, value []byte) error {
	ctx, cancel := context.WithTimeout(ctx, query.Timeout)
	defer cancel()
	_, err := k.api.KV().Put(&api.KVPair{Key: key, Value: value}, (&api.WriteOptions{Datacenter: k.home}).WithContext(ctx))
	if err != nil {
		return fmt.Errorf("write %s to Consul: %w", key, err)
	}
	return nil
}

// children lists the names of the folders right under prefix.
func (k kv) children(ctx context.Context, prefix string) ([]string, error) {
	options, cancel := query.Consistent(ctx, k.home)
	defer cancel()
	keys, _, err := k.api.KV().Keys(prefix, "/", options)
	if err != nil {
		return nil, fmt.Errorf("list %s in Consul: %w", prefix, err)
	}
	for i, key := range keys {
		keys[i] = strings.TrimSuffix(strings.TrimPrefix(key, prefix), "/")
	}
	return keys, nil
}

// transact applies all the operations, or none and returns false because a condition among them does not hold.
func (k kv) transact(ctx context.Context, ops ...*api.KVTxnOp) (bool, error) {
	ctx, cancel := context.WithTimeout(ctx, query.Timeout)
	defer cancel()
	done, response, _, err := k.api.KV().Txn(ops, (&api.QueryOptions{Datacenter: k.home}).WithContext(ctx))
	if err != nil {
		return false, fmt.Errorf("write %s to Consul, which may or may not have taken it: %w", ops[0].Key, err)
	}
	// Consul reports a lack of rights as it does a conflict, but trying again would not help.
	for _, failure := range response.Errors {
		if strings.Contains(strings.ToLower(failure.What), "permission denied") {
			return false, fmt.Errorf("write %s to Consul: %s", ops[0].Key, failure.What)
		}
	}
	return done, nil
}

// swap stores a document, together with further operations, if the key is still at index. Index 0 means absent.
func (k kv) swap(ctx context.Context, key string, index uint64, document any, also ...*api.KVTxnOp) (bool, error) {
	value, err := store.Encode(document)
	if err != nil {
		return false, err
	}
	return k.transact(ctx, append([]*api.KVTxnOp{{Verb: api.KVCAS, Key: key, Index: index, Value: value}}, also...)...)
}

// decodePair returns the pair's index, or 0 if there is no pair.
func decodePair(pair *api.KVPair, document any) (uint64, error) {
	if pair == nil {
		return 0, nil
	}
	if err := decode(pair.Value, document); err != nil {
		return 0, fmt.Errorf("%s in Consul: %w", pair.Key, err)
	}
	return pair.ModifyIndex, nil
}

// casRetry spreads out writers that lost a check-and-set.
type casRetry struct {
	backoff  backoff.Backoff
	attempts int
}

func newCASRetry() *casRetry {
	return &casRetry{backoff: backoff.New(20*time.Millisecond, 150*time.Millisecond)}
}

// wait fails when ctx ends, or after too many lost attempts.
func (r *casRetry) wait(ctx context.Context, key string) error {
	const maxAttempts = 100
	if r.attempts >= maxAttempts {
		return fmt.Errorf("write %s to Consul: refused %d times in a row", key, r.attempts)
	}
	r.attempts++
	r.backoff.Wait(ctx)
	return ctx.Err()
}
