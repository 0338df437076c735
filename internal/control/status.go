package control

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"tappet/discovery"
	"tappet/internal/analysis/proof"
	"tappet/internal/protocol/admin"
	"tappet/internal/spec"
)

// Status describes the whole system, as far as this control plane and its peers can see it.
func (p *Plane) Status() admin.Status {
	p.mu.Lock()
	defer p.mu.Unlock()
	status := admin.Status{
		Version: p.version(),
		Ready:   p.rollout.finished,
		Stale:   p.topology.Stale,
		Settled: p.target != nil && p.rollout.done() && p.rollout.generation.id == p.target.id && p.holds == 0,
		Workers: p.describe(spec.RoleWorker, p.topology.Workers),
		Gateways: p.describe(
			spec.RoleGateway,
			p.gatewayMembers(),
		),
		Controllers:   p.describe(spec.RoleController, p.topology.Controllers),
		ControlPlanes: []admin.ControlPlane{{Address: p.options.Address, Version: p.version(), Stale: p.topology.Stale}},
		Invariants:    append([]proof.Result{}, p.verdicts...),
		Problems:      append([]string{}, p.topology.Problems...),
	}
	if p.stepped != nil {
		status.StoredVersion, status.Marks = p.stepped.Version(), p.stepped.Marks
	}
	for _, address := range slices.Sorted(maps.Keys(p.roster.peers)) {
		peer := p.roster.peers[address]
		status.ControlPlanes = append(status.ControlPlanes, admin.ControlPlane{
			Address: address, Version: peer.Version, Stale: !peer.Fresh,
		})
	}
	if result := p.allocation(); result != nil {
		status.Functions = result.Functions
		for i, plane := range status.ControlPlanes {
			status.ControlPlanes[i].Allocates = p.roster.peers[plane.Address] == p.allocatingPeer()
		}
	}
	if p.refused != "" {
		status.Problems = append(status.Problems, p.refused)
	}
	for _, complaint := range slices.Sorted(maps.Keys(p.complaints)) {
		if time.Since(p.complaints[complaint]) < complaintLasts {
			status.Problems = append(status.Problems, complaint)
		}
	}
	status.Zones = admin.ZonesOf(status.Workers, status.Controllers)
	return status
}

// gatewayMembers includes gateways that vanished without leaving, since they may be serving an old policy.
func (p *Plane) gatewayMembers() []discovery.Member {
	var gateways []discovery.Member
	for key, s := range p.roster.members {
		if key.role == spec.RoleGateway && (s.linked || !s.Leaving) {
			gateways = append(gateways, discovery.Member{
				Profile: s.Profile, Address: s.Address, Healthy: s.linked && s.Ready, Draining: s.Leaving,
			})
		}
	}
	for key, streams := range p.roster.streams {
		if proxy := streams[0]; proxy.Role == spec.RoleGateway && proxy.Stock && p.roster.members[key] == nil {
			gateways = append(gateways, discovery.Member{
				Profile: spec.Profile{
					Label: proxy.Label,
					Zone:  proxy.Zone,
				},
				Address: proxy.Address,
				Healthy: proxy.Generation != "",
			})
		}
	}
	slices.SortFunc(gateways, func(a, b discovery.Member) int {
		return cmp.Or(cmp.Compare(a.Label, b.Label), cmp.Compare(a.Address, b.Address))
	})
	return gateways
}

func (p *Plane) describe(role spec.Role, members []discovery.Member) []admin.Member {
	described := make([]admin.Member, 0, len(members))
	for _, m := range members {
		key := keyOf(role, m)
		d := admin.Member{
			Label:        m.Label,
			Zone:         m.Zone,
			Sets:         m.Sets,
			Weight:       m.Weight,
			Slots:        m.Slots,
			Distribution: m.Distribution,
			Address:      m.Address,
			Healthy:      m.Healthy,
			Draining:     m.Draining && m.Address != "",
		}
		d.Drained = d.Draining && p.drained(key, false)
		if p.target != nil {
			who := p.participant(key, p.target)
			d.Current, d.Connected = who.holds, who.linked
		}
		if s := p.roster.members[key]; s != nil {
			d.Platform = platformOf(s.Profile)
			if s.linked {
				d.Load, d.Idle = s.Load, s.Idle
			}
			if role == spec.RoleWorker {
				d.Version = s.Version
			}
			if role == spec.RoleWorker && d.Current {
				d.Version = max(d.Version, p.version())
			}
		}
		if m.Direct() {
			d.Platform, d.Current = platformOf(m.Profile), true
		}
		for _, proxy := range p.roster.proxiesOf(key) {
			d.Version, d.Rejected = max(d.Version, proxy.Version), cmp.Or(d.Rejected, proxy.Rejected)
			d.HTTPS = proxy.HTTPS
		}
		described = append(described, d)
	}
	return described
}

func platformOf(worker spec.Profile) *admin.Platform {
	if worker.Platform == nil {
		return nil
	}
	return &admin.Platform{
		Kind:      worker.Platform.Kind,
		Direct:    worker.Platform.Direct,
		Metered:   worker.Platform.Load != "",
		Functions: worker.Platform.Functions,
	}
}

// Await returns the status once it satisfies done, or the last one with an error when ctx ends.
func (p *Plane) Await(ctx context.Context, done func(admin.Status) bool) (admin.Status, error) {
	for {
		p.mu.Lock()
		changed := p.progress.wait()
		p.mu.Unlock()
		status := p.Status()
		if done(status) {
			return status, nil
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return status, ctx.Err()
		}
	}
}
