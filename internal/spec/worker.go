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
