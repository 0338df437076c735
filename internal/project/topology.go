package project

import (
	"tappet/internal/analysis/proof"
	"tappet/internal/spec"
	"tappet/policy"
)

// Site returns the workers and controllers that the project's file lists.
func (p *Project) Site() proof.Site {
	return proof.Site{Workers: p.Workers, Controllers: p.Controllers}
}

// System returns the project on the workers and controllers that its file lists.
func (p *Project) System() *proof.System {
	return proof.New(p.Content(), p.Script, p.Site())
}

// Topology returns the workers and controllers that the project's file lists.
func (p *Project) Topology() policy.Topology {
	return spec.Topology(p.Workers, p.Controllers, p.Settings)
}
