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

// affinityOf gives a sticky step no preference for warmth, which would take its calls away from their keys' workers.
func affinityOf(f spec.Function, isStep bool, settings spec.Settings) InstanceAffinity {
	switch {
	case f.SLO != nil:
		return PreferAllocated
	case !f.Sticky.IsZero():
		return ""
	case f.Placement == schedule.Warm,
		f.Placement == "" && isStep && f.Native() && settings.Scheduling.Placement == schedule.Warm:
		return PreferWarm
	}
	return ""
}
