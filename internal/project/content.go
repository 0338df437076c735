package project

import (
	"tappet/internal/spec"
	"tappet/policy"
)

// Content is the part of the project that is stored. Its topology is not: in production, discovery is the truth.
func (p *Project) Content() spec.Content {
	return spec.Content{
		Script: p.ScriptFiles, Functions: p.Functions, Settings: p.Settings, Invariants: p.Tests.Invariants,
		LeastLoaded: p.Script.Has(policy.LeastLoaded),
	}
}
