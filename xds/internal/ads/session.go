package ads

import (
	"maps"
	"slices"
	"time"

	discoveryv3 "github.com/envoyproxy/go-control-plane/envoy/service/discovery/v3"
	"github.com/envoyproxy/go-control-plane/pkg/resource/v3"

	"tappet/internal/protocol/node"
	"tappet/xds/internal/model"
	"tappet/xds/internal/resources"
)

// Health says which members a proxy should skip.
type Health = resources.Health

// connectGrace is how long a proxy that has just connected is sent no member as lost.
// After a network partition it may reconnect a moment before the workers on its side do.
const connectGrace = 8 * time.Second

// Target is what a proxy should come to hold.
type Target struct {
	// LongerUploads is how much more time than usual the proxy allows an upload.
	LongerUploads time.Duration
	Snapshot      *resources.Snapshot
	Health        Health
	// Relays is true for a controller, whose old walks other proxies may still ask for.
	Relays bool
	// Unused says that no connected gateway asks for them any more.
	Unused bool
	// Reachable is nil if it is not known which of them some gateway may ask for.
	Reachable *Reachable
}

// Reachable holds the names of clusters.
type Reachable map[string]bool

// Session is the state of one proxy's stream. It does no I/O of its own, and is not safe for concurrent use.
type Session struct {
	clusters, endpoints, listeners, routes *ledger

	began    time.Time
	version  int64
	snapshot *resources.Snapshot
	// legs has the members of every leg that the proxy holds, if this session sent them.
	legs map[string]*resources.Leg
	// stale has the time at which each cluster that the proxy holds fell out of use.
	stale map[string]time.Time
	// inherited has the clusters that the proxy came with. Gateways that we never saw may ask for those.
	inherited map[string]bool
	// reached is the target that the proxy has acked in full. Any request from the proxy clears it.
	reached Target
	// clustersSent and endpointsSent say that the proxy has been sent all of those in the snapshot, the latter with
	// sentHealth, and has rejected none. Only acks are then missing, and an ack need not go through every resource.
	clustersSent, endpointsSent bool
	sentHealth                  Health
}

// NewSession returns a session that answers through send.
func NewSession(send func(*discoveryv3.DeltaDiscoveryResponse)) *Session {
	return &Session{
		clusters:  newLedger(resource.ClusterType, send),
		endpoints: newLedger(resource.EndpointType, send),
		listeners: newLedger(resource.ListenerType, send),
		routes:    newLedger(resource.RouteType, send),
		legs:      map[string]*resources.Leg{},
		stale:     map[string]time.Time{},
		inherited: map[string]bool{},
	}
}

func (s *Session) ledgers() []*ledger {
	return []*ledger{s.clusters, s.endpoints, s.listeners, s.routes}
}

// Receive takes a request from the proxy.
func (s *Session) Receive(request *discoveryv3.DeltaDiscoveryRequest) {
	s.reached = Target{}
	if !onlyAcks(request) {
		s.clustersSent = s.clustersSent && request.GetTypeUrl() != resource.ClusterType
		s.endpointsSent = false
	}
	for _, l := range s.ledgers() {
		if l.typeURL == request.GetTypeUrl() {
			l.receive(request)
		}
	}
	for name := range request.GetInitialResourceVersions() {
		s.version = max(s.version, resources.StampedVersion(name))
		s.inherited[name] = true
	}
}

func onlyAcks(request *discoveryv3.DeltaDiscoveryRequest) bool {
	return request.GetErrorDetail() == nil && len(request.GetInitialResourceVersions()) == 0 &&
		len(request.GetResourceNamesSubscribe())+len(request.GetResourceNamesUnsubscribe()) == 0
}

// PolicyVersion is the newest version of the policy that the proxy has been sent, by any server.
// It is zero for a new proxy.
func (s *Session) PolicyVersion() int64 { return s.version }

// Rejection is why the proxy rejected something that it was sent, or empty.
func (s *Session) Rejection() string {
	for _, l := range s.ledgers() {
		for _, reason := range l.rejected {
			return reason
		}
	}
	return ""
}

// Advance sends whatever may be sent now, and reports whether every call on the proxy follows the target.
// Each type waits for the ACK of the one before: clusters with their endpoints, listeners, routes, and then removals.
func (s *Session) Advance(target Target, now time.Time) bool {
	s.setSnapshot(target.Snapshot)
	if s.began.IsZero() {
		s.began = now
	}
	if now.Sub(s.began) < connectGrace {
		target.Health.Lost = nil
	}
	if s.reached != target {
		s.reached = Target{}
		if !s.push(target, now) {
			return false
		}
		s.reached = target
	}
	s.remove(target, now)
	return true
}

func (s *Session) push(target Target, now time.Time) bool {
	clustersReady := s.pushClusters()
	endpointsReady := s.pushEndpoints(target.Health)
	if !clustersReady || !endpointsReady || !s.pushListeners() || !s.pushRoutes() {
		return false
	}
	s.markStale(now)
	return target.Relays || s.retire()
}

