// Package spec defines what a user deploys beside the script: functions and settings.
//
// These types are stored and sent as JSON, so a field's name and meaning never change.
// Durations are in nanoseconds and sizes in bytes.
package spec

import (
	"time"

	"tappet/internal/scheduling/schedule"
)

// Function says how to run one function. At most one of Command, URL, Image and Chain is set, and without any,
// OnPlatforms is.
type Function struct {
	// Command is a program, with its arguments, that listens on $PORT.
	Command []string `json:"command,omitempty"`
	// URL is an HTTP server that is already running.
	URL   string `json:"url,omitempty"`
	Image string `json:"image,omitempty"`
	// Chain lists steps in order. The functions of one step run side by side.
	Chain [][]string `json:"chain,omitempty"`

	// OnPlatforms says that workers which stand for a platform have it. Names says as what, by their label or kind.
	OnPlatforms bool              `json:"platform,omitempty"`
	Names       map[string]string `json:"names,omitempty"`
	// Idempotent lets a call that has failed on one worker go on to the next.
	Idempotent bool `json:"idempotent,omitempty"`

	// Cost is miniSL or a plain expression. Arguments says where in a call its parameters are.
	Cost      string              `json:"cost,omitempty"`
	Arguments map[string]Argument `json:"arguments,omitempty"`
	// Placement is hash unless it is stated, or the function is a chain's step.
	Placement schedule.Placement `json:"placement,omitempty"`

	// Tag pins the function: a call cannot choose another.
	Tag string            `json:"tag,omitempty"`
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
	// Min and Max bound the instances on each worker. A Max of zero leaves that to the worker's room.
	Min int `json:"min,omitempty"`
	Max int `json:"max,omitempty"`

	SLO *SLO `json:"slo,omitempty"`
	// Weight is its share among its Tenant's functions. Zero means 1. Deflation replaces the project's.
	Tenant    string   `json:"tenant,omitempty"`
	Weight    float64  `json:"weight,omitempty"`
	Deflation *float64 `json:"deflation,omitempty"`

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
	return Function{
		Timeout: time.Minute, StartTimeout: 30 * time.Second, IdleTimeout: 5 * time.Minute, EjectFor: 10 * time.Second,
	}
}
