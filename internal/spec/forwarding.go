package spec

import (
	"tappet/internal/source"
)

// Forwarding says how a worker hands a call to the function, wherever that runs.
type Forwarding struct {
	// OnPlatforms says that workers which stand for a platform have it. Names says as what, by their label or kind.
	OnPlatforms bool              `json:"platform,omitempty"`
	Names       map[string]string `json:"names,omitempty"`
	// Idempotent lets a call that has failed on one worker go on to the next.
	Idempotent bool `json:"idempotent,omitempty"`
}

var forwardingKeys = source.Keys[Function]{
	functionKey[bool]{
		Name:  "platform",
		Field: func(f *Function) *bool { return &f.OnPlatforms },
		Takes: source.Boolean(),
		Unset: "`false`, or `true` with `names`",
		Rules: rules{{
			Refuses: func(f *Function) bool { return len(f.Chain) > 0 },
			Why:     "is not for a chain",
			Doc:     "Not for a chain.",
		}},
		Doc: "Whether [workers that stand for a platform](platforms.md#functions) have it.",
	},
	functionKey[map[string]string]{
		Name:  "names",
		Field: func(f *Function) *map[string]string { return &f.Names },
		Takes: namesType,
		Rules: rules{{
			Refuses: func(f *Function) bool { return !f.OnPlatforms },
			Why:     `has no use with "platform: false"`,
			Doc:     "Not with `platform: false`.",
		}},
		Doc: "Its name on a platform, by the worker's label or kind.",
	},
	functionKey[bool]{
		Name:  "idempotent",
		Field: func(f *Function) *bool { return &f.Idempotent },
		Takes: source.Boolean(),
		Rules: rules{notForChain},
		Doc:   "Lets a call that has failed [go on to the next worker](platforms.md#when-a-call-moves-on).",
	},
}

var namesType = source.Type[map[string]string]{
	Doc:    "a mapping",
	Schema: source.TextSchema.ByName().OrBlank(),
	Check:  eachEntry(func(_, name string) error { return CheckPlatformName(name) }),
}

// Streams reports whether a request's body goes to the function as it arrives.
func (f Forwarding) Streams() bool { return false }
