package rollout

import (
	"time"

	"tappet/discovery"
	"tappet/internal/control/roster"
	"tappet/internal/protocol/link"
	"tappet/internal/spec"
)

// Fleet is the members as they are now. It may be ahead of the generation that is being rolled out.
type Fleet struct {
	Roster   roster.View
	Topology discovery.Topology
	// Profiles replace what members say of themselves. Only "tappet up" sets them.
	Profiles map[roster.Name]spec.Profile
	// Left has the members that are left as they are, since the target does not cover the release that they hold.
	Left map[roster.Key]bool
	// RejoinedAt is when those who were connected before this control plane's restart have had time to come back.
	RejoinedAt time.Time
}

// Participant is a member that a phase may wait for.
type Participant struct {
	Key roster.Key
	// Acked says that it holds the generation, Linked that it has a stream, and Remote that the stream is to a peer.
	Acked, Linked, Remote bool
	// Ahead says that it may take only a later generation.
	Ahead bool
}

// Participant says how a member stands toward a generation.
func (p *Progress) Participant(key roster.Key, g *Generation, fleet Fleet) Participant {
	who := Participant{Key: key}
	if key.Role != spec.RoleWorker {
		for _, proxy := range fleet.Roster.Proxies[key] {
			who.Linked = true
			who.Acked = who.Acked || proxy.Generation == g.ID && !proxy.Changing
			who.Ahead = who.Ahead || proxy.Withheld
			who.Remote = who.Remote || proxy.Remote
		}
	} else if s := fleet.Roster.Members[key]; s.Linked {
		who.Linked = true
		who.Acked = s.Generation == g.ID || p.needsNothing(key, s.Report, g, fleet)
		who.Remote = s.Remote
		who.Ahead = s.Version > g.Release.Version
	}
	who.Acked = who.Acked && !fleet.Left[key]
	return who
}

// needsNothing reports whether a worker already has all that the generation would give it.
func (p *Progress) needsNothing(key roster.Key, report *link.Report, g *Generation, fleet Fleet) bool {
	// A message that tells it to drain may still be on its way.
	if report.Drained || p.draining[key] || p.wasDraining[key] {
		return false
	}
	if profile, replaced := fleet.Profiles[key.Name]; replaced && !profile.Equal(report.Profile) {
		return false
	}
	return report.CatalogID == p.CatalogFor(report, g).ID
}

// participants lists those of a role that calls may reach. A member that is down gets the generation when it returns.
func (p *Progress) participants(role spec.Role, fleet Fleet) (participants []Participant) {
	add := func(key roster.Key) {
		if !fleet.Left[key] {
			participants = append(participants, p.Participant(key, p.Generation, fleet))
		}
	}
	if role == spec.RoleGateway {
		for _, key := range gateways(fleet.Roster) {
			add(key)
		}
		return participants
	}
	for memberRole, m := range roster.Members(&fleet.Topology) {
		if memberRole == role && m.Healthy && !m.Draining && !m.Direct() && p.inUse[roster.KeyOf(role, *m)] {
			add(roster.KeyOf(role, *m))
		}
	}
	return participants
}

// gatewaysFollow reports whether every gateway that may be taking calls has acked the generation. Unlike a phase,
// it makes no exception for one that is slow, has rejected it, or is left as it is.
func (p *Progress) gatewaysFollow(fleet Fleet) bool {
	for key, s := range fleet.Roster.Members {
		if key.Role == spec.RoleGateway && s.MayServe() && fleet.Roster.Proxies[key] == nil {
			return false
		}
	}
	for key := range fleet.Roster.Proxies {
		if key.Role == spec.RoleGateway && !p.Participant(key, p.Generation, fleet).Acked {
			return false
		}
	}
	return true
}

// gateways lists those whose Envoy or supervisor has a stream.
func gateways(view roster.View) (keys []roster.Key) {
	for key, s := range view.Members {
		if key.Role == spec.RoleGateway && s.Linked && s.Ready && !s.Leaving && view.Proxies[key] == nil {
			keys = append(keys, key)
		}
	}
	for key := range view.Proxies {
		if key.Role == spec.RoleGateway {
			keys = append(keys, key)
		}
	}
	return keys
}
