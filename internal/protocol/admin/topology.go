package admin

import (
	"tappet/discovery"
	"tappet/internal/spec"
)

// unknownLoadURL stands for a platform's load URL, which the status leaves out.
// A plan needs to know only that there is one.
const unknownLoadURL = "metered"

// Topology returns the workers and controllers, as far as the status describes them.
func (s Status) Topology() discovery.Topology {
	return discovery.Topology{Workers: discovered(s.Workers), Controllers: discovered(s.Controllers), Stale: s.Stale}
}

func discovered(members []Member) (list []discovery.Member) {
	for _, m := range members {
		profile := spec.Profile{
			Label: m.Label, Zone: m.Zone, Sets: m.Sets, Weight: m.Weight, Distribution: m.Distribution, Slots: m.Slots,
		}
		if p := m.Platform; p != nil {
			profile.Platform = &spec.Platform{Kind: p.Kind, Direct: p.Direct, Functions: p.Functions}
			if p.Metered {
				profile.Platform.Load = unknownLoadURL
			}
		}
		list = append(list, discovery.Member{Profile: profile, Address: m.Address, Healthy: m.Healthy, Draining: m.Draining})
	}
	return list
}

// MemberOf describes a member of the topology. What only its link can tell is left out.
func MemberOf(m discovery.Member) Member {
	return Member{
		Label: m.Label, Zone: m.Zone, Sets: m.Sets, Weight: m.Weight, Slots: m.Slots, Distribution: m.Distribution,
		Address: m.Address, Healthy: m.Healthy, Draining: m.Draining && m.Address != "", Platform: PlatformOf(m.Profile),
	}
}

// PlatformOf returns nil for a worker that stands for no platform.
func PlatformOf(worker spec.Profile) *Platform {
	p := worker.Platform
	if p == nil {
		return nil
	}
	return &Platform{Kind: p.Kind, Direct: p.Direct, Metered: p.Load != "", Functions: p.Functions}
}
