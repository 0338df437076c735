package snapshot

import (
	"tappet/discovery"
	"tappet/internal/control/roster"
	"tappet/internal/spec"
)

// Worker returns the member of the topology that has the label.
func (s *Snapshot) Worker(label string) (discovery.Member, bool) {
	for _, w := range s.Topology.Workers {
		if w.Label == label {
			return w, true
		}
	}
	return discovery.Member{}, false
}

// GivesCode reports whether the worker's catalog has a function that ships the manifest.
func (s *Snapshot) GivesCode(label, manifest string) bool {
	worker, _ := s.Worker(label)
	report := s.Roster.Members[roster.KeyOf(spec.RoleWorker, worker)].Report
	if report == nil || worker.Platform != nil || s.Rollout.Generation == nil {
		return false
	}
	return s.Rollout.CatalogFor(report, s.Rollout.Generation).HasCode(manifest)
}

// planeIn returns the address of a control plane in the zone, or "". All control planes choose the same one.
func (s *Snapshot) planeIn(zone string) (chosen string) {
	if zone == "" || len(s.Roster.Peers) == 0 {
		return ""
	}
	if s.Self.Zone == zone {
		chosen = s.Address
	}
	for address, peer := range s.Roster.Peers {
		if peer.Zone == zone && (chosen == "" || address < chosen) {
			chosen = address
		}
	}
	return chosen
}
