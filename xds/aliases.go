package xds

import (
	"tappet/internal/observe/journal"
	"tappet/internal/protocol/node"
	"tappet/internal/spec"
)

type (
	// Function is a function's definition. Start from DefaultFunction.
	Function = spec.Function
	// Sticky is a part of a Function. It says where in a call the key is that the platform strategy hashes.
	Sticky = spec.Sticky
	// Settings are a project's settings. Start from DefaultSettings.
	Settings = spec.Settings
	// Invariant is a promise about where calls go.
	Invariant = spec.Invariant
	// Places is a part of an Invariant.
	Places = spec.Places
	// Proxy is what an Envoy says about itself, as JSON in its node's metadata.
	Proxy = node.Proxy
	// Role is the part that a process plays.
	Role = spec.Role
	// PickTree is a part of a plan that a gateway's picker orders for each call.
	PickTree = node.PickTree

	// JournalQuery asks for the events of one call, for the latest events, or for traffic.
	JournalQuery = journal.Query
	// JournalAnswer holds the events or rates that were asked for.
	JournalAnswer = journal.Answer
	// JournalEvent is one offer with its answer, or an error that a gateway gave a caller.
	JournalEvent = journal.Event
	// JournalRate is the recent traffic of one kind of event.
	JournalRate = journal.Rate
)

// These are parts of Settings.
type (
	// Gateway holds the routes, keys and rate limits for callers.
	Gateway = spec.Gateway
	// Route leads a host or a path to a function.
	Route = spec.Route
	// Key is a caller's API key.
	Key = spec.Key
	// JWT says which tokens a gateway accepts.
	JWT = spec.JWT
	// Web is what a gateway does for browsers and balancers.
	Web = spec.Web
	// CORS says which pages may call.
	CORS = spec.CORS
	// RateLimit bounds the rate of calls.
	RateLimit = spec.RateLimit
	// Scaling says how a full worker is shared.
	Scaling = spec.Scaling
)

// A Proxy has one of these roles.
const (
	RoleGateway    = spec.RoleGateway
	RoleController = spec.RoleController
)

// DefaultFunction returns a function with the default of each key. It still needs a command, URL or image.
func DefaultFunction() Function { return spec.DefaultFunction() }

// DefaultSettings returns the settings of a project that states none.
func DefaultSettings() Settings { return spec.DefaultSettings() }
