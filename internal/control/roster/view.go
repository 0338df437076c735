package roster

import (
	"slices"
	"time"

	"tappet/internal/control/allocate"
	"tappet/internal/protocol/admin"
	"tappet/internal/protocol/link"
	"tappet/xds"
)

// View is a roster at one moment. Nobody changes one.
type View struct {
	Time    time.Time
	Members map[Key]Sighting
	// Proxies has each Envoy's xDS streams. For a moment after it moves to another control plane, it may have two.
	Proxies map[Key][]ProxySighting
	// Peers are the control planes that we have a stream from, by address.
	Peers map[string]*Peer
	// LocalMembers and LocalProxies are those that are connected here. The members are in order of arrival.
	LocalMembers []*link.Report
	LocalProxies []xds.ProxyStatus
	// Rejections says why connections have been rejected lately.
	Rejections []admin.Problem
	// Revision changes whenever Compose could give another result. Acks and load figures leave it as it is.
	Revision int64
}

// Sighting is the last that any control plane heard from a member. Its Report is nil for an unknown member.
type Sighting struct {
	*link.Report
	// Linked says that it has a stream, and Remote that the stream is to a peer.
	Linked, Remote bool
	// Absence is how long it has had no stream.
	Absence time.Duration
	// arrival orders processes by when this control plane first saw them. Unlike Started, a member cannot choose it.
	arrival int64
}

func (s Sighting) composesAlike(other Sighting) bool {
	if s.Linked != other.Linked || s.arrival != other.arrival || s.inGrace() != other.inGrace() {
		return false
	}
	return composeAlike(s.Report, other.Report)
}

func composeAlike(a, b *link.Report) bool {
	return a == b || a.Ready == b.Ready && a.Leaving == b.Leaving &&
		a.Started.Equal(b.Started) && a.Profile.Equal(b.Profile) && slices.Equal(a.Features, b.Features)
}

func (s Sighting) inGrace() bool { return s.Absence <= RelinkGrace }

// MayServe reports whether a gateway's supervisor shows that it may be taking calls. One whose Envoy does not answer
// may only be busy, and one that has just lost its link is probably on its way to another control plane.
func (s Sighting) MayServe() bool { return s.Report != nil && !s.Leaving && (s.Linked || s.inGrace()) }

// ProxySighting is an Envoy's xDS stream to some control plane.
type ProxySighting struct {
	xds.ProxyStatus
	Remote bool
}

// PeerState is what a control plane tells its peers about itself.
type PeerState struct {
	// Version is that of the release that it serves.
	Version int64 `json:"version"`
	// Fresh says that it serves, and is in touch with discovery.
	Fresh bool `json:"fresh"`
	// Holdup says what keeps it from serving the stored release.
	Holdup string `json:"holdup,omitempty"`
	// CanAllocate says that it could lead the allocation, and Allocation is its last round if it does.
	CanAllocate bool             `json:"can_allocate,omitempty"`
	Allocation  *allocate.Result `json:"allocation,omitempty"`
	// Features are those that it can read in the store.
	Features []string `json:"features,omitempty"`
	// Protocol is the highest wire.Protocol that it can configure proxies for.
	Protocol int `json:"protocol,omitempty"`
	// Problems are its own, and Unlinked are about processes that have no link. Every control plane lists them.
	Problems []string        `json:"problems,omitempty"`
	Unlinked []admin.Problem `json:"unlinked,omitempty"`
	Self
}

// Self is who a control plane is. The first release does not say.
type Self struct {
	Label string `json:"label,omitempty"`
	Zone  string `json:"zone,omitempty"`
	admin.Process
}

// Peer is another control plane, with those that are connected to it. Nobody changes one.
type Peer struct {
	PeerState
	Members []*link.Report
	Proxies []xds.ProxyStatus
	// Since is when our stream from it began.
	Since time.Time
}

// AllocationLeader returns the peer that leads the allocation, or nil if we do or nobody does.
// Of those that are ready and that we hear, the lowest address leads. So each side of a partition has its own leader,
// and needs no Consul to find it.
func (v View) AllocationLeader(ownAddress string, weAreReady bool) (leader *Peer) {
	lowest := ownAddress
	for address, peer := range v.Peers {
		if peer.CanAllocate && (address < lowest || leader == nil && !weAreReady) {
			leader = peer
			lowest = address
		}
	}
	return leader
}
