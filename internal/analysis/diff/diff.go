// Package diff says what a change does to where calls run.
package diff

import (
	"encoding/json"
	"maps"
	"reflect"
	"slices"

	"tappet/internal/analysis/proof"
	"tappet/internal/spec"
	"tappet/internal/spec/topologies"
)

// Report lists only what differs.
type Report struct {
	Same        bool        `json:"same"`
	Tags        []TagChange `json:"tags"`
	Workers     []Change    `json:"workers"`
	Controllers []Change    `json:"controllers"`
	Functions   []Change    `json:"functions"`
	Triggers    []Change    `json:"triggers,omitempty"`
	Invariants  []Change    `json:"invariants"`
	// Settings has only keys, like a Change, since values may be secret.
	Settings []string `json:"settings"`
	// Breaches are why the change would be refused.
	Breaches proof.Breaches `json:"breaches"`
}

// What Change.Kind may be.
const (
	added   = "added"
	removed = "removed"
	changed = "changed"
)

// Change is about one named thing.
type Change struct {
	Name string `json:"name"`
	Kind string `json:"change"`
	// Keys are those whose values differ. Retagged is the tag that a function had and has, if that is among them.
	Keys     []string `json:"keys,omitempty"`
	Retagged []string `json:"retagged,omitempty"`
}

// Between compares two systems, for calls that arrive at a gateway in the given zone.
func Between(before, after *proof.System, gatewayZone string) Report {
	label := func(p spec.Profile) string { return p.Label }
	name := func(i spec.Invariant) string { return i.Name }
	r := Report{
		Tags: tagChanges(before, after, gatewayZone),
		Workers: changes(index(topologies.Profiles(before.Workers), label),
			index(topologies.Profiles(after.Workers), label)),
		Controllers: changes(index(topologies.Profiles(before.Controllers), label),
			index(topologies.Profiles(after.Controllers), label)),
		Functions:  changes(before.Functions, filledFrom(after.Functions, before.Functions)),
		Triggers:   changes(before.Triggers, after.Triggers),
		Invariants: changes(index(before.Invariants, name), index(after.Invariants, name)),
		Settings:   differingKeys(before.Settings, after.Settings),
		Breaches:   append(proof.Breaches{}, proof.Guard(before, after)...),
	}
	for i, f := range r.Functions {
		if slices.Contains(f.Keys, "tag") {
			r.Functions[i].Retagged = []string{before.Functions[f.Name].Tag, after.Functions[f.Name].Tag}
		}
	}
	named := slices.Concat(r.Workers, r.Controllers, r.Functions, r.Triggers, r.Invariants)
	r.Same = len(r.Tags)+len(named)+len(r.Settings)+len(r.Breaches) == 0
	return r
}

// filledFrom keeps what only an apply adds to a function from showing as a change.
func filledFrom(written, stored map[string]spec.Function) map[string]spec.Function {
	filled := make(map[string]spec.Function, len(written))
	for name, f := range written {
		filled[name] = f.FilledFrom(stored[name])
	}
	return filled
}

func index[T any](list []T, key func(T) string) map[string]T {
	byKey := make(map[string]T, len(list))
	for _, item := range list {
		byKey[key(item)] = item
	}
	return byKey
}

func changes[T any](before, after map[string]T) []Change {
	list := []Change{}
	for _, name := range keysOf(before, after) {
		old, had := before[name]
		switch next, has := after[name]; {
		case !had:
			list = append(list, Change{Name: name, Kind: added})
		case !has:
			list = append(list, Change{Name: name, Kind: removed})
		default:
			if keys := differingKeys(old, next); len(keys) > 0 {
				list = append(list, Change{Name: name, Kind: changed, Keys: keys})
			}
		}
	}
	return list
}

// differingKeys compares two structs as they are stored, so that an empty list equals none.
func differingKeys(before, after any) []string {
	fields := func(value any) (byKey map[string]any) {
		// These are our own plain types, which always encode.
		text, _ := json.Marshal(value)
		_ = json.Unmarshal(text, &byKey)
		return byKey
	}
	old, next := fields(before), fields(after)
	return append([]string{},
		slices.DeleteFunc(keysOf(old, next), func(key string) bool { return reflect.DeepEqual(old[key], next[key]) })...)
}

func keysOf[T any](all ...map[string]T) (keys []string) {
	for _, m := range all {
		keys = slices.AppendSeq(keys, maps.Keys(m))
	}
	slices.Sort(keys)
	return slices.Compact(keys)
}
