package kvstore

import (
	"cmp"
	"context"
	"reflect"

	"github.com/hashicorp/consul/api"

	"tappet/internal/store"
)

// storedMarks is the marks with what is needed to choose between two control planes' copies.
type storedMarks struct {
	Marks store.Marks `json:"marks"`
	// Revision counts changes. It is 0 for marks that come from a control plane's disk.
	Revision int64 `json:"revision"`
	// Basis is then the version of the release that was on that disk.
	Basis    int64 `json:"basis,omitempty"`
	Restored bool  `json:"restored,omitempty"`
}

func (m storedMarks) newerThan(other storedMarks) bool {
	return cmp.Or(cmp.Compare(m.Revision, other.Revision), cmp.Compare(m.Basis, other.Basis)) > 0
}

func (s *kvStore) Mark(ctx context.Context, change func(*store.Marks)) error {
	return s.withMarksLock(ctx, func() error {
		retry := newCASRetry()
		for {
			current, index, err := s.readOrRepairMarks(ctx)
			if err != nil {
				return err
			}
			marks, differs := current.Marks.Changed(change)
			if !differs {
				return nil
			}
			next := storedMarks{Marks: marks, Revision: current.Revision + 1}
			done, err := s.kv.swap(ctx, marksKey, index, next)
			if done {
				s.cacheMarks(next)
			}
			if done || err != nil {
				return err
			}
			if err := retry.wait(ctx, marksKey); err != nil {
				return err
			}
		}
	})
}

func (s *kvStore) withMarksLock(ctx context.Context, do func() error) error {
	select {
	case s.marksLock <- struct{}{}:
		defer func() { <-s.marksLock }()
		return do()
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (s *kvStore) cacheMarks(marks storedMarks) {
	marks.Marks = marks.Marks.Clone()
	s.updateCache(func(k *lastKnown) {
		k.marks = marks
		k.marksSynced = true
	})
}

// takeMarks accepts a newer value from any server. It asks the leader about one that is older or missing.
func (s *kvStore) takeMarks(ctx context.Context, pair *api.KVPair) error {
	var found storedMarks
	_, err := decodePair(pair, &found)
	s.noteFormat(marksKey, pair != nil, err)
	if err != nil {
		return err
	}
	return s.withMarksLock(ctx, func() error {
		known, _ := s.cached()
		if found.newerThan(known.marks) || known.marksSynced && reflect.DeepEqual(found, known.marks) {
			s.cacheMarks(found)
			return nil
		}
		_, _, err := s.readOrRepairMarks(ctx)
		return err
	})
}

// readOrRepairMarks reads the marks from the leader and caches them. If Consul has lost them, it first writes them
// back.
func (s *kvStore) readOrRepairMarks(ctx context.Context) (storedMarks, uint64, error) {
	retry := newCASRetry()
	for {
		var found storedMarks
		pair, err := s.kv.get(ctx, marksKey)
		if err != nil {
			return found, 0, err
		}
		index, err := decodePair(pair, &found)
		if err != nil {
			return found, 0, err
		}
		known, _ := s.cached()
		mine := known.marks
		wiped := pair == nil && !reflect.DeepEqual(mine, storedMarks{})
		outdated := found.Restored && mine.newerThan(found)
		if !wiped && !outdated {
			s.cacheMarks(found)
			return found, index, nil
		}
		if err := s.checkWriteBack(ctx); err != nil {
			return found, 0, err
		}
		mine.Restored = true
		done, err := s.kv.swap(ctx, marksKey, index, mine)
		if err == nil && !done {
			err = retry.wait(ctx, marksKey)
		}
		if err != nil {
			return found, 0, err
		}
	}
}
