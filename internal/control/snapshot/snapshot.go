// Package snapshot is the control plane's state at one moment, and what is read from it: the status,
// each member's desired state, and what peers are told.
//
// The loop publishes a new Snapshot after each batch of events. Any goroutine may read one, with no lock.
package snapshot

import (
	"time"

	"tappet/discovery"
	"tappet/internal/analysis/proof"
	"tappet/internal/control/allocate"
	"tappet/internal/control/keyring"
	"tappet/internal/control/rollout"
	"tappet/internal/control/roster"
	"tappet/internal/store"
)

// Snapshot is immutable.
type Snapshot struct {
	// Address is this control plane's own.
	Address string
	Self    roster.Self
	// Stored is nil until both the store and discovery have been heard from.
	Stored  *store.State
	Keyring keyring.Keyring
	// Discovered and Services are what the sources last said, the latter by name.
	Discovered discovery.Topology
	Services   map[string]discovery.Topology
	rollout.Fleet
	// TopologyRevision changes whenever Topology may have.
	TopologyRevision int64

	// Target is the newest generation, or nil. The rollout may still be busy with an earlier one.
	Target  *rollout.Generation
	Rollout rollout.Progress
	// Supervised is set under "tappet up".
	Supervised bool
	// Held says that "tappet up" is in the middle of a change, so that Topology may be ahead of Target.
	Held bool
	// Behind says that a peer has served a newer release than ours for a while.
	Behind bool
	// Doubted says that our store does not cover the releases of half the members or more.
	Doubted bool
	// Disagreement names the members whose releases it does not cover. It is one of Problems, or empty.
	Disagreement string
	// Holdup says what keeps the stored release from being served, if anything does.
	Holdup string

	// CanAllocate says that we have seen enough of the load to lead the allocation.
	CanAllocate bool
	// OwnAllocation is our last round, while we lead.
	OwnAllocation *allocate.Result
	// Verdicts are on the target's invariants.
	Verdicts []proof.Result
	// RejectedCredentials lists the direct workers whose platform rejected them, as our own proxies last saw.
	RejectedCredentials []string
	// Problems are those of the control plane itself.
	Problems []string

	// Replaced is closed when a newer snapshot is published.
	Replaced <-chan struct{}
	// DesiredChanged is closed when a newer snapshot may give members another desired state.
	// Most snapshots do not, and thousands of streams sleep through those.
	DesiredChanged <-chan struct{}
}

// Version is that of the release that is served, or 0.
func (s *Snapshot) Version() int64 {
	if s.Target == nil {
		return 0
	}
	return s.Target.Release.Version
}

// PeerState returns what peers are told about this control plane.
func (s *Snapshot) PeerState() roster.PeerState {
	return roster.PeerState{
		Version:     s.Version(),
		Fresh:       s.Target != nil && !s.Topology.Stale,
		Holdup:      s.Holdup,
		CanAllocate: s.CanAllocate,
		Allocation:  s.OwnAllocation,
		Problems:    s.ownProblems(),
		Unlinked:    s.unlinkedProblems(),
		Self:        s.Self,
	}
}

// planes returns what each control plane says of itself, this one included, by address.
func (s *Snapshot) planes() map[string]roster.PeerState {
	planes := map[string]roster.PeerState{s.Address: s.PeerState()}
	for address, peer := range s.Roster.Peers {
		planes[address] = peer.PeerState
	}
	return planes
}

// reunionGrace is how long a peer that was out of reach gets to hear of our side's members again.
const reunionGrace = 10 * time.Second

// ShouldHandOver reports whether a member that holds this version should be disconnected, so that it tries another
// control plane. That is so if we are behind a peer, or are cut off from discovery while a peer is not,
// or are cut off and would take the member back to an older version.
func (s *Snapshot) ShouldHandOver(heldVersion int64) bool {
	if s.Behind {
		return true
	}
	if !s.Topology.Stale || heldVersion == 0 {
		return false
	}
	for _, peer := range s.Roster.Peers {
		if peer.Fresh && s.Roster.Time.Sub(peer.Since) > reunionGrace {
			return true
		}
	}
	return heldVersion > s.Version()
}

// AllocationLeader returns the peer that leads the allocation, or nil if we do or nobody does.
func (s *Snapshot) AllocationLeader() *roster.Peer {
	return s.Roster.AllocationLeader(s.Address, s.CanAllocate)
}

// Allocation returns the leader's last round, or nil.
func (s *Snapshot) Allocation() *allocate.Result {
	if leader := s.AllocationLeader(); leader != nil {
		return leader.Allocation
	}
	return s.OwnAllocation
}
