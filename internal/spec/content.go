package spec

import "tappet/internal/source"

// Content is what "tappet apply" stores as one change.
type Content struct {
	Script    []source.File       `json:"script"`
	Functions map[string]Function `json:"functions"`
	Settings  Settings            `json:"settings"`
	// Invariants are what every later change is held to.
	Invariants []Invariant `json:"invariants,omitempty"`
}
