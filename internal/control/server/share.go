package server

import (
	"slices"

	"tappet/internal/control/roster"
	"tappet/internal/control/snapshot"
	"tappet/internal/protocol/link"
	"tappet/internal/protocol/wire"
	"tappet/xds"
)

// share is what a control plane tells a peer: its own state, who is connected to it, and what they have acked.
type share struct {
	roster.PeerState
	Members []*link.Report    `json:"members"`
	Proxies []xds.ProxyStatus `json:"proxies"`
	// Partial says that Members and Proxies have only what changed since the last share, and that Allocation has not.
	// Left and LeftProxies then have the keys of those that disconnected.
	Partial     bool         `json:"partial,omitempty"`
	Left        []roster.Key `json:"left,omitempty"`
	LeftProxies []roster.Key `json:"left_proxies,omitempty"`
}

func wholeShare(state *snapshot.Snapshot, known []string) *share {
	whole := &share{PeerState: state.PeerState(), Members: state.Roster.LocalMembers, Proxies: state.Roster.LocalProxies}
	whole.Features = known
	whole.Protocol = wire.Protocol
	return whole
}

// changesSince returns a partial share, or nil if nothing but load has changed. Both shares are whole.
func (s *share) changesSince(earlier *share) *share {
	changes := &share{PeerState: s.PeerState, Partial: true}
	changes.Allocation = nil
	changes.Members, changes.Left = diff(earlier.Members, s.Members, roster.KeyOfReport, (*link.Report).SameButForLoad)
	changes.Proxies, changes.LeftProxies = diff(earlier.Proxies, s.Proxies, roster.KeyOfProxy,
		func(a, b xds.ProxyStatus) bool { return a == b })
	sameState := s.Version == earlier.Version && s.Fresh == earlier.Fresh && s.CanAllocate == earlier.CanAllocate
	if sameState && len(changes.Members)+len(changes.Left)+len(changes.Proxies)+len(changes.LeftProxies) == 0 {
		return nil
	}
	return changes
}

// applyTo returns the peer as the share leaves it.
func (s *share) applyTo(earlier *roster.Peer) *roster.Peer {
	peer := &roster.Peer{PeerState: s.PeerState, Members: s.Members, Proxies: s.Proxies, Since: earlier.Since}
	if s.Partial {
		peer.Allocation = earlier.Allocation
		peer.Members = patch(earlier.Members, s.Members, s.Left, roster.KeyOfReport)
		peer.Proxies = patch(earlier.Proxies, s.Proxies, s.LeftProxies, roster.KeyOfProxy)
	}
	return peer
}

// diff returns every entry of the keys that changed, and the keys that are gone. A key has two entries while its
// member has two streams.
func diff[T any](before, after []T, keyOf func(T) roster.Key, same func(a, b T) bool) (changed []T, left []roster.Key) {
	if slices.EqualFunc(before, after, same) {
		return nil, nil
	}
	was := groupByKey(before, keyOf)
	is := groupByKey(after, keyOf)
	for _, entry := range after {
		if key := keyOf(entry); !slices.EqualFunc(was[key], is[key], same) {
			changed = append(changed, entry)
		}
	}
	for key := range was {
		if is[key] == nil {
			left = append(left, key)
		}
	}
	return changed, left
}

// patch undoes diff, and leaves before as it is.
func patch[T any](before, changed []T, left []roster.Key, keyOf func(T) roster.Key) []T {
	replaced := groupByKey(changed, keyOf)
	for _, key := range left {
		replaced[key] = nil
	}
	kept := slices.DeleteFunc(slices.Clone(before), func(entry T) bool {
		_, isReplaced := replaced[keyOf(entry)]
		return isReplaced
	})
	return append(kept, changed...)
}

func groupByKey[T any](entries []T, keyOf func(T) roster.Key) map[roster.Key][]T {
	groups := make(map[roster.Key][]T, len(entries))
	for _, entry := range entries {
		key := keyOf(entry)
		groups[key] = append(groups[key], entry)
	}
	return groups
}
