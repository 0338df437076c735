package resources

import (
	routev3 "github.com/envoyproxy/go-control-plane/envoy/config/route/v3"
	"google.golang.org/protobuf/types/known/anypb"
	"google.golang.org/protobuf/types/known/durationpb"
	"google.golang.org/protobuf/types/known/wrapperspb"

	"tappet/internal/protocol/node"
	"tappet/internal/protocol/wire"
	"tappet/internal/spec"
	"tappet/xds/internal/model"
)

// relayRouteConfig takes the walk that the offer names. So a controller needs no route for each plan,
// and keeps the old walks, as clusters, for as long as some gateway may ask for them.
func relayRouteConfig(
	proxy *model.Proxy, self node.Proxy, functions map[string]spec.Function, revokedGateways []string,
) Resource {
	idempotent := present(wire.IdempotentHeader)
	var routes []*routev3.Route
	if self.Role == spec.RoleController && self.Protocol >= wire.Protocol {
		routes = append(routes, nextHopRoute())
	}
	routes = append(routes,
		relayRoute(model.RelayPrefix, untilAccepted(proxy, true), idempotent),
		relayRoute(model.RelayPrefix, untilAccepted(proxy, false)),
		relayRoute(model.ProbePrefix, untilAnswered(true), idempotent),
		relayRoute(model.ProbePrefix, untilAnswered(false)),
	)
	if anyStreams(functions) {
		routes = withStreams(streamStart(proxy), routes...)
	}
	config := &routev3.RouteConfiguration{
		Name: relayRoutes,
		VirtualHosts: []*routev3.VirtualHost{{
			Name: relayRoutes, Domains: []string{"*"},
			RequestBodyBufferLimit: wrapperspb.UInt64(maxRelayedBody),
			Routes:                 routes,
		}},
	}
	if self.Role == spec.RoleController && self.TLS && len(revokedGateways) > 0 {
		config.TypedPerFilterConfig = map[string]*anypb.Any{revokedFilter: refuseGateways(revokedGateways)}
	}
	return pack(relayRoutes, config)
}

func relayRoute(prefix string, retry *routev3.RetryPolicy, also ...*routev3.HeaderMatcher) *routev3.Route {
	match := anyPath()
	if prefix != "" {
		match.Headers = append(also, &routev3.HeaderMatcher{
			Name:                 wire.OfferHeader,
			HeaderMatchSpecifier: &routev3.HeaderMatcher_StringMatch{StringMatch: startingWith(prefix)},
		})
	}
	return &routev3.Route{Match: match, Action: &routev3.Route_Route{Route: &routev3.RouteAction{
		ClusterSpecifier: &routev3.RouteAction_ClusterHeader{ClusterHeader: wire.OfferHeader},
		Timeout:          durationpb.New(0),
		RetryPolicy:      retry,
	}}}
}
