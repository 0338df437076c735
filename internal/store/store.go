// Package store keeps what operators decide: the releases that they apply, and what they drain.
package store

import (
	"context"
	"errors"
	"time"

	"tappet/internal/spec"
	"tappet/internal/spec/access"
)

// Entry is a release's line in the history.
type Entry struct {
	// Version counts from 1.
	Version int64     `json:"version"`
	Author  string    `json:"author"`
	Time    time.Time `json:"time"`
	Note    string    `json:"note,omitempty"`
	// Forced is the reason given for storing a release that breaks invariants, and Broke names them.
	Forced string `json:"forced,omitempty"`
	Broke  string `json:"broke,omitempty"`
	// Principal names the token that stored it, where Author is only what the client claims.
	Principal string `json:"principal,omitempty" feature:"-"`
	// Project is the one that changed. It is empty for the main one.
	Project string `json:"project,omitempty" feature:"-"`
}

// Release is one version of the content. Nobody changes one that has been stored.
type Release struct {
	Entry
	spec.Content
}

// Marks is what is kept beside the releases: what is known about members beyond what they say, and who has access.
type Marks struct {
	// These hold labels and zones, sorted.
	DrainedWorkers     []string `json:"drained_workers,omitempty"`
	DrainedControllers []string `json:"drained_controllers,omitempty"`
	DrainedZones       []string `json:"drained_zones,omitempty"`
	// ControllerZones remembers each controller's zone, which still counts while it is down.
	ControllerZones map[string]string `json:"controller_zones,omitempty"`
	// Forgotten is empty again once discovery has dropped those members.
	Forgotten []Forgotten `json:"forgotten,omitempty" feature:"forgotten"`
	// Access is never part of a status.
	Access access.Records `json:"access,omitzero" feature:"access"`
}

// State is all that a store holds now.
type State struct {
	// Release is nil until something is applied.
	Release *Release `json:"release,omitempty"`
	Marks   Marks    `json:"marks"`
	// Identity is zero if the store has none. It is no part of a stored copy, which the first release must read.
	Identity Identity `json:"-"`
	// Damaged describes each document that the store could not read, and does without.
	Damaged []string `json:"-"`
}

// AnyVersion lets Commit replace whatever is there.
const AnyVersion = -1

// Errors that callers branch on.
var (
	ErrConflict  = errors.New("another version is in place")
	ErrNoVersion = errors.New("no such version in the history")
)

// Store is safe for concurrent use.
type Store interface {
	// Watch calls publish with the state once it is known and after each change, until ctx ends.
	// While the truth cannot be learned, the last state stands. Publish must not block.
	Watch(ctx context.Context, publish func(State))
	// Commit stores a release whole or not at all, as the next version, and returns its entry with Version and Time set.
	// Unless ifVersion is AnyVersion it must be the current version, which is 0 for an empty store,
	// or Commit returns ErrConflict.
	// The store may keep the release's maps and slices.
	Commit(ctx context.Context, release Release, ifVersion int64) (Entry, error)
	// History lists the releases that are kept, newest first.
	History(ctx context.Context) ([]Entry, error)
	// Get returns one of them, or ErrNoVersion.
	Get(ctx context.Context, version int64) (Release, error)
	// Mark changes the marks atomically. It may call change more than once, each time with a copy of its own.
	Mark(ctx context.Context, change func(*Marks)) error
}
