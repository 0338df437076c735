// Package topologies builds a discovery.Topology from profiles, and turns one into what a script is applied to.
package topologies

import (
	"cmp"
	"slices"

	"tappet/discovery"
	"tappet/internal/spec"
	"tappet/policy"
)

// Listed returns a topology in which every member is healthy. Its members have no address.
func Listed(workers, controllers []spec.Profile) discovery.Topology {
	healthy := func(profiles []spec.Profile) (members []discovery.Member) {
		for _, profile := range profiles {
			members = append(members, discovery.Member{Profile: profile, Healthy: true})
		}
		return members
	}
	return discovery.Topology{Workers: healthy(workers), Controllers: healthy(controllers)}
}

// Profiles returns what the members say about themselves.
func Profiles(members []discovery.Member) (profiles []spec.Profile) {
	for _, m := range members {
		profiles = append(profiles, m.Profile)
	}
	return profiles
}

// Restored returns the topology with every member healthy and none draining.
func Restored(t discovery.Topology) discovery.Topology {
	return Listed(Profiles(t.Workers), Profiles(t.Controllers))
}

// Unavailable reports whether a member is down or draining.
func Unavailable(m discovery.Member) bool { return !m.Healthy || m.Draining }

// Zones lists the zones that the members are in, sorted.
func Zones(t discovery.Topology) (zones []string) {
	for _, member := range slices.Concat(t.Workers, t.Controllers) {
		if member.Zone != "" {
			zones = append(zones, member.Zone)
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(zones)))
}

// ForScript returns the members as a script sees them.
// A draining worker is left out, and a draining controller is down.
// Health plays no part: it changes no plan.
func ForScript(t discovery.Topology, settings spec.Settings) (topology policy.Topology) {
	for _, w := range t.Workers {
		if !w.Draining {
			topology.Workers = append(topology.Workers, WorkerForScript(w.Profile, settings))
		}
	}
	for _, c := range t.Controllers {
		topology.Controllers = append(topology.Controllers, policy.Controller{Label: c.Label, Zone: c.Zone, Down: c.Draining})
	}
	return topology
}

// WorkerForScript returns one worker as a script sees it.
func WorkerForScript(p spec.Profile, settings spec.Settings) policy.Worker {
	return policy.Worker{
		Label: p.Label, Zone: p.Zone, Sets: p.Sets, Weight: p.Weight,
		Distribution: policy.Distribution(cmp.Or(p.Distribution, settings.Distribution)),
		Direct:       p.Direct(), Unmetered: p.Platform != nil && p.Platform.Load == "",
	}
}
