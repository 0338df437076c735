package spec

import (
	"cmp"

	"tappet/policy"
)

// Worker returns the worker as a script sees it under the given settings.
func (p Profile) Worker(settings Settings) policy.Worker {
	return policy.Worker{
		Label: p.Label, Zone: p.Zone, Sets: p.Sets, Weight: p.Weight,
		Distribution: policy.Distribution(cmp.Or(p.Distribution, settings.Distribution)),
		Direct:       p.Direct(), Unmetered: p.Platform != nil && p.Platform.Load == "",
	}
}

// Topology returns the members as a script sees them.
func Topology(workers, controllers []Profile, settings Settings) (topology policy.Topology) {
	for _, w := range workers {
		topology.Workers = append(topology.Workers, w.Worker(settings))
	}
	for _, c := range controllers {
		topology.Controllers = append(topology.Controllers, policy.Controller{Label: c.Label, Zone: c.Zone})
	}
	return topology
}
