package resources

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"io"
	"maps"
	"slices"
	"time"

	accesslogv3 "github.com/envoyproxy/go-control-plane/envoy/config/accesslog/v3"
	mutationv3 "github.com/envoyproxy/go-control-plane/envoy/config/common/mutation_rules/v3"
	corev3 "github.com/envoyproxy/go-control-plane/envoy/config/core/v3"
	listenerv3 "github.com/envoyproxy/go-control-plane/envoy/config/listener/v3"
	routev3 "github.com/envoyproxy/go-control-plane/envoy/config/route/v3"
	extprocv3 "github.com/envoyproxy/go-control-plane/envoy/extensions/filters/http/ext_proc/v3"
	sessionv3 "github.com/envoyproxy/go-control-plane/envoy/extensions/filters/http/stateful_session/v3"
	hcmv3 "github.com/envoyproxy/go-control-plane/envoy/extensions/filters/network/http_connection_manager/v3"
	sessionheaderv3 "github.com/envoyproxy/go-control-plane/envoy/extensions/http/stateful_session/header/v3"
	matcherv3 "github.com/envoyproxy/go-control-plane/envoy/type/matcher/v3"
	"google.golang.org/protobuf/types/known/anypb"
	"google.golang.org/protobuf/types/known/durationpb"
	"google.golang.org/protobuf/types/known/structpb"

	"tappet/internal/protocol/node"
	"tappet/internal/protocol/wire"
	"tappet/internal/spec"
	"tappet/xds/internal/model"
)

// A gateway with a waiting room has these two listeners. The first is inside it, and the second is for its supervisor.
const roomListener, ticketsListener = "room", "tickets"

// roomEntrance is a walk's way to the room. Its offer is its name, by which the room finds the plan.
func roomEntrance(name, plan string) Resource {
	cluster := internalCluster(name, roomListener)
	cluster.Metadata = ownMetadata(node.RoomField, plan)
	cluster.LoadAssignment.Endpoints[0].LbEndpoints[0].Metadata = ownMetadata("offer", name)
	return pack(name, cluster)
}

func ownMetadata(field, text string) *corev3.Metadata {
	return &corev3.Metadata{FilterMetadata: map[string]*structpb.Struct{node.Metadata: textFields(field, text)}}
}

// roomCluster leads from the room's listener to the supervisor.
func roomCluster() Resource {
	cluster := socketCluster(node.RoomCluster, node.RoomSocket)
	cluster.TypedExtensionProtocolOptions = http2Upstream(http2Options())
	return pack(node.RoomCluster, cluster)
}

// indexRooms lets the room tell whether a change of routes concerns a call that it holds.
func indexRooms(
	config *routev3.RouteConfiguration, gateway *model.Proxy, functions map[string]spec.Function, closures spec.Closures,
) {
	index := node.RoomIndex{Rooms: map[string][]string{}, Rules: map[string][]string{}}
	note := func(tag string, route model.Route) {
		if route.Room == "" {
			return
		}
		index.Rooms[tag] = append(index.Rooms[tag], route.Room)
		slices.Sort(index.Rooms[tag])
		if route.Rules != "" {
			index.Rules[tag] = append(index.Rules[tag], route.Rules)
			slices.Sort(index.Rules[tag])
		}
	}
	for tag, route := range gateway.Routes {
		note(tag, route)
	}
	for variant, route := range gateway.Variants {
		note(variant.Tag, route)
	}
	pins := sha256.New()
	for _, name := range slices.Sorted(maps.Keys(functions)) {
		_, _ = io.WriteString(pins, name+"\x00"+functions[name].Tag+"\x00"+describeClosures(closures, name))
	}
	index.Pins = hex.EncodeToString(pins.Sum(nil)[:10])
	// This is our own plain type, which always encodes.
	text, _ := json.Marshal(index)
	config.Metadata = ownMetadata(node.RoomField, string(text))
}

