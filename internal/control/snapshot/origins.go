package snapshot

import (
	"time"

	"tappet/internal/control/roster"
	"tappet/internal/store"
	"tappet/xds"
)

// Withholds reports whether a member that holds this release must be left as it is, and not be given the version.
func (s *Snapshot) Withholds(version int64, held store.Origin) bool {
	if s.Stored == nil {
		return true
	}
	// A new member waits until those who could put our store in doubt have had time to come back.
	if held.Version == 0 && s.Stored.Release != nil && s.Roster.Time.Before(s.RejoinedAt) {
		return true
	}
	// While our store is in doubt, only a member that is known to follow it already is served from it.
	if s.Doubted && (held.Version == 0 || held.Store == "") {
		return true
	}
	return !s.Stored.Identity.Covers(version, held)
}

// supervisorWait is how long an Envoy waits for its supervisor's first report, which says where its release is from.
const supervisorWait = 3 * time.Second

// WithholdsFromProxy is Withholds for an Envoy that has just connected. It knows only its version, and forgets even
// that when it restarts. So its supervisor's word counts too.
func (s *Snapshot) WithholdsFromProxy(offer xds.FirstOffer) bool {
	// The rollout will soon bring the newer version, and the older one may be what the proxy must not get.
	if offer.Version < s.Version() || offer.Version < offer.Held {
		return true
	}
	seen := s.Roster.Members[roster.KeyOfProxy(xds.ProxyStatus{Proxy: offer.Proxy})]
	if !offer.Proxy.Stock && !seen.Linked && offer.Waited < supervisorWait {
		return true
	}
	held := store.Origin{Version: offer.Held}
	if seen.Report != nil {
		held = seen.Origin()
	}
	return s.Withholds(offer.Version, held)
}
