package resources

import (
	"slices"
	"time"

	accesslogv3 "github.com/envoyproxy/go-control-plane/envoy/config/accesslog/v3"
	mutationv3 "github.com/envoyproxy/go-control-plane/envoy/config/common/mutation_rules/v3"
	corev3 "github.com/envoyproxy/go-control-plane/envoy/config/core/v3"
	listenerv3 "github.com/envoyproxy/go-control-plane/envoy/config/listener/v3"
	bufferv3 "github.com/envoyproxy/go-control-plane/envoy/extensions/filters/http/buffer/v3"
	headermutationv3 "github.com/envoyproxy/go-control-plane/envoy/extensions/filters/http/header_mutation/v3"
	httprbacv3 "github.com/envoyproxy/go-control-plane/envoy/extensions/filters/http/rbac/v3"
	routerv3 "github.com/envoyproxy/go-control-plane/envoy/extensions/filters/http/router/v3"
	codecv3 "github.com/envoyproxy/go-control-plane/envoy/extensions/filters/http/upstream_codec/v3"
	hcmv3 "github.com/envoyproxy/go-control-plane/envoy/extensions/filters/network/http_connection_manager/v3"
	earlymutationv3 "github.com/envoyproxy/go-control-plane/envoy/extensions/http/early_header_mutation/header_mutation/v3"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/durationpb"
	"google.golang.org/protobuf/types/known/wrapperspb"

	"tappet/internal/protocol/node"
	"tappet/internal/protocol/wire"
	"tappet/internal/spec"
)

const (
	// A gateway has these two listeners inside itself, beside the one for callers.
	replanListener = "replan"
	relayListener  = "relay"

	bufferFilter = "buffer"

	// headTimeout is how long a caller may take for a TLS handshake, and for a request's headers.
	headTimeout = 30 * time.Second

	// These are for replies, and in the first release's listeners for requests too.
	maxInnerHeaders   = 200
	maxInnerHeadersKB = 80
)

// Listeners hold nothing that a script or a setting can change, since changing a listener ends its connections.
// For the same reason a proxy of the first release gets that release's, and a later one has its supervisor make them.
func Listeners(proxy node.Proxy) []Resource {
	direct := internalListener(directListener, directManager(proxy))
	if proxy.Role == spec.RoleController {
		listener := socketListener(proxy.Listen, controllerManager(proxy))
		if proxy.TLS {
			listener.FilterChains[0].TransportSocket = gatewaysOnly(proxy)
		}
		return []Resource{pack(listener.Name, listener), direct}
	}
	listener := callerListener(proxy)
	all := []Resource{
		pack(listener.Name, listener), direct,
		internalListener(replanListener, replanManager(proxy)),
		internalListener(relayListener, relayManager(proxy, relayListener)),
	}
	if !proxy.Stock {
		all = append(all, stepListener(proxy))
	}
	if proxy.HasRoom() {
		all = append(all, roomListeners(proxy)...)
		all = append(all, expectListener(proxy))
	}
	return all
}

func controllerManager(proxy node.Proxy) *hcmv3.HttpConnectionManager {
	if proxy.Protocol < wire.Protocol {
		return relayManager(proxy, node.CallStats)
	}
	manager := relayManager(proxy, node.CallStats, optionalFilter(hopFilter, hopConfig(node.NextAddressHeader)))
	if proxy.TLS {
		manager.HttpFilters = slices.Insert(manager.HttpFilters, 0, optionalFilter(revokedFilter, &httprbacv3.RBAC{}))
	}
	manager.Http2ProtocolOptions = http2Options()
	manager.Http2ProtocolOptions.MaxHeaderFieldSizeKb = uint32Of(maxCallerHeadersKB)
	manager.LocalReplyConfig.Mappers = append(hopFailures(node.NextLegHeader), manager.LocalReplyConfig.Mappers...)
	return manager
}

