package kvstore

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"tappet/internal/store"
)

// damagedError is for a stored value that no Tappet can read. Unlike one in a newer format, it may be replaced.
type damagedError struct{ error }

func (e damagedError) Unwrap() error { return e.error }

func ignoreDamage(err error) error {
	if errors.As(err, new(damagedError)) {
		return nil
	}
	return err
}

// decode returns nil, store.ErrNewerFormat or a damagedError.
func decode(document []byte, value any) error {
	err := store.Decode(document, value)
	if err == nil || errors.Is(err, store.ErrNewerFormat) {
		return err
	}
	return damagedError{err}
}

// checkReplaceable returns an error if the head's newest release is in a newer format, or if that cannot be learned.
// The head can be readable while the release is not, since they are separate documents.
func (s *kvStore) checkReplaceable(ctx context.Context, h head) error {
	if len(h.Releases) == 0 {
		return nil
	}
	if known, _ := s.cached(); h.isAt(known.release) {
		return nil
	}
	_, err := s.kv.download(ctx, h.Releases[0])
	return ignoreDamage(err)
}

// checkWriteBack returns an error unless the cache may be used to repair Consul. It may not if a newer Tappet has
// written there, even if that has since been wiped: the cache then lacks what that Tappet stored.
func (s *kvStore) checkWriteBack(ctx context.Context) error {
	h, err := s.kv.readHead(ctx)
	if err == nil {
		err = s.checkReplaceable(ctx, h)
	}
	s.noteFormat(headKey, h.index != 0, err)
	if err := ignoreDamage(err); err != nil {
		return err
	}
	pair, err := s.kv.get(ctx, marksKey)
	if err == nil {
		_, err = decodePair(pair, new(storedMarks))
	}
	s.noteFormat(marksKey, pair != nil, err)
	if err := ignoreDamage(err); err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := cmp.Or(s.newerFormat[headKey], s.newerFormat[marksKey]); err != nil {
		return fmt.Errorf("not writing older state back to Consul, which has lost this: %w", err)
	}
	return nil
}

// noteFormat records the result of reading a key. A newer format stays on record until a readable value replaces it.
func (s *kvStore) noteFormat(key string, exists bool, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case errors.Is(err, store.ErrNewerFormat):
		s.newerFormat[key] = err
	case err == nil && exists:
		delete(s.newerFormat, key)
	}
}
