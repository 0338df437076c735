package store

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
)

// Kept is how many releases every store keeps.
const Kept = 50

// CheckVersion returns the ErrConflict that Commit owes its caller, if any.
func CheckVersion(current, ifVersion int64) error {
	if ifVersion != AnyVersion && ifVersion != current {
		return fmt.Errorf("%w: it is %d, not %d", ErrConflict, current, ifVersion)
	}
	return nil
}

// Version is that of the release, or 0 if there is none.
func (s State) Version() int64 {
	if s.Release == nil {
		return 0
	}
	return s.Release.Version
}

// Clone returns a copy that shares nothing, with its lists sorted and free of repeats.
// Its map is nil if it would be empty.
func (m Marks) Clone() Marks {
	tidy := func(list []string) []string { return slices.Compact(slices.Sorted(slices.Values(list))) }
	clone := Marks{
		Access:             m.Access.Clone(),
		DrainedWorkers:     tidy(m.DrainedWorkers),
		DrainedControllers: tidy(m.DrainedControllers),
		DrainedZones:       tidy(m.DrainedZones),
	}
	if len(m.ControllerZones) > 0 {
		clone.ControllerZones = maps.Clone(m.ControllerZones)
	}
	if len(m.Forgotten) > 0 {
		clone.Forgotten = slices.Clone(m.Forgotten)
	}
	return clone
}

// Changed returns what change makes of a copy, whose map it may write to, and whether that differs from m.
func (m Marks) Changed(change func(*Marks)) (Marks, bool) {
	draft := m.Clone()
	if draft.ControllerZones == nil {
		draft.ControllerZones = map[string]string{}
	}
	change(&draft)
	draft = draft.Clone()
	return draft, !reflect.DeepEqual(draft, m.Clone())
}
