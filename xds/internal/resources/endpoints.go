package resources

import (
	"maps"
	"sync"

	corev3 "github.com/envoyproxy/go-control-plane/envoy/config/core/v3"
	endpointv3 "github.com/envoyproxy/go-control-plane/envoy/config/endpoint/v3"
	"google.golang.org/protobuf/types/known/structpb"

	"tappet/internal/protocol/node"
	"tappet/internal/protocol/wire"
	"tappet/xds/internal/model"
)

// offerFormat makes Envoy write the offer of the endpoint that it chose for this attempt.
const offerFormat = "%UPSTREAM_METADATA(tappet:offer)%"

// Unhealthy is a set of addresses, or nil for none. It never changes, so equal pointers mean equal content.
type Unhealthy struct{ addresses map[string]bool }

// Become returns u if it has just these addresses, and otherwise a set that keeps the map.
func (u *Unhealthy) Become(addresses map[string]bool) *Unhealthy {
	switch {
	case len(addresses) == 0:
		return nil
	case u != nil && maps.Equal(u.addresses, addresses):
		return u
	}
	return &Unhealthy{addresses}
}

func (u *Unhealthy) has(address string) bool { return u != nil && u.addresses[address] }

// Health is xds.Health, in sets that can be compared by pointer.
type Health struct{ Failing, Lost *Unhealthy }

// statusOf tells a lost member from a failing one only where tickets can reach the latter.
func (h Health) statusOf(e model.Endpoint, leg model.Leg) corev3.HealthStatus {
	switch lost := h.Lost.has(e.Address); {
	case lost && e.Current:
		return corev3.HealthStatus_TIMEOUT
	case leg.Ejects && h.Failing.has(e.Address), !leg.Ejects && lost:
		return corev3.HealthStatus_UNHEALTHY
	}
	return corev3.HealthStatus_HEALTHY
}

var statusMarks = map[corev3.HealthStatus]byte{
	corev3.HealthStatus_HEALTHY: '+', corev3.HealthStatus_UNHEALTHY: '-', corev3.HealthStatus_TIMEOUT: 'x',
}

// Leg writes a leg's endpoints, once for all proxies. It is safe for concurrent use.
type Leg struct {
	Name string
	model.Leg
	// Borrows leaves its members' health to the supervisor, as node.BorrowedHealth says.
	Borrows bool

	mu        sync.Mutex
	health    Health
	endpoints Resource
}

// Assignment lists the members. The leg's name fixes all else, so the version is only their health.
func (s *Leg) Assignment(health Health) Resource {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.Borrows {
		health = Health{}
	}
	if s.endpoints.Body != nil && s.health == health {
		return s.endpoints
	}
	s.health = health
	if version := s.versionAt(health); version != s.endpoints.Version {
		var endpoints []*endpointv3.LbEndpoint
		for _, e := range s.Endpoints {
			endpoints = append(endpoints, endpoint(e, health.statusOf(e, s.Leg), s.Ejects))
		}
		s.endpoints = Resource{s.Name, version, typed(assignment(s.Name, endpoints))}
	}
	return s.endpoints
}

func (s *Leg) versionAt(health Health) string {
	if s.Borrows {
		return node.BorrowedHealth
	}
	version := []byte("health:")
	for _, e := range s.Endpoints {
		version = append(version, statusMarks[health.statusOf(e, s.Leg)])
	}
	return string(version)
}

func newLeg(name string, leg model.Leg, proxy node.Proxy) *Leg {
	supervised := proxy.Protocol >= wire.Protocol
	return &Leg{Name: name, Leg: leg, Borrows: supervised && leg.Sampled && leg.Ejects && leg.HTTP2()}
}

func endpoint(e model.Endpoint, status corev3.HealthStatus, firstRound bool) *endpointv3.LbEndpoint {
	address := internalAddress(relayListener)
	switch {
	case e.Direct:
		address = internalAddress(directListener)
		address.GetEnvoyInternalAddress().EndpointId = e.Label
	case !e.Local():
		address = socketAddress(e.Address)
	}
	metadata := map[string]*structpb.Struct{
		node.Metadata: textFields("offer", e.Offer),
		// Hashing the label, not the address, keeps functions in place when a worker restarts on another port.
		"envoy.lb": textFields("hash_key", e.Label),
	}
	if e.Current && firstRound {
		metadata[node.Metadata].Fields[node.WatchField] = structpb.NewBoolValue(true)
	}
	if e.Local() {
		metadata["envoy.transport_socket_match"] = textFields("local", "true")
	}
	return &endpointv3.LbEndpoint{
		HostIdentifier: &endpointv3.LbEndpoint_Endpoint{
			Endpoint: &endpointv3.Endpoint{Address: address, Hostname: e.ServerName},
		},
		HealthStatus:        status,
		LoadBalancingWeight: uint32Of(e.Weight),
		Metadata:            &corev3.Metadata{FilterMetadata: metadata},
	}
}

func assignment(name string, endpoints []*endpointv3.LbEndpoint) *endpointv3.ClusterLoadAssignment {
	return &endpointv3.ClusterLoadAssignment{
		ClusterName: name,
		Endpoints:   []*endpointv3.LocalityLbEndpoints{{LbEndpoints: endpoints}},
		// Otherwise Envoy rounds a few healthy members of a large leg down to none.
		Policy: &endpointv3.ClusterLoadAssignment_Policy{OverprovisioningFactor: uint32Of(1000000)},
	}
}

// textFields takes names and values in turn.
func textFields(pairs ...string) *structpb.Struct {
	fields := map[string]*structpb.Value{}
	for i := 0; i < len(pairs); i += 2 {
		fields[pairs[i]] = structpb.NewStringValue(pairs[i+1])
	}
	return &structpb.Struct{Fields: fields}
}
