package project

import (
	"tappet/internal/spec"
	"tappet/policy"
)

// Content is the part of the project that is stored. Its topology is not: in production, discovery is the truth.
// Of a team's, only the functions and triggers are: see spec.Content.With.
func (p *Project) Content() spec.Content {
	content := spec.Content{
		Script: p.ScriptFiles, Functions: p.Functions, Triggers: p.Triggers, Settings: p.Settings,
		LeastLoaded: p.Script.Has(policy.LeastLoaded),
	}
	// An invariant filters everybody's plans, so a team's are only tests.
	if p.Name == spec.MainProject {
		content.Invariants = p.Tests.Invariants
	}
	return content
}
