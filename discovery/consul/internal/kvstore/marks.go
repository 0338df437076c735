package kvstore

import (
	"cmp"
	"context"
	"reflect"

	"github.com/hashicorp/consul/api"

	"tappet/internal/store"
)

// storedMarks is the marks with what is needed to choose between two memories of them.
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
	return s.withMarksTurn(ctx, func() error {
		for attempt := 0; ; attempt++ {
			current, index, err := s.soundMarks(ctx)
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
				s.rememberMarks(next)
			}
			if done || err != nil {
				return err
			}
			if err := backOff(ctx, marksKey, attempt); err != nil {
				return err
			}
		}
	})
}

func (s *kvStore) withMarksTurn(ctx context.Context, do func() error) error {
	select {
	case s.marksTurn <- struct{}{}:
		defer func() { <-s.marksTurn }()
		return do()
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (s *kvStore) rememberMarks(marks storedMarks) {
	marks.Marks = marks.Marks.Clone()
	s.remember(func(k *knowledge) { k.marks, k.marksHeard = marks, true })
}

// takeMarks believes any server that reports progress, and only the leader about anything else.
func (s *kvStore) takeMarks(ctx context.Context, pair *api.KVPair) error {
	var found storedMarks
	if _, err := decodePair(pair, &found); err != nil {
		return err
	}
	return s.withMarksTurn(ctx, func() error {
		if known, _ := s.recall(); found.newerThan(known.marks) || known.marksHeard && reflect.DeepEqual(found, known.marks) {
			s.rememberMarks(found)
			return nil
		}
		_, _, err := s.soundMarks(ctx)
		return err
	})
}

// soundMarks reads the marks from the leader and remembers them. If Consul has lost them, it first writes them back.
func (s *kvStore) soundMarks(ctx context.Context) (storedMarks, uint64, error) {
	for attempt := 0; ; attempt++ {
		var found storedMarks
		pair, err := s.kv.get(ctx, marksKey)
		if err != nil {
			return found, 0, err
		}
		index, err := decodePair(pair, &found)
		if err != nil {
			return found, 0, err
		}
		known, _ := s.recall()
		mine := known.marks
		if lost := pair == nil && !reflect.DeepEqual(mine, storedMarks{}) || found.Restored && mine.newerThan(found); !lost {
			s.rememberMarks(found)
			return found, index, nil
		}
		mine.Restored = true
		done, err := s.kv.swap(ctx, marksKey, index, mine)
		if err == nil && !done {
			err = backOff(ctx, marksKey, attempt)
		}
		if err != nil {
			return found, 0, err
		}
	}
}