// roomListeners send a request over the one hop that its headers name.
// The room's first asks the supervisor, which holds a call by not answering.
func roomListeners(proxy node.Proxy) []Resource {
	overOneHop := func(name string, early []*mutationv3.HeaderMutation, filters chain) *hcmv3.HttpConnectionManager {
		manager := manager(proxy, name, "", early, filters)
		manager.RouteSpecifier = &hcmv3.HttpConnectionManager_RouteConfig{RouteConfig: &routev3.RouteConfiguration{
			VirtualHosts: []*routev3.VirtualHost{{
				Name: name, Domains: []string{"*"}, Routes: withStreams(nil, hopRoute(node.LegHeader)),
			}},
		}}
		return manager
	}
	hop := httpFilter(hopFilter, hopConfig(node.AddressHeader))
	room := overOneHop(roomListener, []*mutationv3.HeaderMutation{carryAge()},
		chain{bufferRequests(), holdFilter(), hop, offeringRouter(false)})
	room.LocalReplyConfig = roomFailures()
	tickets := overOneHop(ticketsListener, nil, chain{hop, router(nil, stampOffer(false))})
	tickets.EarlyHeaderMutationExtensions = nil
	tickets.Http2ProtocolOptions = http2Options()
	tickets.LocalReplyConfig = &hcmv3.LocalReplyConfig{Mappers: []*hcmv3.ResponseMapper{
		refusal(holds("true"), wire.NotReached),
	}}
	return []Resource{
		internalListener(roomListener, room),
		pack(ticketsListener, &listenerv3.Listener{
			Name: ticketsListener, Address: pipeAddress(node.TicketsSocket), FilterChains: filterChains(tickets),
		}),
	}
}

func holdFilter() *hcmv3.HttpFilter {
	return httpFilter("hold", &extprocv3.ExternalProcessor{
		GrpcService: &corev3.GrpcService{TargetSpecifier: &corev3.GrpcService_EnvoyGrpc_{
			EnvoyGrpc: &corev3.GrpcService_EnvoyGrpc{ClusterName: node.RoomCluster},
		}},
		// The room times the wait, and pings find a frozen supervisor.
		MessageTimeout:   durationpb.New(time.Hour),
		RouteCacheAction: extprocv3.ExternalProcessor_CLEAR,
		ProcessingMode:   &extprocv3.ProcessingMode{ResponseHeaderMode: extprocv3.ProcessingMode_SKIP},
		ForwardRules: &extprocv3.HeaderForwardingRules{AllowedHeaders: &matcherv3.ListStringMatcher{
			Patterns: []*matcherv3.StringMatcher{
				startingWith("x-tappet-"), exactly(":path"), exactly("content-length"), exactly(wire.RequestIDHeader),
			},
		}},
	})
}

// hopFilter makes the router take the endpoint whose address is in a header, or none.
const hopFilter = "hop"

func hopConfig(addressHeader string) *sessionv3.StatefulSession {
	return &sessionv3.StatefulSession{
		SessionState: extension(
			"envoy.http.stateful_session.header",
			&sessionheaderv3.HeaderBasedSessionState{Name: addressHeader},
		),
		Strict: true,
	}
}

// hopRoute makes one attempt. After a refusal the call goes back to the gateway's walk.
func hopRoute(legHeader string) *routev3.Route {
	return &routev3.Route{Match: anyPath(), Action: &routev3.Route_Route{Route: &routev3.RouteAction{
		ClusterSpecifier: &routev3.RouteAction_ClusterHeader{ClusterHeader: legHeader},
		Timeout:          durationpb.New(0),
	}}}
}

// nextHopRoute is a controller's, for what comes from a gateway's room.
func nextHopRoute() *routev3.Route {
	route := hopRoute(node.NextLegHeader)
	route.Match.Headers = []*routev3.HeaderMatcher{present(node.NextLegHeader)}
	route.TypedPerFilterConfig = map[string]*anypb.Any{hopFilter: enabled(&sessionv3.StatefulSessionPerRoute{
		Override: &sessionv3.StatefulSessionPerRoute_StatefulSession{StatefulSession: hopConfig(node.NextAddressHeader)},
	})}
	return route
}

// hopFailures reports as a refusal each failure of a single attempt that a walk would have retried.
func hopFailures(legHeader string) []*hcmv3.ResponseMapper {
	carries := func(header string) *accesslogv3.AccessLogFilter { return holds("'" + header + "' in request.headers") }
	return []*hcmv3.ResponseMapper{
		refusal(allHold(carries(legHeader), flagged("UF")), wire.Exhausted),
		refusal(
			allHold(carries(legHeader), holds("response.code_details.contains('remote_refused_stream')")),
			wire.Exhausted,
		),
		refusal(
			allHold(carries(legHeader), carries(wire.IdempotentHeader), flagged("UC", "UR", "UPE", "LR")),
			wire.Exhausted,
		),
	}
}

func roomFailures() *hcmv3.LocalReplyConfig {
	return &hcmv3.LocalReplyConfig{Mappers: slices.Concat(
		hopFailures(node.LegHeader),
		relayFailures().Mappers,
		[]*hcmv3.ResponseMapper{mapFailure(holds("response.code_details.startsWith('ext_proc_error')"),
			wire.NoWorker, "no worker took the call, and the gateway's waiting room does not answer")},
	)}
}
