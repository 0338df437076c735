package invoker

import (
	"tappet/internal/code/blobs"
	"tappet/internal/observe/journal"
	"tappet/internal/protocol/wire"
	"tappet/internal/scheduling/schedule"
	"tappet/internal/spec"
)

// The aliases in this file let a program outside the module name every type that the API uses.

// Profile describes a worker. The other types describe the FaaS that a worker may stand in front of.
type (
	Profile      = spec.Profile
	Platform     = spec.Platform
	PlatformKind = spec.PlatformKind
	Credentials  = spec.Credentials
)

// Catalog holds a worker's functions, and the settings that apply to all of them. Start from DefaultCatalog.
type (
	Catalog    = spec.Catalog
	Service    = spec.Service
	Scheduling = schedule.Settings
	Ordering   = schedule.Ordering
	Removal    = schedule.Removal
	Prepare    = schedule.Prepare
	Placement  = schedule.Placement
)

// Function says how to run one function, in groups of fields that it embeds. Start from DefaultFunction.
type (
	Function    = spec.Function
	Runtime     = spec.Runtime
	Forwarding  = spec.Forwarding
	Routing     = spec.Routing
	Process     = spec.Process
	Sizing      = spec.Sizing
	Limits      = spec.Limits
	Container   = spec.Container
	Contract    = spec.Contract
	Protocol    = spec.Protocol
	Prefix      = spec.Prefix
	Sticky      = spec.Sticky
	LambdaEvent = spec.Event
	Argument    = spec.Argument
	TagSource   = spec.TagSource
	SLO         = spec.SLO
	Source      = spec.Source
	Rollout     = spec.Rollout
	RolloutStep = spec.RolloutStep
	Rolling     = spec.Rolling
	Secret      = spec.Secret
	Async       = spec.Async
)

// Load is what Invoker.Load reports, and Allocation what Invoker.Allot takes.
type (
	Load        = spec.Load
	Latencies   = spec.Latencies
	Usage       = spec.Usage
	Run         = spec.Run
	Instance    = spec.Instance
	Allocation  = spec.Allocation
	Allotment   = spec.Allotment
	RolloutLoad = spec.RolloutLoad
	Tally       = spec.Tally
)

// Task is what Invoker.Do takes, and CodeRequest what DeployOptions.Fetch does.
type (
	Task        = spec.Task
	TaskKind    = spec.TaskKind
	TaskResult  = spec.TaskResult
	TaskState   = spec.TaskState
	CodeRequest = blobs.Request
)

// JournalQuery asks Invoker.Journal about recent offers, and JournalAnswer lists them.
type (
	JournalQuery  = journal.Query
	JournalAnswer = journal.Answer
	JournalEvent  = journal.Event
	JournalRate   = journal.Rate
)

// Offer names the worker that a call is for, and the rule under which it may run. Its String is OfferHeader's value.
// Reason is why a worker refused one.
type (
	Offer  = wire.Offer
	Want   = wire.Want
	Reason = wire.Reason
)

const (
	// FunctionPrefix starts the path of every call. The function's name follows.
	FunctionPrefix = wire.FunctionPrefix
	// OfferHeader must be on every call.
	OfferHeader = wire.OfferHeader
	// RefusedHeader, on a 503, holds a Reason. The call may then be offered to another worker.
	RefusedHeader = wire.RefusedHeader
)

// DefaultFunction returns a function with the default timeouts. Set one field of its Runtime.
func DefaultFunction() Function { return spec.DefaultFunction() }

// DefaultCatalog returns a catalog with the default settings and an empty map of functions.
func DefaultCatalog() *Catalog {
	settings := spec.DefaultSettings()
	return &Catalog{
		Functions:  map[string]Function{},
		Wait:       settings.Wait,
		Queue:      settings.Queue,
		MaxBody:    settings.MaxBody,
		Scheduling: settings.Scheduling,
	}
}
