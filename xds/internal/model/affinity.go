package model

import (
	"tappet/internal/scheduling/schedule"
	"tappet/internal/spec"
)

// InstanceAffinity says which workers a function's calls prefer because of the instances there.
// The empty one has no preference.
type InstanceAffinity string

const (
	// PreferWarm prefers a worker where the function is warm, among those that the platform strategy orders.
	PreferWarm InstanceAffinity = "warm"
	// PreferAllocated queues where the allocator keeps the function's instances, before another worker starts one.
	PreferAllocated InstanceAffinity = "allocated"
)

// Variant names a tag's route for the functions with one affinity.
type Variant struct {
	InstanceAffinity InstanceAffinity
	Tag              string
}

// InstanceAffinities returns the affinity of each function that has one, by name.
func InstanceAffinities(functions map[string]spec.Function, settings spec.Settings) map[string]InstanceAffinity {
	affinities := map[string]InstanceAffinity{}
	isStep := spec.Steps(functions)
	for name, f := range functions {
		switch {
		case f.SLO != nil:
			affinities[name] = PreferAllocated
		case f.Placement == schedule.Warm,
			f.Placement == "" && isStep[name] && f.Native() && settings.Scheduling.Placement == schedule.Warm:
			affinities[name] = PreferWarm
		}
	}
	return affinities
}