func (s *Session) setSnapshot(snapshot *resources.Snapshot) {
	if snapshot == s.snapshot {
		return
	}
	s.snapshot = snapshot
	s.version = snapshot.Version
	s.clustersSent = false
	s.endpointsSent = false
	maps.Copy(s.legs, snapshot.Legs)
	for _, cluster := range snapshot.Clusters {
		delete(s.stale, cluster.Name)
	}
	for _, l := range s.ledgers() {
		l.retry()
	}
}

func (s *Session) pushClusters() bool {
	if !s.clusters.open {
		return false
	}
	if s.clustersSent {
		return s.clusters.allAcked()
	}
	missing := s.clusters.missing(s.snapshot.Clusters)
	for _, cluster := range missing {
		// Envoy starts a new or changed cluster without endpoints, and does not always ask for them.
		s.endpoints.forget(cluster.Name)
		s.endpointsSent = false
	}
	s.clusters.push(missing, nil)
	s.clustersSent = len(s.clusters.rejected) == 0
	return s.clusters.allAcked() && (s.clustersSent || s.clusters.accepted(s.snapshot.Clusters))
}

// pushEndpoints does not wait for the clusters' ACK, which Envoy holds back until they have their endpoints.
func (s *Session) pushEndpoints(health Health) bool {
	if !s.endpointsSent || health != s.sentHealth {
		s.endpointsSent = s.sendEndpoints(health)
		s.sentHealth = health
	}
	return s.endpointsSent && s.endpoints.allAcked()
}

// sendEndpoints reports whether the proxy has now been sent those of every leg, and has rejected none.
func (s *Session) sendEndpoints(health Health) bool {
	var changed []resources.Resource
	for name := range s.endpoints.subscribed {
		// A leg from another control plane keeps the members that it has. If it has none yet,
		// it gets an empty list, since Envoy asks for no more clusters while one is waiting.
		leg := s.legs[name]
		held := s.endpoints.held[name]
		if leg == nil && held != "" {
			continue
		} else if leg == nil {
			leg = &resources.Leg{Name: name}
		}
		if endpoints := leg.Assignment(health); endpoints.Version != held {
			changed = append(changed, endpoints)
		}
	}
	if len(changed) > 0 {
		s.endpoints.push(changed, nil)
	}
	for name := range s.snapshot.Legs {
		if _, rejected := s.endpoints.rejected[name]; rejected || s.endpoints.held[name] == "" {
			return false
		}
	}
	return true
}

func (s *Session) pushListeners() bool {
	if !s.listeners.open {
		return false
	}
	s.listeners.push(s.listeners.missing(s.snapshot.Listeners), nil)
	return s.listeners.accepted(s.snapshot.Listeners)
}

func (s *Session) pushRoutes() bool {
	missing := slices.DeleteFunc(s.routes.missing(s.snapshot.Routes), func(r resources.Resource) bool {
		return !s.routes.subscribed[r.Name]
	})
	if len(missing) > 0 {
		s.routes.push(missing, nil)
	}
	return s.routes.accepted(s.snapshot.Routes)
}

func (s *Session) markStale(now time.Time) {
	if len(s.clusters.held) == len(s.snapshot.Clusters)+len(s.stale) {
		return
	}
	wanted := make(map[string]bool, len(s.snapshot.Clusters))
	for _, cluster := range s.snapshot.Clusters {
		wanted[cluster.Name] = true
	}
	for name := range s.clusters.held {
		if _, marked := s.stale[name]; !marked && !wanted[name] {
			s.stale[name] = now
		}
	}
}

// retire hands the calls that are still on a gateway's old walks back to its routes.
func (s *Session) retire() bool {
	var retired []resources.Resource
	for name := range s.stale {
		if model.Retires(name) && s.clusters.held[name] != resources.RetiredVersion {
			retired = append(retired, resources.Retired(name))
		}
	}
	s.clusters.push(retired, nil)
	return s.clusters.allAcked() && len(s.clusters.rejected) == 0
}

const (
	// retention outlasts a call's upload and its waiting, and a gateway's move to another control plane.
	retention = node.DefaultUploadTimeout + 6*time.Minute
	// Past maxStale clusters, those older than minRetention go, so that a storm of changes cannot fill a proxy's memory.
	maxStale     = 2000
	minRetention = 30 * time.Second
)

func (s *Session) remove(target Target, now time.Time) {
	keep := retention + target.LongerUploads
	if len(s.stale) > maxStale {
		keep = minRetention
	}
	var removed []string
	for name, since := range s.stale {
		if !s.mayBeReached(name, target, now.Sub(since) >= keep) {
			delete(s.inherited, name)
			removed = append(removed, name)
			delete(s.stale, name)
			delete(s.legs, name)
		}
	}
	s.clusters.push(nil, removed)
}

// mayBeReached reports whether a call may still need a stale cluster.
func (s *Session) mayBeReached(name string, target Target, expired bool) bool {
	switch {
	case !target.Relays:
		// On a gateway, nothing leads to an old leg once the walks are retired.
		return model.Retires(name) && !expired
	case target.Reachable != nil && (*target.Reachable)[name]:
		return true
	case target.Reachable != nil && !s.inherited[name]:
		return false
	}
	return !target.Unused || !expired
}
