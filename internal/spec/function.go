// Package spec defines what a user deploys beside the script: functions and settings.
//
// These types are stored and sent as JSON, so a field's name and meaning never change.
// Durations are in nanoseconds and sizes in bytes.
package spec

import (
	"reflect"
	"time"

	"tappet/internal/scheduling/schedule"
)

// Function says how to run one function. Its fields are grouped by concern, and the group decides what a change does:
// see SameInstances and ServedAt. The groups are embedded, so the JSON is flat. Keep their order, since control planes
// of different releases hash that JSON to agree on generation ids.
type Function struct {
	Runtime
	Forwarding
	Routing
	Process
	Sizing
	Limits
}

// Runtime says what runs. At most one field is set, and without any, Forwarding.OnPlatforms is.
type Runtime struct {
	// Command is a program, with its arguments, that listens on $PORT.
	Command []string `json:"command,omitempty"`
	// URL is an HTTP server that is already running.
	URL   string `json:"url,omitempty"`
	Image string `json:"image,omitempty"`
	// Chain lists steps in order. The functions of one step run side by side.
	Chain [][]string `json:"chain,omitempty"`
}

// Forwarding says how a worker hands a call to the function, wherever that runs.
type Forwarding struct {
	// OnPlatforms says that workers which stand for a platform have it. Names says as what, by their label or kind.
	OnPlatforms bool              `json:"platform,omitempty"`
	Names       map[string]string `json:"names,omitempty"`
	// Idempotent lets a call that has failed on one worker go on to the next.
	Idempotent bool `json:"idempotent,omitempty"`
}

// Routing says which workers a call is offered to, and in what order.
type Routing struct {
	// Cost is miniSL or a plain expression. Arguments says where in a call its parameters are.
	Cost      string              `json:"cost,omitempty"`
	Arguments map[string]Argument `json:"arguments,omitempty"`
	// Placement is hash unless it is stated, or the function is a chain's step.
	Placement schedule.Placement `json:"placement,omitempty"`
	// Tag pins the function: a call cannot choose another.
	Tag string `json:"tag,omitempty"`
}

// Process is what one instance is started with. A change to it replaces the running instances.
type Process struct {
	Env map[string]string `json:"env,omitempty"`
	// Memory and CPU are what one instance takes. Zero means not stated.
	Memory int64   `json:"memory,omitempty"`
	CPU    float64 `json:"cpu,omitempty"`
	// Secrets maps a name to a file on the worker. Only the paths are ever stored or sent.
	Secrets map[string]string `json:"secrets,omitempty"`
	// Ready is a path that answers 2xx once an instance can take calls. Without one, an open port is enough.
	Ready string `json:"ready,omitempty"`
	Container
	// Concurrency is how many calls one instance takes at once. Zero means any number.
	Concurrency int `json:"concurrency,omitempty"`
}

// Sizing says how many instances there are, and their share of a full worker.
type Sizing struct {
	// Min and Max bound the instances on each worker. A Max of zero leaves that to the worker's room.
	Min int  `json:"min,omitempty"`
	Max int  `json:"max,omitempty"`
	SLO *SLO `json:"slo,omitempty"`
	// Weight is its share among its Tenant's functions. Zero means 1. Deflation replaces the project's.
	Tenant    string   `json:"tenant,omitempty"`
	Weight    float64  `json:"weight,omitempty"`
	Deflation *float64 `json:"deflation,omitempty"`
}

// Limits are the timeouts and the ejection that a worker applies, wherever the function runs.
type Limits struct {
	// Timeout bounds a call from the moment that it is sent to the function.
	Timeout      time.Duration `json:"timeout"`
	StartTimeout time.Duration `json:"start_timeout"`
	IdleTimeout  time.Duration `json:"idle_timeout"`
	// After EjectAfter failures in a row, a worker refuses the function for EjectFor. Zero means never.
	EjectAfter int           `json:"eject_after,omitempty"`
	EjectFor   time.Duration `json:"eject_for"`
}

// DefaultFunction returns the values of a function's options when they are left out.
func DefaultFunction() Function {
	return Function{Limits: Limits{
		Timeout: time.Minute, StartTimeout: 30 * time.Second, IdleTimeout: 5 * time.Minute, EjectFor: 10 * time.Second,
	}}
}

// The literals below have no field names, so that a new group does not compile until it has been considered.

// SameInstances reports whether an instance that was started for f can serve other.
func (f Function) SameInstances(other Function) bool {
	return reflect.DeepEqual(f.startedWith(), other.startedWith())
}

func (f Function) startedWith() Function {
	return Function{f.Runtime, Forwarding{}, Routing{}, f.Process, Sizing{}, Limits{}}
}

// ServedAt returns f as a worker sees it when a platform at url runs its instances.
func (f Function) ServedAt(url string) Function {
	return Function{Runtime{URL: url}, f.Forwarding, Routing{}, Process{}, Sizing{}, f.Limits}
}
