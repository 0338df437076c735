package resources

import (
	"cmp"
	"slices"

	corev3 "github.com/envoyproxy/go-control-plane/envoy/config/core/v3"
	listenerv3 "github.com/envoyproxy/go-control-plane/envoy/config/listener/v3"
	chainv3 "github.com/envoyproxy/go-control-plane/envoy/extensions/filters/http/filter_chain/v3"
	locallimitv3 "github.com/envoyproxy/go-control-plane/envoy/extensions/filters/http/local_ratelimit/v3"
	luav3 "github.com/envoyproxy/go-control-plane/envoy/extensions/filters/http/lua/v3"
	httprbacv3 "github.com/envoyproxy/go-control-plane/envoy/extensions/filters/http/rbac/v3"
	hcmv3 "github.com/envoyproxy/go-control-plane/envoy/extensions/filters/network/http_connection_manager/v3"
	"google.golang.org/protobuf/types/known/durationpb"
	"google.golang.org/protobuf/types/known/wrapperspb"

	"tappet/internal/protocol/node"
)

// callerListener is a gateway's, for calls from outside.
func callerListener(proxy node.Proxy) *listenerv3.Listener {
	listener := socketListener(proxy.Listen, callerManager(proxy))
	if proxy.HTTPS {
		listener.FilterChains[0].TransportSocket = forCallers(proxy)
	}
	if proxy.ProxyProtocol {
		readProxyHeader(listener)
	}
	return listener
}

func callerManager(proxy node.Proxy) *hcmv3.HttpConnectionManager {
	early, filters := dropReserved(), admissionFilters(proxy)
	if proxy.CurrentListeners() {
		early = append(early, noteClient()...)
		filters = slices.Concat(chain{grpcStatuses()}, corsFilters(), chain{findClient(proxy), answerHealth()}, filters)
	}
	manager := routingManager(proxy, node.CallStats, early, filters)
	observe(manager, proxy)
	manager.UseRemoteAddress = wrapperspb.Bool(true)
	// Routing and the invoker must agree on the function that "/function/a/../b" means.
	manager.NormalizePath = wrapperspb.Bool(true)
	manager.RequestHeadersTimeout = durationpb.New(headTimeout)
	manager.RequestTimeout = durationpb.New(cmp.Or(proxy.UploadTimeout, node.DefaultUploadTimeout))
	manager.MaxRequestHeadersKb = nil
	manager.CommonHttpProtocolOptions = nil
	manager.HttpProtocolOptions.AcceptHttp_10 = true
	manager.HttpProtocolOptions.DefaultHostForHttp_10 = "tappet"
	if proxy.CurrentListeners() {
		suitAnyClient(manager)
	}
	if proxy.HasRoom() {
		handOverExpect(manager)
	} else {
		manager.Proxy_100Continue = false
	}
	return manager
}

// admissionFilters check a key before they buffer a body, and what the key permits once the tag is known.
func admissionFilters(proxy node.Proxy) chain {
	filters := chain{
		optionalFilter(entryFilter, entryDefault(proxy)),
		optionalFilter(authenticateFilter, &chainv3.FilterChainConfig{}),
	}
	if proxy.HasRoom() {
		filters = append(filters, countCalls())
	}
	if proxy.CurrentListeners() {
		filters = append(filters, earlyTag(), optionalFilter(uploadFilter, &chainv3.FilterChainConfig{}))
	}
	bodyTag, nameTag := tagFilters()
	return append(filters,
		bufferRequests(), bodyTag, nameTag,
		optionalFilter(authorizeFilter, &httprbacv3.RBAC{}),
		optionalFilter(limitFilter, &locallimitv3.LocalRateLimit{StatPrefix: limitFilter}),
		pickerFilter(), offeringRouter(proxy.HasRoom()),
	)
}

const (
	// These leave room for the headers that we add, within what the inner hops take.
	maxCallerHeaders   = 1000
	maxCallerHeadersKB = 96
	// callerWindow is how much of one body may arrive unasked.
	callerWindow = 1 << 20
)

// suitAnyClient replaces those of Envoy's defaults that turn away what a Go or Node server takes.
func suitAnyClient(manager *hcmv3.HttpConnectionManager) {
	manager.MaxRequestHeadersKb = uint32Of(maxCallerHeadersKB)
	manager.CommonHttpProtocolOptions = &corev3.HttpProtocolOptions{MaxHeadersCount: uint32Of(maxCallerHeaders)}
	for _, pattern := range notWebSocket {
		manager.HttpProtocolOptions.IgnoreHttp_11Upgrade = append(manager.HttpProtocolOptions.IgnoreHttp_11Upgrade,
			matching("(?i)"+pattern))
	}
	manager.Http2ProtocolOptions = &corev3.Http2ProtocolOptions{
		// Calls that wait must not use up the window of the others on their connection.
		InitialStreamWindowSize:     uint32Of(callerWindow),
		InitialConnectionWindowSize: uint32Of(1<<31 - 1),
		// One bad message must not end the other calls, which behind a balancer are other people's.
		OverrideStreamErrorOnInvalidHttpMessage: wrapperspb.Bool(true),
		MaxHeaderFieldSizeKb:                    uint32Of(maxCallerHeadersKB),
		// A client that writes nothing several times sends as many empty frames.
		MaxConsecutiveInboundFramesWithEmptyPayload: uint32Of(100),
		// For a gRPC client, cancelling is an ordinary way to end a stream.
		StreamResetBurst: wrapperspb.UInt64(10000),
		StreamResetRate:  wrapperspb.UInt64(1000),
	}
	restore := httpFilter("declined", &luav3.Lua{DefaultSourceCode: inline(script("_", table{}, "declined"))})
	webSockets := manager.UpgradeConfigs[0]
	webSockets.Filters = slices.Insert(webSockets.Filters, 0, restore)
}

// notWebSocket match every other word between them, since Envoy's patterns have no negation and a limit on their size.
var notWebSocket = []string{
	`\C{0,8}`, `\C{10,}`, `[^w]\C*`, `\C[^e]\C*`, `\C{2}[^b]\C*`, `\C{3}[^s]\C*`, `\C{4}[^o]\C*`, `\C{5}[^c]\C*`,
	`\C{6}[^k]\C*`, `\C{7}[^e]\C*`, `\C{8}[^t]`,
}
