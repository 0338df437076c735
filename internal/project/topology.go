package project

import (
	"tappet/discovery"
	"tappet/internal/analysis/proof"
	"tappet/internal/spec/topologies"
	"tappet/policy"
)

// Site returns the workers and controllers that the project's file lists.
func (p *Project) Site() discovery.Topology {
	return topologies.Listed(p.Workers, p.Controllers)
}

// System returns the project on the workers and controllers that its file lists.
func (p *Project) System() *proof.System {
	return proof.New(p.Content(), p.Script, p.Site())
}

// Topology returns the workers and controllers that the project's file lists.
func (p *Project) Topology() policy.Topology {
	return topologies.ForScript(p.Site(), p.Settings)
}
