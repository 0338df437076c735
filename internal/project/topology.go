package project

import (
	"tappet/internal/proof"
	"tappet/policy"
)

// System returns the project on the workers and controllers that its file lists.
func (p *Project) System() *proof.System {
	return proof.New(p.Content(), p.Script, proof.Site{Workers: p.Workers, Controllers: p.Controllers})
}

// Topology returns the workers and controllers that the project's file lists.
func (p *Project) Topology() policy.Topology {
	var topology policy.Topology
	for _, w := range p.Workers {
		topology.Workers = append(topology.Workers, w.Worker(p.Settings))
	}
	for _, c := range p.Controllers {
		topology.Controllers = append(topology.Controllers, policy.Controller{Label: c.Label, Zone: c.Zone})
	}
	return topology
}
