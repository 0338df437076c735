package kvstore

import (
	"context"

	"github.com/hashicorp/consul/api"

	"tappet/internal/store"
)

func (s *kvStore) Backfill(ctx context.Context, release store.Release) (bool, error) {
	if err := checkEntry(release.Entry); err != nil {
		return false, err
	}
	oldest := record{Entry: release.Entry}
	retry := newCASRetry()
	for {
		h, err := s.readOrRepairHead(ctx)
		if err != nil {
			return false, err
		}
		if _, landed := h.find(oldest.ID); landed {
			return true, nil
		}
		count := len(h.Releases)
		if count == 0 || !store.FitsBelow(release.Version, h.Releases[count-1].Version, count) {
			return false, nil
		}
		if oldest.upload, err = s.kv.ensureUploaded(ctx, oldest.upload, release.Content); err != nil {
			return false, err
		}
		h.Releases = append(h.Releases, oldest)
		done, err := s.kv.swap(ctx, headKey, h.index, h, &api.KVTxnOp{Verb: api.KVGet, Key: oldest.markerKey()})
		if done || err != nil {
			return done, err
		}
		if err := retry.wait(ctx, headKey); err != nil {
			return false, err
		}
	}
}
