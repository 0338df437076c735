package roster

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"tappet/discovery"
	"tappet/internal/protocol/link"
	"tappet/internal/protocol/wire"
	"tappet/internal/spec"
	"tappet/internal/spec/features"
	"tappet/internal/store"
	"tappet/internal/util/sorting"
	"tappet/xds"
)

// Mode says where a control plane learns its members and their health.
type Mode struct {
	// NoSource makes whoever joins a member.
	NoSource bool
	// SourceKnowsHealth is false if a member is healthy for as long as it has a link.
	SourceKnowsHealth bool
	// Supervised is for "tappet up". Its members are on this machine, so one that has no link is down at once,
	// and a controller that it removes is meant to be forgotten.
	Supervised bool
}

// Inputs is what a topology is made from, beside a view.
type Inputs struct {
	Mode
	// Discovered has been normalized.
	Discovered discovery.Topology
	// Direct has the release's direct workers.
	Direct discovery.Topology
	Marks  store.Marks
	// Dismissed leaves out the process that had each address at that time.
	Dismissed map[string]time.Time
	// Features are those that a worker needs to read its catalog.
	Features []string
}

// Composition is the topology that the control plane serves. Nobody changes one.
type Composition struct {
	discovery.Topology
	Health xds.Health
}

// Compose lays what members and operators have said over what discovery found.
func (v View) Compose(in Inputs) *Composition {
	topology := in.Discovered.Sorted()
	if in.NoSource || topology.Stale {
		topology = v.WithJoined(topology, in.Mode)
	}
	topology.Workers = v.withoutDismissed(spec.RoleWorker, topology.Workers, in.Dismissed)
	topology.Controllers = v.withoutDismissed(spec.RoleController, topology.Controllers, in.Dismissed)
	topology.Workers = v.withoutForgotten(spec.RoleWorker, topology.Workers, in)
	topology.Controllers = v.withoutForgotten(spec.RoleController, topology.Controllers, in)
	topology.Workers = withoutRevoked(spec.RoleWorker, topology.Workers, in.Marks)
	topology.Controllers = withoutRevoked(spec.RoleController, topology.Controllers, in.Marks)
	for role, m := range Members(&topology) {
		s := v.Members[KeyOf(role, *m)]
		if !in.SourceKnowsHealth {
			m.Healthy = in.alive(s)
		}
		if s.Report != nil {
			overlayReport(m, s.Report, in.Features, &topology.Problems)
		}
	}
	addDirect(&topology, in.Direct)
	markDrained(&topology, in.Marks)
	if !in.Supervised {
		addAbsentControllers(&topology, in.Marks.ControllerZones)
	}
	shared := v.sharedProtocol()
	for _, m := range Members(&topology) {
		m.Protocol = min(m.Protocol, shared)
	}
	topology = topology.Sorted()
	return &Composition{Topology: topology, Health: v.health(topology, in.Mode)}
}

func (m Mode) alive(s Sighting) bool {
	return s.Report != nil && s.Ready && (s.Linked || !m.Supervised && s.inGrace())
}

func overlayReport(m *discovery.Member, report *link.Report, needed []string, problems *[]string) {
	m.Draining = m.Draining || report.Leaving
	// Workers of the first release leave these out of their registration.
	m.Platform = cmp.Or(m.Platform, report.Profile.Platform)
	m.CPU = cmp.Or(m.CPU, report.Profile.CPU)
	m.Protocol = cmp.Or(m.Protocol, report.Profile.Protocol)
	// A worker that is only remembered from before our restart has reported nothing yet.
	if report.Role != spec.RoleWorker || report.Started.IsZero() {
		return
	}
	if missing := features.Missing(needed, report.Features); len(missing) > 0 {
		m.Draining = true
		*problems = append(*problems,
			fmt.Sprintf("the worker %q gets no calls: it lacks the features %q; upgrade it", m.Label, missing))
	}
}

// sharedProtocol is what every control plane knows. Members are kept to that, so that all make the same generation.
func (v View) sharedProtocol() int {
	shared := wire.Protocol
	for _, peer := range v.Peers {
		shared = min(shared, peer.Protocol)
	}
	return shared
}