func socketListener(address string, manager *hcmv3.HttpConnectionManager) *listenerv3.Listener {
	chains := filterChains(manager)
	chains[0].TransportSocketConnectTimeout = durationpb.New(headTimeout)
	return &listenerv3.Listener{
		Name:    node.CallStats,
		Address: socketAddress(address),
		// Sharing the port would let a second Tappet take some of the calls unnoticed.
		EnableReusePort: wrapperspb.Bool(false),
		FilterChains:    chains,
		// Draining stops inbound listeners only. Calls that are under way still need the internal ones.
		TrafficDirection: corev3.TrafficDirection_INBOUND,
	}
}

func internalListener(name string, manager *hcmv3.HttpConnectionManager) Resource {
	return pack(name, &listenerv3.Listener{
		Name: name,
		ListenerSpecifier: &listenerv3.Listener_InternalListener{
			InternalListener: &listenerv3.Listener_InternalListenerConfig{},
		},
		FilterChains: filterChains(manager),
	})
}

func filterChains(manager *hcmv3.HttpConnectionManager) []*listenerv3.FilterChain {
	return []*listenerv3.FilterChain{{Filters: []*listenerv3.Filter{{
		Name: "http", ConfigType: &listenerv3.Filter_TypedConfig{TypedConfig: typed(manager)},
	}}}}
}

func dropReserved() (drops mutations) {
	for _, prefix := range spec.ReservedHeaderPrefixes {
		drops = append(drops, &mutationv3.HeaderMutation{Action: &mutationv3.HeaderMutation_RemoveOnMatch_{
			RemoveOnMatch: &mutationv3.HeaderMutation_RemoveOnMatch{
				KeyMatcher: startingWith(prefix),
			},
		}})
	}
	return drops
}

func replanManager(proxy node.Proxy) *hcmv3.HttpConnectionManager {
	bodyTag, nameTag := tagFilters()
	return routingManager(proxy, replanListener, mutations{carryAge()},
		chain{bufferRequests(), bodyTag, nameTag, pickerFilter(), offeringRouter(proxy.HasRoom())})
}

func routingManager(proxy node.Proxy, stats string, early mutations, filters chain) *hcmv3.HttpConnectionManager {
	manager := manager(proxy, stats, callRoutes, append(early,
		add(setHeader(functionHeader, functionFormat))), filters)
	manager.LocalReplyConfig = gatewayFailures(proxy)
	return manager
}

func relayManager(proxy node.Proxy, stats string, more ...*hcmv3.HttpFilter) *hcmv3.HttpConnectionManager {
	manager := manager(proxy, stats, relayRoutes, mutations{carryAge()},
		slices.Concat(chain{bufferRequests()}, more, chain{offeringRouter(false)}))
	manager.LocalReplyConfig = relayFailures()
	// A gateway that dropped a connection during a network partition never closes it here.
	manager.CommonHttpProtocolOptions.IdleTimeout = durationpb.New(3 * idleTimeout)
	return manager
}

// carryAge keeps the time that the call spent in the proxy before this one.
func carryAge() *mutationv3.HeaderMutation {
	return add(&corev3.HeaderValueOption{
		Header: &corev3.HeaderValue{Key: wire.SpentHeader, Value: "%REQ(" + wire.ClockHeader + ")%"},
	})
}

func add(header *corev3.HeaderValueOption) *mutationv3.HeaderMutation {
	return &mutationv3.HeaderMutation{Action: &mutationv3.HeaderMutation_Append{Append: header}}
}

// bufferRequests holds a request whole, so that it can be offered again.
func bufferRequests() *hcmv3.HttpFilter {
	return httpFilter(bufferFilter, &bufferv3.Buffer{MaxRequestBytes: uint32Of(maxRelayedBody)})
}

type chain []*hcmv3.HttpFilter

