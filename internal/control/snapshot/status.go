package snapshot

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"tappet/discovery"
	"tappet/internal/analysis/proof"
	"tappet/internal/control/roster"
	"tappet/internal/protocol/admin"
	"tappet/internal/spec"
	"tappet/internal/spec/access"
	"tappet/internal/spec/features"
)

// Status describes the whole system, as far as this control plane and its peers can see it.
func (s *Snapshot) Status() admin.Status {
	status := admin.Status{
		Version:        s.Version(),
		Ready:          s.Rollout.Completed != nil,
		Settled:        s.Target != nil && s.Rollout.IsSettledAt(s.Target) && !s.Held,
		Stale:          s.Topology.Stale,
		Workers:        s.describe(spec.RoleWorker, s.Topology.Workers),
		Controllers:    s.describe(spec.RoleController, s.Topology.Controllers),
		Gateways:       s.describe(spec.RoleGateway, s.gateways()),
		ControlPlanes:  s.controlPlanes(),
		Invariants:     append([]proof.Result{}, s.Verdicts...),
		Rollouts:       s.Rollouts(),
		Problems:       []string{},
		ProblemDetails: []admin.Problem{},
	}
	if s.Target != nil {
		status.Applied = s.Target.Release.Time
	}
	if s.Stored != nil {
		status.StoredVersion = s.Stored.Version()
		status.Marks = s.Stored.Marks
		status.Marks.Access = access.Records{}
	}
	if result := s.Allocation(); result != nil {
		status.Functions = result.Functions
	}
	status.Zones = admin.ZonesOf(status.Workers, status.Controllers)
	s.addProblems(&status)
	return status
}

// Lacking describes the connected members of a role that lack any of the features, sorted.
func (s *Snapshot) Lacking(role spec.Role, needed []string) (lacking []string) {
	for key, seen := range s.Roster.Members {
		if key.Role != role || !seen.Linked || seen.Leaving {
			continue
		}
		if missing := features.Missing(needed, seen.Features); len(missing) > 0 {
			lacking = append(lacking, fmt.Sprintf("the %s %q lacks the features %q", role, key.Label, missing))
		}
	}
	slices.Sort(lacking)
	return lacking
}

func (s *Snapshot) controlPlanes() []admin.ControlPlane {
	allocating := s.Allocation() != nil
	leader := s.AllocationLeader()
	planes := []admin.ControlPlane{
		{
			Label: s.Self.Label, Zone: s.Self.Zone, Process: s.Self.Process,
			Address: s.Address, Version: s.Version(), Stale: s.Topology.Stale, Allocates: allocating && leader == nil,
			Holdup: s.Holdup,
		},
	}
	for _, address := range slices.Sorted(maps.Keys(s.Roster.Peers)) {
		peer := s.Roster.Peers[address]
		planes = append(planes, admin.ControlPlane{
			Label: peer.Label, Zone: peer.Zone, Process: peer.Process,
			Address: address, Version: peer.Version, Stale: !peer.Fresh, Allocates: allocating && leader == peer,
			Holdup: peer.Holdup,
		})
	}
	return planes
}

// gateways includes those that vanished without leaving, since they may be serving an old policy.
func (s *Snapshot) gateways() (gateways []discovery.Member) {
	for key, seen := range s.Roster.Members {
		if key.Role == spec.RoleGateway && (seen.Linked || !seen.Leaving) && !s.Keyring.Revoked.Bars(key.Role, key.Label) {
			gateways = append(gateways, discovery.Member{
				Profile: seen.Profile, Address: seen.Address, Healthy: seen.Linked && seen.Ready, Draining: seen.Leaving,
			})
		}
	}
	for key, streams := range s.Roster.Proxies {
		proxy := streams[0]
		if key.Role == spec.RoleGateway && proxy.Stock && s.Roster.Members[key].Report == nil {
			profile := spec.Profile{Label: proxy.Label, Zone: proxy.Zone}
			gateways = append(gateways,
				discovery.Member{Profile: profile, Address: proxy.Address, Healthy: proxy.Generation != ""})
		}
	}
	slices.SortFunc(gateways, func(a, b discovery.Member) int {
		return cmp.Or(cmp.Compare(a.Label, b.Label), cmp.Compare(a.Address, b.Address))
	})
	return gateways
}

func (s *Snapshot) describe(role spec.Role, members []discovery.Member) []admin.Member {
	described := make([]admin.Member, len(members))
	for i, m := range members {
		described[i] = s.describeMember(roster.KeyOf(role, m), m)
	}
	return described
}

func (s *Snapshot) describeMember(key roster.Key, m discovery.Member) admin.Member {
	d := admin.MemberOf(m)
	d.Drained = d.Draining && s.Rollout.Drained(key, false)
	if s.Target != nil {
		who := s.Rollout.Participant(key, s.Target, s.Fleet)
		d.Current = who.Acked
		d.Connected = who.Linked
	}
	d.Current = d.Current || m.Direct()
	seen := s.Roster.Members[key]
	d.Serving = key.Role == spec.RoleGateway && (seen.MayServe() || s.Roster.Proxies[key] != nil)
	d.Left = s.Left[key]
	if seen.Linked {
		d.Load = seen.Load
		d.Idle = seen.Idle
		d.Shedding = seen.Shedding
		d.Waiting = seen.Waiting
		d.Queue = seen.Queue
	}
	if seen.Report != nil {
		d.Process = processOf(seen.Report)
	}
	if seen.Report != nil && key.Role == spec.RoleWorker {
		d.Version = seen.Version
		// A worker that a release does not affect is told its version last.
		if d.Current {
			d.Version = max(d.Version, s.Version())
		}
	}
	for _, proxy := range s.Roster.Proxies[key] {
		d.Version = max(d.Version, proxy.Version)
		if d.Left {
			d.Version = max(d.Version, proxy.Held)
		}
		if proxy.Rejected != "" {
			d.Rejected, d.RejectedVersion = proxy.Rejected, proxy.RejectedVersion
		}
		d.HTTPS = proxy.HTTPS
	}
	return d
}
