package kvstore

import (
	"context"
	"reflect"
	"sync"
	"time"

	"github.com/hashicorp/consul/api"

	"tappet/discovery/consul/internal/query"
	"tappet/internal/store"
)

func (s *kvStore) Watch(ctx context.Context, publish func(store.State)) {
	var running sync.WaitGroup
	defer running.Wait()
	running.Go(func() { s.followKey(ctx, headKey, s.takeHead) })
	running.Go(func() { s.followKey(ctx, marksKey, s.takeMarks) })
	running.Go(func() { s.followKey(ctx, identityKey, s.takeIdentity) })
	startup := time.After(query.StartupWait)
	var published *store.State
	for {
		known, changed := s.cached()
		state := store.State{Release: known.release, Marks: known.marks.Marks, Identity: known.identity}
		ready := known.releaseSynced && known.marksSynced && known.identitySynced || startup == nil && state.Release != nil
		if ready && (published == nil || state.Release != published.Release ||
			!reflect.DeepEqual(state.Marks, published.Marks) || !state.Identity.Equal(published.Identity)) {
			published = &state
			publish(store.State{Release: state.Release, Marks: state.Marks.Clone(), Identity: state.Identity})
		}
		select {
		case <-ctx.Done():
			return
		case <-changed:
		case <-startup:
			startup = nil
		}
	}
}

func (s *kvStore) followKey(ctx context.Context, key string, take func(context.Context, *api.KVPair) error) {
	query.Follow(ctx, s.log.With("watching", key), s.kv.home, func(options *api.QueryOptions) (uint64, error) {
		pair, info, err := s.kv.api.KV().Get(key, options)
		if err != nil {
			return 0, err
		}
		return info.LastIndex, take(ctx, pair)
	})
}

// takeHead accepts a newer value from any server. It asks the leader about one that is older or missing.
func (s *kvStore) takeHead(ctx context.Context, pair *api.KVPair) error {
	h, err := decodeHead(pair)
	known, _ := s.cached()
	if err == nil && (pair == nil || !h.follows(known.release)) {
		h, err = s.readOrRepairHead(ctx)
	}
	if err == nil {
		err = s.adopt(ctx, h)
	}
	s.noteFormat(headKey, h.index != 0, err)
	return err
}
