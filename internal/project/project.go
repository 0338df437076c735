// Package project loads a folder with a tappet.yaml and its script.
package project

import (
	"tappet/internal/source"
	"tappet/internal/spec"
	"tappet/policy"
)

// FileName is the file that makes a folder a project.
const FileName = "tappet.yaml"

// Project is a loaded project, with every default filled in.
type Project struct {
	Dir string
	// Name is spec.MainProject, or a team's. A team's script and settings only stand in for the main project's.
	Name string
	// UnreadKeys has an error for each gateway key that this machine lacks, which only a running gateway needs.
	UnreadKeys source.Diagnostics
	// ScriptFiles are named relative to Dir. There are none when the project has no script.
	ScriptFiles []source.File
	Script      *policy.Script
	Settings    spec.Settings
	Functions   map[string]spec.Function
	Triggers    map[string]spec.Trigger
	// Workers and Controllers are sorted by label.
	Workers, Controllers []spec.Profile
	// FunctionPos is where each function is defined.
	FunctionPos map[string]source.Pos
	// Sources has the functions that ship code. Their digests in Functions are empty until they are packed.
	Sources map[string]Sources
	// Tests is empty when the project has no tests.yaml.
	Tests Tests
}
