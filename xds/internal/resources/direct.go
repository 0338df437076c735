package resources

import (
	"slices"
	"strconv"
	"strings"
	"time"

	routev3 "github.com/envoyproxy/go-control-plane/envoy/config/route/v3"
	chainv3 "github.com/envoyproxy/go-control-plane/envoy/extensions/filters/http/filter_chain/v3"
	headermutationv3 "github.com/envoyproxy/go-control-plane/envoy/extensions/filters/http/header_mutation/v3"
	luav3 "github.com/envoyproxy/go-control-plane/envoy/extensions/filters/http/lua/v3"
	hcmv3 "github.com/envoyproxy/go-control-plane/envoy/extensions/filters/network/http_connection_manager/v3"
	"google.golang.org/protobuf/types/known/anypb"
	"google.golang.org/protobuf/types/known/wrapperspb"

	"tappet/internal/protocol/node"
	"tappet/internal/protocol/wire"
	"tappet/internal/spec"
	"tappet/xds/internal/model"
)

// directListener, inside each proxy, does for a direct worker what an invoker does for a platform,
// short of checking rules.
// The name is also that of its routes and its filter.
const directListener = "direct"

func directManager(proxy node.Proxy) *hcmv3.HttpConnectionManager {
	changes := &headermutationv3.Mutations{}
	if proxy.CurrentListeners() {
		changes.RequestTrailersMutations = dropReserved()
	}
	filters := chain{optionalFilter(directListener, &luav3.Lua{}), bufferRequests(), router(nil, distrust(changes))}
	failures := relayFailures()
	if proxy.CurrentListeners() {
		filters = slices.Insert(filters, 0, optionalFilter(uploadFilter, &chainv3.FilterChainConfig{}))
		failures.Mappers = append(
			failures.Mappers,
			mapFailure(holds("response.code == 413"), wire.TooLarge, wire.OverMaxUpload),
		)
	}
	manager := manager(proxy, directListener, directListener, mutations{carryAge()}, filters)
	manager.LocalReplyConfig = failures
	manager.AccessLog = append(manager.AccessLog, directLog())
	return manager
}

// distrust makes these changes, once it has taken our headers out of a platform's reply.
// It comes before the router sees the reply, since the router too obeys some of them.
func distrust(changes *headermutationv3.Mutations) *hcmv3.HttpFilter {
	changes.ResponseMutations = append(dropReserved(), changes.ResponseMutations...)
	changes.ResponseTrailersMutations = dropReserved()
	return httpFilter("distrust", &headermutationv3.HeaderMutation{Mutations: changes})
}

// platformFunctions is what platform.lua knows of the functions.
func platformFunctions(functions map[string]spec.Function) table {
	known := table{}
	for name, f := range functions {
		known[strings.ToLower(name)] = table{
			"name":       name,
			"platform":   f.OnPlatforms,
			"names":      f.DirectNames(),
			"h2c":        f.H2C(),
			"prefix":     string(f.Prefix),
			"idempotent": f.Idempotent,
			"timeout":    milliseconds(f.Timeout),
		}
	}
	return known
}

func milliseconds(d time.Duration) string { return strconv.FormatInt(d.Milliseconds(), 10) }

func directRouteConfig(proxy *model.Proxy, functions map[string]spec.Function) Resource {
	known := table{}
	if len(proxy.Upstreams) > 0 {
		known = platformFunctions(functions)
	}
	routes := []*routev3.Route{relayRoute("", untilConnected())}
	if anyStreams(functions) {
		routes = withStreams(streamStart(proxy), routes...)
		routes = append(limitUploads(routes[0], functions), routes...)
	}
	return pack(directListener, &routev3.RouteConfiguration{
		Name: directListener,
		TypedPerFilterConfig: map[string]*anypb.Any{
			directListener: luaRoute(script("functions", known, "base64", "credentials", "prefix", "platform", "openwhisk",
				"direct")),
		},
		RequestHeadersToRemove: []string{wire.OfferHeader, wire.StreamHeader},
		VirtualHosts: []*routev3.VirtualHost{{
			Name: directListener, Domains: []string{"*"},
			RequestBodyBufferLimit: wrapperspb.UInt64(maxRelayedBody),
			Routes:                 routes,
		}},
	})
}