// forWebSockets leaves out the filters that need a request's end, since a WebSocket's never comes.
func (c chain) forWebSockets() chain {
	return slices.DeleteFunc(slices.Clone(c), func(f *hcmv3.HttpFilter) bool {
		return f.Name == bufferFilter || f.Name == bodyTagFilter || f.Name == shortcutFilter
	})
}

func manager(proxy node.Proxy, stats, routes string, early mutations, filters chain) *hcmv3.HttpConnectionManager {
	if proxy.CurrentListeners() {
		filters = slices.Insert(filters, len(filters)-1, keepTrailers())
	}
	manager := &hcmv3.HttpConnectionManager{
		StatPrefix: stats,
		RouteSpecifier: &hcmv3.HttpConnectionManager_Rds{
			Rds: &hcmv3.Rds{RouteConfigName: routes, ConfigSource: fromADS()},
		},
		EarlyHeaderMutationExtensions: []*corev3.TypedExtensionConfig{
			extension("prepare", &earlymutationv3.HeaderMutation{Mutations: early}),
		},
		HttpFilters: filters,
		UpgradeConfigs: []*hcmv3.HttpConnectionManager_UpgradeConfig{
			{UpgradeType: "websocket", Filters: filters.forWebSockets()},
		},
		AccessLog:                  []*accesslogv3.AccessLog{errorLog(proxy)},
		GenerateRequestId:          wrapperspb.Bool(false),
		ServerHeaderTransformation: hcmv3.HttpConnectionManager_PASS_THROUGH,
		StreamIdleTimeout:          durationpb.New(0),
		HttpProtocolOptions:        &corev3.Http1ProtocolOptions{EnableTrailers: true},
		MaxRequestHeadersKb:        uint32Of(maxInnerHeadersKB),
		CommonHttpProtocolOptions:  &corev3.HttpProtocolOptions{MaxHeadersCount: uint32Of(maxInnerHeaders)},
	}
	if proxy.CurrentListeners() {
		manager.Proxy_100Continue = true
		manager.HttpProtocolOptions.AllowCustomMethods = true
		// These allow more than a caller may send, since the gateway adds its own.
		manager.MaxRequestHeadersKb = uint32Of(2 * maxCallerHeadersKB)
		manager.CommonHttpProtocolOptions.MaxHeadersCount = uint32Of(maxCallerHeaders + 100)
	}
	return manager
}

func offeringRouter(leadsToRoom bool) *hcmv3.HttpFilter {
	return router([]*accesslogv3.AccessLog{brokenLog()}, keepWhy(), stampOffer(leadsToRoom))
}

// stampOffer gives every attempt its offer and the call's age. The room also needs the why, for its own errors.
func stampOffer(leadsToRoom bool) *hcmv3.HttpFilter {
	stamps := []*mutationv3.HeaderMutation{
		add(setHeader(wire.OfferHeader, offerFormat)),
		add(setHeader(wire.ClockHeader, wire.ClockFormat)),
		add(setHeader(wire.RanHeader, ranFormat)),
	}
	if leadsToRoom {
		stamps = append(stamps, add(setHeader(wire.WhyHeader, whyFormat)))
	}
	return httpFilter("offer", &headermutationv3.HeaderMutation{
		Mutations: &headermutationv3.Mutations{RequestMutations: stamps},
	})
}

func router(logs []*accesslogv3.AccessLog, upstream ...*hcmv3.HttpFilter) *hcmv3.HttpFilter {
	return httpFilter("router", &routerv3.Router{
		SuppressEnvoyHeaders: true,
		UpstreamLog:          logs,
		DynamicStats:         wrapperspb.Bool(false),
		UpstreamHttpFilters:  withCodec(upstream),
	})
}

func withCodec(upstream chain) chain {
	return append(upstream, httpFilter("codec", &codecv3.UpstreamCodec{}))
}

func httpFilter(name string, config proto.Message) *hcmv3.HttpFilter {
	return &hcmv3.HttpFilter{Name: name, ConfigType: &hcmv3.HttpFilter_TypedConfig{TypedConfig: typed(config)}}
}
