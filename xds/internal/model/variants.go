package model

import "tappet/internal/spec"

// Preference is what sets a function's routes apart from its tag's plain ones, which the zero Preference takes.
type Preference struct {
	Affinity InstanceAffinity
	Sticky   spec.Sticky
}

// Variant names a tag's route for the functions with one preference.
type Variant struct {
	Preference
	Tag string
}

// Preferences returns the preference of each function that has one, by name.
func Preferences(functions map[string]spec.Function, settings spec.Settings) map[string]Preference {
	preferences := map[string]Preference{}
	isStep := spec.Steps(functions)
	for name, f := range functions {
		if p := (Preference{affinityOf(f, isStep[name], settings), f.Sticky}); p != (Preference{}) {
			preferences[name] = p
		}
	}
	return preferences
}

// preferencesByPin lists the preferences of the functions with each pin. The empty pin is for those that have none.
func preferencesByPin(functions map[string]spec.Function, settings spec.Settings) map[string][]Preference {
	byPin := map[string][]Preference{}
	seen := map[Variant]bool{}
	for name, preference := range Preferences(functions, settings) {
		if v := (Variant{preference, functions[name].Tag}); !seen[v] {
			seen[v] = true
			byPin[v.Tag] = append(byPin[v.Tag], preference)
		}
	}
	return byPin
}
