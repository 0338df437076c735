package project

import "tappet/internal/store"

// Content is the part of the project that is stored. Its topology is not: in production, discovery is the truth.
func (p *Project) Content() store.Content {
	return store.Content{Script: p.ScriptFiles, Functions: p.Functions, Settings: p.Settings, Invariants: p.Tests.Invariants}
}
