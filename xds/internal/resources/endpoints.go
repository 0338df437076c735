package resources

import (
	"strconv"

	corev3 "github.com/envoyproxy/go-control-plane/envoy/config/core/v3"
	endpointv3 "github.com/envoyproxy/go-control-plane/envoy/config/endpoint/v3"
	"google.golang.org/protobuf/types/known/structpb"

	"tappet/xds/internal/model"
)

// offerFormat makes Envoy write the offer of the endpoint that it chose for this attempt.
const offerFormat = "%UPSTREAM_METADATA(tappet:offer)%"

// EndpointsVersion is the version of Endpoints. A step's name fixes all else, so it is only the members' health.
func EndpointsVersion(step model.Step, unhealthy map[string]bool) string {
	version := []byte("health:")
	for _, e := range step.Endpoints {
		mark := byte('+')
		if unhealthy[e.Address] {
			mark = '-'
		}
		version = append(version, mark)
	}
	return string(version)
}

// Endpoints lists a step's members. Unhealthy holds addresses.
func Endpoints(name string, step model.Step, unhealthy map[string]bool) Resource {
	var endpoints []*endpointv3.LbEndpoint
	for _, e := range step.Endpoints {
		endpoints = append(endpoints, endpoint(e, !unhealthy[e.Address]))
	}
	return Resource{name, EndpointsVersion(step, unhealthy), typed(assignment(name, endpoints))}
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
	return &endpointv3.LbEndpoint{
		HostIdentifier:      &endpointv3.LbEndpoint_Endpoint{Endpoint: &endpointv3.Endpoint{Address: address, Hostname: e.ServerName}},
		HealthStatus:        status,
		LoadBalancingWeight: uint32Of(e.Weight),
		Metadata: &corev3.Metadata{FilterMetadata: map[string]*structpb.Struct{
			"tappet": textFields("offer", e.Offer),
			// Hashing the label, not the address, keeps functions in place when a worker restarts on another port.
			"envoy.lb":                     textFields("hash_key", e.Label),
			"envoy.transport_socket_match": textFields("local", strconv.FormatBool(e.Local())),
		}},
	}
}

func assignment(name string, endpoints []*endpointv3.LbEndpoint) *endpointv3.ClusterLoadAssignment {
	return &endpointv3.ClusterLoadAssignment{
		ClusterName: name,
		Endpoints:   []*endpointv3.LocalityLbEndpoints{{LbEndpoints: endpoints}},
		// Otherwise Envoy rounds a few healthy members of a large step down to none.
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
