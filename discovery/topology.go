package discovery

import (
	"cmp"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"tappet/internal/spec"
)

type (
	// Profile is what a worker or controller says about itself.
	Profile = spec.Profile
	// Platform is another FaaS that a worker stands for.
	Platform = spec.Platform
	// Role is the part that a process plays.
	Role = spec.Role
)

// These roles register. Gateways do not, since nothing of Tappet's calls them.
const (
	RoleWorker     = spec.RoleWorker
	RoleController = spec.RoleController
	RoleControl    = spec.RoleControl
)

// Topology is the members at one moment. Nobody changes one that has been published.
type Topology struct {
	Workers     []Member `json:"workers"`
	Controllers []Member `json:"controllers"`
	// Problems describes registrations that were left out, and why.
	Problems []string `json:"problems,omitempty"`
	// Stale says that the source is unreachable or in doubt, so that these are the last members known.
	Stale bool `json:"stale,omitempty"`
}

// Member is a worker or a controller.
type Member struct {
	Profile
	// Address is an IP address and port. A direct worker has its platform's URL instead,
	// and a controller that has gone has none, and is Draining.
	Address string `json:"address"`
	// Healthy may change at any time, and changes no plan: an unhealthy member is only skipped.
	Healthy bool `json:"healthy"`
	// Draining takes the member out of every plan.
	Draining bool `json:"draining,omitempty"`
}

// CheckAddress returns an error unless a proxy can be configured with the member's address.
func (m Member) CheckAddress() error {
	if m.Direct() {
		return spec.CheckURL(m.Address)
	}
	if m.Address == "" && m.Draining {
		return nil
	}
	if address, err := netip.ParseAddrPort(m.Address); err != nil || address.Port() == 0 {
		return fmt.Errorf("the address %.128q is not an IP address and port", m.Address)
	}
	return nil
}

// Sorted returns a copy with members in order of label, so that equal topologies look alike.
func (t Topology) Sorted() Topology {
	return Topology{
		Workers:     sortedByLabel(t.Workers),
		Controllers: sortedByLabel(t.Controllers),
		Problems:    slices.Sorted(slices.Values(t.Problems)),
		Stale:       t.Stale,
	}
}

// sortedByLabel is stable. It sorts indexes, since members are large to swap.
func sortedByLabel(members []Member) []Member {
	order := make([]int, len(members))
	for i := range order {
		order[i] = i
	}
	slices.SortFunc(order, func(a, b int) int {
		return cmp.Or(strings.Compare(members[a].Label, members[b].Label), cmp.Compare(a, b))
	})
	sorted := slices.Grow([]Member(nil), len(members))
	for _, i := range order {
		sorted = append(sorted, members[i])
	}
	return sorted
}
