package kvstore

import (
	"context"
	"errors"

	"github.com/hashicorp/consul/api"

	"tappet/internal/store"
)

// takeIdentity keeps the cached identity if Consul has lost it or it cannot be read. The next commit writes it back.
func (s *kvStore) takeIdentity(_ context.Context, pair *api.KVPair) error {
	var identity store.Identity
	_, err := decodePair(pair, &identity)
	s.updateCache(func(k *lastKnown) {
		if pair != nil && err == nil {
			k.identity = identity
		}
		k.identitySynced = true
	})
	return err
}

// supersede returns the version that follows current and held, once the stored identity lets it cover them.
func (s *kvStore) supersede(ctx context.Context, current int64, held []store.Origin) (int64, error) {
	retry := newCASRetry()
	for {
		pair, err := s.kv.get(ctx, identityKey)
		if err != nil {
			return 0, err
		}
		var stored store.Identity
		index, err := decodePair(pair, &stored)
		if errors.Is(err, store.ErrNewerFormat) {
			return 0, err
		} else if err != nil {
			stored = store.Identity{}
			index = pair.ModifyIndex
		}
		base := stored
		if base.ID == "" {
			known, _ := s.cached()
			base = known.identity
		}
		version, next := base.Superseding(current, held)
		done := next.Equal(stored)
		if !done {
			if done, err = s.kv.swap(ctx, identityKey, index, next); err != nil {
				return 0, err
			}
		}
		if done {
			s.updateCache(func(k *lastKnown) { k.identity = next })
			return version, nil
		}
		if err := retry.wait(ctx, identityKey); err != nil {
			return 0, err
		}
	}
}
