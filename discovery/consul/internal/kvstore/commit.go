package kvstore

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"tappet/internal/spec"
	"tappet/internal/store"
)

// maxEntry keeps a head with a full history within one transaction.
const maxEntry = 4 << 10

func checkEntry(entry store.Entry) error {
	if text, _ := json.Marshal(entry); len(text) > maxEntry {
		return fmt.Errorf("the author, note and reason take %d bytes, and may take %d", len(text), maxEntry)
	}
	return nil
}

func (s *kvStore) Commit(ctx context.Context, release store.Release, ifVersion int64) (store.Entry, error) {
	return s.commitAs(ctx, release, ifVersion, func(current int64) (int64, error) { return current + 1, nil })
}

func (s *kvStore) Supersede(
	ctx context.Context, release store.Release, ifVersion int64, held []store.Origin,
) (store.Entry, error) {
	return s.commitAs(ctx, release, ifVersion, func(current int64) (int64, error) {
		return s.supersede(ctx, current, held)
	})
}

// numbering gives the version that follows the current one.
type numbering func(current int64) (int64, error)

func (s *kvStore) commitAs(
	ctx context.Context, release store.Release, ifVersion int64, nextVersion numbering,
) (store.Entry, error) {
	if err := checkEntry(release.Entry); err != nil {
		return store.Entry{}, err
	}
	// What is cached must not share maps with the caller, and must equal what others will download.
	var stored store.Release
	document, err := store.Encode(release)
	if err == nil {
		err = store.Decode(document, &stored)
	}
	if err != nil {
		return store.Entry{}, fmt.Errorf("encode the release: %w", err)
	}
	if stored.Entry, err = s.commit(ctx, stored, ifVersion, nextVersion); err != nil {
		return store.Entry{}, err
	}
	s.cacheRelease(&stored)
	if err := s.kv.collectGarbage(ctx); err != nil && ctx.Err() == nil {
		s.log.Warn("cannot clear abandoned releases from Consul", "error", err)
	}
	return stored.Entry, nil
}

func (s *kvStore) commit(
	ctx context.Context, release store.Release, ifVersion int64, nextVersion numbering,
) (store.Entry, error) {
	next := record{Entry: release.Entry}
	// current never falls, even if Consul is wiped between two attempts.
	var current int64
	retry := newCASRetry()
	for {
		h, err := s.readOrRepairHead(ctx)
		if err != nil {
			return store.Entry{}, err
		}
		// Consul may repeat a write when its leader changes, and then report the repeat's failure.
		if landed, ok := h.find(next.ID); ok {
			return landed.Entry, nil
		}
		if err := s.checkReplaceable(ctx, h); err != nil {
			return store.Entry{}, err
		}
		current = max(current, h.version())
		if err := store.CheckVersion(current, ifVersion); err != nil {
			if next.ID != "" {
				_ = s.kv.discard(ctx, next.ID) // Or else a later collection will.
			}
			return store.Entry{}, err
		}
		if next.upload, err = s.kv.ensureUploaded(ctx, next.upload, release.Content); err != nil {
			return store.Entry{}, err
		}
		if next.Version, err = nextVersion(current); err != nil {
			return store.Entry{}, err
		}
		next.Time = time.Now().UTC()
		if done, err := s.kv.push(ctx, h, next, false); done || err != nil {
			return next.Entry, err
		}
		if err := retry.wait(ctx, headKey); err != nil {
			return store.Entry{}, err
		}
	}
}

// ensureUploaded returns the earlier upload, if there is one and it still exists, or else a new one.
func (k kv) ensureUploaded(ctx context.Context, earlier upload, content spec.Content) (upload, error) {
	if earlier.ID != "" {
		if marker, err := k.get(ctx, earlier.markerKey()); marker != nil || err != nil {
			return earlier, err
		}
	}
	return k.upload(ctx, content)
}
