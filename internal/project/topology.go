package project

import "tappet/policy"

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
