package kvstore

import (
	"context"

	"tappet/internal/store"
)

// readOrRepairHead reads the head from the leader, and first repairs it if it has fallen behind what this store knows.
func (s *kvStore) readOrRepairHead(ctx context.Context) (head, error) {
	retry := newCASRetry()
	for {
		// The cache is read first, so a head that is behind can only mean that Consul lost something.
		known, _ := s.cached()
		h, err := s.kv.readHead(ctx)
		if err != nil || h.follows(known.release) {
			return h, err
		}
		if err := s.checkWriteBack(ctx); err != nil {
			return head{}, err
		}
		var done bool
		if len(h.Releases) == 0 || h.Restored && h.version() < known.release.Version {
			done, err = s.restore(ctx, h, known.release)
		} else {
			done, err = s.renumber(ctx, h, known.release.Version+1)
		}
		if err == nil && !done {
			err = retry.wait(ctx, headKey)
		}
		if err != nil {
			return head{}, err
		}
	}
}

func (s *kvStore) restore(ctx context.Context, h head, release *store.Release) (bool, error) {
	content, err := s.kv.upload(ctx, release.Content)
	if err != nil {
		return false, err
	}
	done, err := s.kv.push(ctx, h, record{release.Entry, content}, true)
	if done {
		s.log.Warn("Consul had lost the release; wrote it back", "version", release.Version)
	} else if err == nil {
		_ = s.kv.discard(ctx, content.ID) // Or else a later collection will.
	}
	return done, err
}

// renumber handles a head whose version went back without a write-back: after a commit to a wiped store, or when a
// snapshot of Consul was restored. That release stays in force, under a version that was never used.
func (s *kvStore) renumber(ctx context.Context, h head, version int64) (bool, error) {
	was := h.version()
	h.Releases[0].Version = version
	done, err := s.kv.swap(ctx, headKey, h.index, h)
	if done {
		s.log.Warn("the version in Consul had gone back; gave its release a new one", "was", was, "version", version)
	}
	return done, err
}
