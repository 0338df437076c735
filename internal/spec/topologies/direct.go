package topologies

import (
	"slices"

	"tappet/discovery"
	"tappet/internal/spec"
)

// ReplaceDirect returns the topology with the direct workers that settings list, in place of those that former listed.
// A worker that both list keeps its state, and a Consul service keeps its instances.
func ReplaceDirect(t discovery.Topology, settings, former spec.Settings) discovery.Topology {
	workers := slices.DeleteFunc(slices.Clone(t.Workers), discovery.Member.Direct)
	for _, entry := range settings.Direct {
		instances := instancesOf(entry, t.Workers, former)
		if len(instances) == 0 {
			instances = []discovery.Member{withKnownState(entry, t.Workers)}
		}
		workers = append(workers, instances...)
	}
	t.Workers = workers
	return t
}

// instancesOf returns the known instances of the entry's Consul service, as the entry now describes them.
func instancesOf(entry spec.Profile, known []discovery.Member, former spec.Settings) (instances []discovery.Member) {
	if entry.Platform.Service == "" {
		return nil
	}
	for _, w := range known {
		if !w.Direct() || len(w.Sets) == 0 || w.Sets[0] != entry.Label {
			continue
		}
		profile := entry
		profile.Label = w.Label
		// An instance has its entry's zone only if it states none of its own.
		inherited := slices.ContainsFunc(former.Direct, func(old spec.Profile) bool {
			return old.Label == entry.Label && old.Zone == w.Zone
		})
		if !inherited {
			profile.Zone = w.Zone
		}
		w.Profile = profile
		instances = append(instances, w)
	}
	return instances
}

func withKnownState(entry spec.Profile, known []discovery.Member) discovery.Member {
	member := discovery.Member{Healthy: true}
	if i := slices.IndexFunc(known, func(w discovery.Member) bool { return w.Label == entry.Label }); i >= 0 {
		member = known[i]
	}
	member.Profile = entry
	return member
}
