package resources

import (
	"maps"
	"sync"

	corev3 "github.com/envoyproxy/go-control-plane/envoy/config/core/v3"
	endpointv3 "github.com/envoyproxy/go-control-plane/envoy/config/endpoint/v3"
	"google.golang.org/protobuf/types/known/structpb"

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

// Leg writes a leg's endpoints, once for all proxies. It is safe for concurrent use.
type Leg struct {
	Name string
	model.Leg

	mu        sync.Mutex
	unhealthy *Unhealthy
	endpoints Resource
}

// Assignment lists the members. The leg's name fixes all else, so the version is only their health.
func (s *Leg) Assignment(unhealthy *Unhealthy) Resource {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.endpoints.Body != nil && s.unhealthy == unhealthy {
		return s.endpoints
	}
	s.unhealthy = unhealthy
	healthy := func(e model.Endpoint) bool { return unhealthy == nil || !unhealthy.addresses[e.Address] }
	version := []byte("health:")
	for _, e := range s.Endpoints {
		version = append(version, '-')
		if healthy(e) {
			version[len(version)-1] = '+'
		}
	}
	if string(version) != s.endpoints.Version {
		var endpoints []*endpointv3.LbEndpoint
		for _, e := range s.Endpoints {
			endpoints = append(endpoints, endpoint(e, healthy(e)))
		}
		s.endpoints = Resource{s.Name, string(version), typed(assignment(s.Name, endpoints))}
	}
	return s.endpoints
}

func endpoint(e model.Endpoint, healthy bool) *endpointv3.LbEndpoint {
	address := internalAddress(relayListener)
	switch {
	case e.Direct:
		address = internalAddress(directListener)
		address.GetEnvoyInternalAddress().EndpointId = e.Label
	case !e.Local():
		address = socketAddress(e.Address)
	}
	status := corev3.HealthStatus_UNHEALTHY
	if healthy {
		status = corev3.HealthStatus_HEALTHY
	}
	metadata := map[string]*structpb.Struct{
		"tappet": textFields("offer", e.Offer),
		// Hashing the label, not the address, keeps functions in place when a worker restarts on another port.
		"envoy.lb": textFields("hash_key", e.Label),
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
