// Package spec defines what a user deploys beside the script: functions and settings.
//
// These types are stored and sent as JSON, so a field's name and meaning never change.
// Durations are in nanoseconds and sizes in bytes. Beside each type stand the declarations of its keys in tappet.yaml:
// see source.Key. After changing one, run "go generate ./schemas".
package spec

import (
	"cmp"
	"errors"
	"reflect"
	"slices"

	"tappet/internal/source"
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

// functionKey declares a key of a function. Each stands beside its field, in the file of the field's group.
// A new key must not be Filled, and its field must be omitempty, so that functions without it keep their JSON.
type functionKey[V any] = source.Key[Function, V]

// FunctionKeys are all the keys of a function.
var FunctionKeys = slices.Concat(
	RuntimeKeys, sourceKeys, routingKeys, forwardingKeys, processKeys, ContainerKeys, sizingKeys, limitsKeys,
)

// DefaultFunction returns a function with no keys stated.
func DefaultFunction() Function { return FunctionKeys.Defaults() }

// Check returns the first thing that is wrong with the function. Its defaults must be filled in.
func (f Function) Check() error {
	if err := cmp.Or(checkOneRuntime(&f), FunctionKeys.Check(&f), f.CheckStoredSecrets()); err != nil {
		return err
	}
	if conflicts := FunctionKeys.Conflicts(&f); len(conflicts) > 0 {
		return errors.New(conflicts[0].Message)
	}
	return f.checkRolling()
}

// CheckAs also checks the function's name, which may be AnyFunction.
func (f Function) CheckAs(name string) error {
	switch {
	case name != AnyFunction:
		return cmp.Or(CheckFunctionName(name), f.Check())
	case f.Native() || len(f.Chain) > 0 || len(f.Names) > 0 || f.EjectAfter > 0:
		return errors.New(
			`"*" stands for what the platforms have, so it takes no command, url, image, chain, names or eject_after`,
		)
	}
	return f.Check()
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