// WithJoined adds the members that have joined. With no discovery, or none that can be reached,
// their own reports are the best there is, and replace what was listed.
func (v View) WithJoined(listed discovery.Topology, mode Mode) discovery.Topology {
	known := map[Name]*discovery.Member{}
	for role, m := range Members(&listed) {
		known[Name{role, m.Label}] = m
	}
	candidates := make([]discovery.Candidate, 0, len(v.Members)+len(known))
	for _, s := range v.joined() {
		member := discovery.Member{Profile: s.Profile, Address: s.Address, Healthy: mode.alive(s)}
		if entry := known[Name{s.Role, s.Profile.Label}]; entry != nil {
			if !member.Healthy {
				continue
			}
			member.Draining = entry.Draining
		}
		candidates = append(candidates, discovery.Candidate{Member: member, Role: s.Role, Leftover: !s.Linked || s.Leaving})
	}
	for role, m := range Members(&listed) {
		candidates = append(candidates, discovery.Candidate{Member: *m, Role: role, Leftover: true})
	}
	merged := discovery.Normalize(candidates)
	merged.Problems = append(merged.Problems, listed.Problems...)
	merged.Stale = listed.Stale
	return merged
}

// joined lists workers and controllers in their precedence for a label or an address:
// those that are staying, then those that have a link, then the first that this control plane saw.
func (v View) joined() (joined []Sighting) {
	for key, s := range v.Members {
		if key.Role != spec.RoleGateway && (s.Linked || !s.Leaving) {
			joined = append(joined, s)
		}
	}
	slices.SortFunc(joined, func(a, b Sighting) int {
		return cmp.Or(
			sorting.TrueFirst(!a.Leaving, !b.Leaving), sorting.TrueFirst(a.Linked, b.Linked),
			cmp.Compare(a.arrival, b.arrival), cmp.Compare(a.Address, b.Address),
		)
	})
	return joined
}

func (v View) withoutDismissed(
	role spec.Role, members []discovery.Member, dismissed map[string]time.Time,
) []discovery.Member {
	return slices.DeleteFunc(members, func(m discovery.Member) bool {
		since, isDismissed := dismissed[m.Address]
		if !isDismissed {
			return false
		}
		s := v.Members[KeyOf(role, m)]
		return s.Report == nil || !s.Started.After(since)
	})
}

func withoutRevoked(role spec.Role, members []discovery.Member, marks store.Marks) []discovery.Member {
	return slices.DeleteFunc(members, func(m discovery.Member) bool { return marks.Access.Revoked.Bars(role, m.Label) })
}

func addDirect(topology *discovery.Topology, direct discovery.Topology) {
	labels := map[string]bool{}
	for _, w := range direct.Workers {
		labels[w.Label] = true
	}
	topology.Workers = slices.DeleteFunc(topology.Workers, func(m discovery.Member) bool {
		if labels[m.Label] && !m.Draining {
			topology.Problems = append(topology.Problems,
				fmt.Sprintf("the worker at %s is left out: a direct worker has its label, %q", m.Address, m.Label))
		}
		return labels[m.Label]
	})
	topology.Workers = append(topology.Workers, direct.Workers...)
	topology.Problems = append(topology.Problems, direct.Problems...)
}

func markDrained(topology *discovery.Topology, marks store.Marks) {
	labels := map[spec.Role][]string{spec.RoleWorker: marks.DrainedWorkers, spec.RoleController: marks.DrainedControllers}
	for role, m := range Members(topology) {
		m.Draining = m.Draining || slices.Contains(labels[role], m.Label) || slices.Contains(marks.DrainedZones, m.Zone)
	}
}

// addAbsentControllers lists a controller that has gone as down, which is not the same as never having been there.
func addAbsentControllers(topology *discovery.Topology, zones map[string]string) {
	for label, zone := range zones {
		if !slices.ContainsFunc(topology.Controllers, func(c discovery.Member) bool { return c.Label == label }) {
			absent := discovery.Member{Profile: spec.Profile{Label: label, Zone: zone}, Draining: true}
			topology.Controllers = append(topology.Controllers, absent)
		}
	}
}

// health does not count a member that we can hear as lost, whatever discovery says: its check may only be late.
func (v View) health(topology discovery.Topology, mode Mode) xds.Health {
	health := xds.Health{Failing: map[string]bool{}, Lost: map[string]bool{}}
	for role, m := range Members(&topology) {
		if m.Healthy || m.Address == "" {
			continue
		}
		health.Failing[m.Address] = true
		if !mode.alive(v.Members[KeyOf(role, *m)]) {
			health.Lost[m.Address] = true
		}
	}
	return health
}
