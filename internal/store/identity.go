package store

import (
	"context"
	"crypto/rand"
	"maps"
)

// Origin says which store gave a member its release, and the version. The first release's members know no store.
type Origin struct {
	Store   string `json:"store,omitempty"`
	Version int64  `json:"version"`
}

// Identity tells one store from another. It is a document of its own, which the first release never reads.
// A store has none until its first Supersede. Nobody changes one.
type Identity struct {
	ID string `json:"id"`
	// Replaced has the stores whose members this one has taken over, by id, with the version that did so.
	Replaced map[string]int64 `json:"replaced,omitempty"`
}

// Covers reports whether this store's version may be given to a member: it is what the member holds, or follows it.
func (i Identity) Covers(version int64, held Origin) bool {
	if held.Version == 0 || !i.IsOther(held) {
		return version >= held.Version
	}
	since, replaced := i.Replaced[held.Store]
	return replaced && version >= since && version > held.Version
}

// IsOther reports whether the release is known to come from another store.
func (i Identity) IsOther(held Origin) bool {
	return i.ID != "" && held.Store != "" && held.Store != i.ID
}

// Superseding returns the version that follows both current and all that members hold, and the identity under which
// that version covers them.
func (i Identity) Superseding(current int64, held []Origin) (version int64, next Identity) {
	version = current + 1
	next = Identity{ID: i.ID, Replaced: maps.Clone(i.Replaced)}
	for _, origin := range held {
		version = max(version, origin.Version+1)
		// A store that was written back after a wipe has lost only its id, which its members still know.
		if next.ID == "" && origin.Version == current {
			next.ID = origin.Store
		}
	}
	if next.ID == "" {
		next.ID = rand.Text()
	}
	for _, origin := range held {
		if _, replaced := next.Replaced[origin.Store]; next.IsOther(origin) && !replaced {
			if next.Replaced == nil {
				next.Replaced = map[string]int64{}
			}
			next.Replaced[origin.Store] = version
		}
	}
	return version, next
}

// Equal reports whether the two are the same.
func (i Identity) Equal(other Identity) bool {
	return i.ID == other.ID && maps.Equal(i.Replaced, other.Replaced)
}

// Superseder is a Store with an Identity. All of Tappet's are.
type Superseder interface {
	// Supersede is Commit with the version and the identity that Identity.Superseding gives.
	// The identity is stored first, and covers nothing new until the version is.
	Supersede(ctx context.Context, release Release, ifVersion int64, held []Origin) (Entry, error)
}
