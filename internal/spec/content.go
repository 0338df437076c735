package spec

import "tappet/internal/source"

// Content is what "tappet apply" stores as one change.
type Content struct {
	Script    []source.File       `json:"script"`
	Functions map[string]Function `json:"functions"`
	Settings  Settings            `json:"settings"`
	Triggers  map[string]Trigger  `json:"triggers,omitempty" feature:"triggers"`
	// Invariants are what every later change is held to.
	Invariants []Invariant `json:"invariants,omitempty"`
	// Enforcement is set by the control plane as it stores a release. Read it through store.Release.Unenforced.
	Enforcement *Enforcement `json:"enforcement,omitempty" feature:"enforcement"`
	// LeastLoaded says that the script has that strategy, so that a Tappet which could not parse it refuses the release
	// as a newer one. The control plane sets it anew as it stores a release, whatever the client sent.
	LeastLoaded bool `json:"least_loaded,omitempty" feature:"least_loaded"`
}

// Enforcement says which only_in and never_on invariants filter the plans.
type Enforcement struct {
	// Except names those that did not hold when the release was stored.
	Except []string `json:"except,omitempty"`
}
