package spec

import (
	"maps"
	"slices"

	"tappet/internal/source"
)

// Forwarding says how a worker hands a call to the function, wherever that runs.
type Forwarding struct {
	// OnPlatforms says that workers which stand for a platform have it. Names says as what, by their label or kind.
	OnPlatforms bool              `json:"platform,omitempty"`
	Names       map[string]string `json:"names,omitempty"`
	// Idempotent lets a call that has failed on one worker go on to the next.
	Idempotent bool `json:"idempotent,omitempty"`
	// Protocol is ProtocolHTTP1 unless it is stated.
	Protocol Protocol `json:"protocol,omitempty" feature:"protocol"`
	// MaxUpload replaces the setting MaxBody, and makes request bodies stream.
	MaxUpload int64 `json:"max_upload,omitempty" feature:"max_upload"`
	// Prefix is PrefixStrip unless it is stated.
	Prefix Prefix `json:"prefix,omitempty" feature:"prefix"`
}

// Protocol is what a function speaks.
type Protocol string

// ProtocolH2C is HTTP/2 with no upgrade from HTTP/1.1.
const (
	ProtocolHTTP1 Protocol = "http1"
	ProtocolH2C   Protocol = "h2c"
)

// H2C reports whether the function is called by HTTP/2.
func (f Forwarding) H2C() bool { return f.Protocol == ProtocolH2C }

// Streams reports whether a request's body goes to the function as it arrives.
func (f Forwarding) Streams() bool { return f.H2C() || f.MaxUpload > 0 }

// Prefix says what becomes of the start of a path, by which the gateway found the function.
type Prefix string

// PrefixRewrite is PrefixStrip, and also puts the prefix back into a reply's Location.
const (
	PrefixStrip   Prefix = "strip"
	PrefixKeep    Prefix = "keep"
	PrefixRewrite Prefix = "rewrite"
)

// streamRules are for the keys that make a body stream.
var streamRules = rules{notForChain, {
	Refuses: func(f *Function) bool { return f.Contract == ContractLambda || f.Contract == ContractOpenWhisk },
	Why:     "is not for this contract, which takes a request whole",
	Doc:     "Not for `lambda` or `openwhisk`.",
}, {
	Refuses: func(f *Function) bool {
		return slices.ContainsFunc(slices.Collect(maps.Values(f.Arguments)), Argument.inBody)
	},
	Why: "makes the body stream, so the cost's arguments cannot be in it",
	Doc: "Not with `arguments` in the body.",
}}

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
	functionKey[Protocol]{
		Name:  "protocol",
		Field: func(f *Function) *Protocol { return &f.Protocol },
		Takes: source.OneOf(ProtocolHTTP1, ProtocolH2C),
		Unset: "`http1`",
		Rules: streamRules,
		Doc:   "With `h2c` it is called by HTTP/2, as [gRPC](streams.md) needs, and request bodies stream.",
	},
	functionKey[int64]{
		Name:  "max_upload",
		Field: func(f *Function) *int64 { return &f.MaxUpload },
		Takes: sizeType(source.Range[int64]{Min: 1 << 10, Max: 1 << 50, Text: "a size from 1KiB to 1PiB"}),
		Unset: "`max_body`, or no limit with `h2c`",
		Rules: streamRules,
		Doc:   "The largest request body. With it, [bodies stream](streams.md#uploads) to the function.",
	},
	functionKey[Prefix]{
		Name:  "prefix",
		Field: func(f *Function) *Prefix { return &f.Prefix },
		Takes: source.OneOf(PrefixStrip, PrefixKeep, PrefixRewrite),
		Unset: "`strip`",
		Rules: rules{notForChain},
		Doc:   "What becomes of [the start of the path](web.md#web-frameworks) that named the function.",
	},
}

var namesType = source.Type[map[string]string]{
	Doc:    "a mapping",
	Schema: source.TextSchema.ByName().OrBlank(),
	Check:  eachEntry(func(_, name string) error { return CheckPlatformName(name) }),
}
