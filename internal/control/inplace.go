package control

import (
	"tappet/internal/store"
	"tappet/policy"
)

// InPlace returns the newest generation's release, its script, and the topology that the script is applied to.
// It needs no store, and its release is nil until there is a generation.
func (p *Plane) InPlace() (*store.Release, *policy.Script, policy.Topology) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.target == nil {
		return nil, nil, policy.Topology{}
	}
	return p.target.release.Release, p.target.release.script, p.target.config.Topology()
}
