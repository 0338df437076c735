package snapshot

import (
	"time"

	"tappet/internal/control/release"
	"tappet/internal/control/roster"
	"tappet/internal/protocol/link"
	"tappet/internal/spec"
	"tappet/internal/spec/features"
)

// unsupported is the generation of a member that lacks a feature.
// It gets no catalog, but still learns when it may stop.
const unsupported = "unsupported"

// Desired returns a member's desired state, and its catalog if it needs one. The caller encodes that,
// and adds a gateway's picks, unless the member holds CatalogID already.
func (s *Snapshot) Desired(report *link.Report) (link.DesiredState, *release.Catalog) {
	g := s.Rollout.Generation
	if g == nil || s.Withholds(g.Release.Version, report.Origin()) {
		return link.DesiredState{}, nil
	}
	key := roster.KeyOfReport(report)
	desired := link.DesiredState{
		Generation: g.ID, Version: g.Release.Version, Store: s.Stored.Identity.ID,
		Drained:         s.Rollout.Drained(key, report.Leaving) || report.Drained && s.Rollout.StaysDrained(key),
		ReconnectJitter: reconnectJitter(len(s.Roster.LocalMembers)),
	}
	if len(features.Missing(g.Release.Features(report.Role), report.Features)) > 0 {
		desired.Generation = unsupported
		desired.Version, desired.Store = report.Version, report.Store
		return desired, nil
	}
	if profile, replaced := s.Profiles[key.Name]; replaced {
		desired.Profile = &profile
	}
	catalog := s.Rollout.CatalogFor(report, g)
	switch {
	case catalog == nil:
	case report.Role == spec.RoleGateway:
		// Its picks come with its catalog, and change with the topology too.
		desired.CatalogID = g.ID
		if len(g.Release.Triggers) > 0 {
			desired.Duty = s.dutyOf(report)
			desired.AccessID = s.Keyring.ID + g.Release.ID
		}
	default:
		desired.CatalogID = catalog.ID
		if s.Keyring.ID != "" {
			desired.AccessID = s.Keyring.ID + catalog.ID
		}
		desired.CodeFrom = s.planeIn(report.Profile.Zone)
		desired.SlowHeartbeat = s.slowsHeartbeats(g.Release)
		if result := s.Allocation(); result != nil && g.Release.UsesAllocator {
			desired.Allocation = result.Workers[key.Label]
		}
	}
	return desired, catalog
}

// slowsHeartbeats is true where workers' heartbeats are most of this control plane's work, unless the allocator or the
// gateways go by the figures in them.
func (s *Snapshot) slowsHeartbeats(r *release.Prepared) bool {
	const manyMembers = 1000
	return len(s.Roster.LocalMembers) > manyMembers && !r.UsesAllocator && !r.GatewaysNeedCatalog
}

// reconnectJitter spreads out the members that lose this control plane together, so that their handshakes do not all
// reach the next one at once. It grows in steps, so that a join seldom changes every member's desired state.
func reconnectJitter(members int) time.Duration {
	const membersPerStep, step = 100, 50 * time.Millisecond
	return min(time.Duration(members/membersPerStep)*step, link.Heartbeat)
}

// Latencies returns what each worker has measured. Those that have no link are left out, so that theirs become unknown.
func (s *Snapshot) Latencies() map[string]spec.Latencies {
	all := map[string]spec.Latencies{}
	for _, w := range s.Topology.Workers {
		seen := s.Roster.Members[roster.KeyOf(spec.RoleWorker, w)]
		if seen.Linked && seen.Load != nil && len(seen.Load.Latencies) > 0 {
			all[w.Label] = seen.Load.Latencies
		}
	}
	return all
}
