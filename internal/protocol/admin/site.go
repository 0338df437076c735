package admin

import (
	"slices"

	"tappet/internal/analysis/proof"
	"tappet/internal/spec"
	"tappet/policy"
)

// Site returns the members as invariants are judged on them.
func (s Status) Site() proof.Site {
	var site proof.Site
	site.Workers, site.OutWorkers = profilesOf(s.Workers)
	site.Controllers, site.OutControllers = profilesOf(s.Controllers)
	return site
}

// Topology returns the members as a script sees them under the given settings, which bring their own direct workers.
func (s Status) Topology(settings spec.Settings) policy.Topology {
	site := s.Site()
	return spec.Topology(append(slices.DeleteFunc(site.Workers, spec.Profile.Direct), settings.Direct...), site.Controllers, settings)
}

func profilesOf(members []Member) (profiles []spec.Profile, out map[string]bool) {
	out = map[string]bool{}
	for _, m := range members {
		profile := spec.Profile{Label: m.Label, Zone: m.Zone, Sets: m.Sets, Weight: m.Weight, Distribution: m.Distribution, Slots: m.Slots}
		if p := m.Platform; p != nil {
			// Of a platform's load, a plan needs to know only that there is one.
			if profile.Platform = (&spec.Platform{Kind: p.Kind, Direct: p.Direct, Functions: p.Functions}); p.Metered {
				profile.Platform.Load = "metered"
			}
		}
		if profiles = append(profiles, profile); !m.Healthy || m.Draining {
			out[m.Label] = true
		}
	}
	return profiles, out
}
