package control

import (
	"time"

	"tappet/discovery"
	"tappet/internal/protocol/link"
	"tappet/internal/spec"
	"tappet/xds"
)

type memberName struct {
	role  spec.Role
	label string
}

// memberKey tells apart two processes that claim one label.
type memberKey struct {
	memberName
	address string
}

func keyOf(role spec.Role, m discovery.Member) memberKey {
	return memberKey{memberName{role, m.Label}, m.Address}
}

func keyOfReport(r *link.Report) memberKey {
	return memberKey{memberName{r.Role, r.Profile.Label}, r.Address}
}

// sighting is the last that any control plane heard from a member.
type sighting struct {
	*link.Report
	linked, remote bool
	// absence is how long it has had no link.
	absence time.Duration
}

const (
	// relinkGrace covers a member's move to another control plane, or this one's restart.
	relinkGrace = 5 * time.Second
	// A member that left is remembered until discovery has surely heard. One that vanished may come back.
	rememberLeavers, rememberOthers = 30 * time.Second, 10 * time.Minute
)

// proxySighting is an Envoy's stream to some control plane.
type proxySighting struct {
	xds.ProxyStatus
	remote bool
}

// roster is who is connected, to this control plane and to its peers.
type roster struct {
	// own has the latest report on each of our streams, and peers what each peer last shared, by its address.
	own   map[*memberStream]*link.Report
	peers map[string]*share

	members map[memberKey]*sighting
	// streams has the proxies by member. For a moment after an Envoy moves, it may have two streams.
	proxies []proxySighting
	streams map[memberKey][]proxySighting
}

func newRoster() roster {
	return roster{own: map[*memberStream]*link.Report{}, peers: map[string]*share{}, members: map[memberKey]*sighting{}}
}

// recall gives the members from before a restart time to come back.
func (r *roster) recall(topology discovery.Topology) {
	for role, members := range byRole(&topology) {
		for _, m := range *members {
			if m.Address != "" {
				r.members[keyOf(role, m)] = &sighting{
					Report: &link.Report{Role: role, Profile: m.Profile, Address: m.Address, Ready: m.Healthy},
				}
			}
		}
	}
}

func byRole(t *discovery.Topology) map[spec.Role]*[]discovery.Member {
	return map[spec.Role]*[]discovery.Member{spec.RoleWorker: &t.Workers, spec.RoleController: &t.Controllers}
}

func (r *roster) refresh(ownProxies []xds.ProxyStatus, ticked bool) {
	for key, s := range r.members {
		s.linked = false
		if ticked {
			s.absence += tick
		}
		if s.absence > rememberOthers || s.Leaving && s.absence > rememberLeavers {
			delete(r.members, key)
		}
	}
	r.proxies = r.proxies[:0]
	for _, peer := range r.peers {
		for _, report := range peer.Members {
			r.sight(report, true)
		}
		for _, proxy := range peer.Proxies {
			r.proxies = append(r.proxies, proxySighting{proxy, true})
		}
	}
	for _, report := range r.own {
		r.sight(report, false)
	}
	for _, proxy := range ownProxies {
		r.proxies = append(r.proxies, proxySighting{proxy, false})
	}
	r.streams = make(map[memberKey][]proxySighting, len(r.proxies))
	for _, proxy := range r.proxies {
		r.streams[proxy.key()] = append(r.streams[proxy.key()], proxy)
	}
}

func (r *roster) sight(report *link.Report, remote bool) {
	key := keyOfReport(report)
	if s := r.members[key]; s == nil {
		r.members[key] = &sighting{Report: report, linked: true, remote: remote}
	} else if !s.linked || !report.Started.Before(s.Started) {
		*s = sighting{Report: report, linked: true, remote: remote}
	}
}

func (r *roster) proxiesOf(key memberKey) []proxySighting { return r.streams[key] }

func (p proxySighting) key() memberKey { return memberKey{memberName{p.Role, p.Label}, p.Address} }
