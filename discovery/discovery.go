// Package discovery describes which workers and controllers exist, wherever that is learned.
package discovery

import (
	"cmp"
	"context"
	"slices"

	"tappet/internal/spec"
)

// Source follows a topology.
type Source interface {
	// Watch calls publish with the topology once it is known and after each change, until ctx ends.
	// While the truth cannot be learned, the last topology stands. Publish must not block.
	Watch(ctx context.Context, publish func(Topology))
}

// Topology is the members at one moment. Nobody changes one that has been published.
type Topology struct {
	Workers     []Member `json:"workers"`
	Controllers []Member `json:"controllers"`
	// Problems describes registrations that were left out, and why.
	Problems []string `json:"problems,omitempty"`
	// Stale says that the source cannot be reached or believed, so that these are the last members known.
	Stale bool `json:"stale,omitempty"`
}

// Member is a worker or a controller.
type Member struct {
	spec.Profile
	// Address is an IP address and port.
	Address string `json:"address"`
	// Healthy may change at any time, and changes no plan: an unhealthy member is only passed over.
	Healthy bool `json:"healthy"`
	// Draining takes the member out of every plan.
	Draining bool `json:"draining,omitempty"`
}

// Sorted returns a copy with members in order of label, so that equal topologies look alike.
func (t Topology) Sorted() Topology {
	// This sort is quick on what is in order already, as nearly all is.
	sorted := func(members []Member) []Member {
		members = append([]Member(nil), members...)
		slices.SortStableFunc(members, func(a, b Member) int { return cmp.Compare(a.Label, b.Label) })
		return members
	}
	return Topology{
		Workers:     sorted(t.Workers),
		Controllers: sorted(t.Controllers),
		Problems:    slices.Sorted(slices.Values(t.Problems)),
		Stale:       t.Stale,
	}
}
