package resources

import (
	"cmp"
	"slices"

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
		early = slices.Concat(early, noteClient(proxy), noteDropped())
		filters = append(chain{
			grpcStatuses(), findClient(proxy), optionalFilter(corsFilter, &luav3.Lua{}), answerHealth(), mendOddities(),
		}, filters...)
	}
	function := functionFormat
	if proxy.HasRoom() {
		function += expectFormat
	}
	manager := manager(proxy, node.CallStats, callRoutes, append(early, add(setHeader(functionHeader, function))), filters)
	manager.LocalReplyConfig = gatewayFailures(proxy)
	manager.Proxy_100Continue = proxy.HasRoom()
	if proxy.HasRoom() {
		manager.AccessLog = append(manager.AccessLog, hangUpLog())
	}
	reportShortcuts(manager, proxy)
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
		filters = append(filters, earlyTag())
	}
	bodyTag, nameTag := tagFilters()
	filters = append(filters,
		bufferRequests(), bodyTag, nameTag,
		optionalFilter(authorizeFilter, &httprbacv3.RBAC{}),
		optionalFilter(limitFilter, &locallimitv3.LocalRateLimit{StatPrefix: limitFilter}),
	)
	if proxy.HasRoom() {
		filters = append(filters, enqueueFilter())
	}
	filters = append(filters, pickerFilter())
	if proxy.HasRoom() {
		filters = append(filters, optionalFilter(shortcutFilter, &chainv3.FilterChainConfig{}))
	}
	return append(filters, offeringRouter(proxy.HasRoom()))
}
