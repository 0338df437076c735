package spec

import (
	"time"

	"tappet/internal/scheduling/schedule"
)

// TagSource is a part of a call that may name its tag.
type TagSource string

// The tag sources.
const (
	TagFromHeader TagSource = "header"
	TagFromQuery  TagSource = "query"
	TagFromBody   TagSource = "body"
)

// Settings apply to every call.
type Settings struct {
	// Distribution is shared, isolated, min_memory or default.
	Distribution string `json:"distribution"`
	// TagFrom is searched in order, and the first source that names a tag decides.
	TagFrom []TagSource `json:"tag_from"`
	// UnknownTagIsDefault sends a call whose tag the script lacks to the default tag, instead of refusing it.
	UnknownTagIsDefault bool `json:"unknown_tag_is_default,omitempty"`
	// MaxBody is the largest request body.
	MaxBody int64 `json:"max_body"`
	// Wait is how long a call may wait for room, on all workers together. Zero means not at all.
	Wait time.Duration `json:"wait"`
	// Queue is how many calls may wait on one worker.
	Queue int `json:"queue"`
	// PassOver lets a call's first round skip workers that keep refusing for want of room.
	PassOver   bool               `json:"pass_over,omitempty"`
	Services   map[string]Service `json:"services,omitempty"`
	Scheduling schedule.Settings  `json:"scheduling"`
	Scaling    Scaling            `json:"scaling,omitzero"`
	// Direct lists the workers that have no invoker to announce them.
	Direct  []Profile `json:"direct,omitempty"`
	Gateway Gateway   `json:"gateway,omitzero"`
}

// DefaultSettings returns the values of settings that are left out.
func DefaultSettings() Settings {
	return Settings{
		Distribution: "shared", TagFrom: []TagSource{TagFromHeader}, MaxBody: 16 << 20, Wait: 10 * time.Second, Queue: 1000,
		Scheduling: schedule.Default(),
	}
}

// MayWait reports whether these settings let any call wait for room.
func MayWait(wait time.Duration, queue int) bool { return wait > 0 && queue > 0 }
