package model

import (
	"tappet/internal/scheduling/schedule"
	"tappet/internal/spec"
)

// Manner is how a function's calls look for its instances. The empty one does not look.
type Manner string

// The manners.
const (
	// Warm prefers a worker where the function is warm, among those that the platform orders.
	Warm Manner = "warm"
	// Sized queues where the allocator keeps its instances, before any other worker starts one.
	Sized Manner = "sized"
)

// Variant names a tag's route for one manner.
type Variant struct {
	Manner Manner
	Tag    string
}

// Manners returns those of the functions that have one.
func Manners(functions map[string]spec.Function, settings spec.Settings) map[string]Manner {
	manners, steps := map[string]Manner{}, spec.Steps(functions)
	for name, f := range functions {
		switch {
		case f.SLO != nil:
			manners[name] = Sized
		case f.Placement == schedule.Warm,
			f.Placement == "" && steps[name] && f.Native() && settings.Scheduling.Placement == schedule.Warm:
			manners[name] = Warm
		}
	}
	return manners
}
