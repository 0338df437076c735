package resources

import (
	"hash/crc32"
	"maps"
	"slices"
	"strings"

	clusterv3 "github.com/envoyproxy/go-control-plane/envoy/config/cluster/v3"
	corev3 "github.com/envoyproxy/go-control-plane/envoy/config/core/v3"
	routev3 "github.com/envoyproxy/go-control-plane/envoy/config/route/v3"
	chainv3 "github.com/envoyproxy/go-control-plane/envoy/extensions/filters/http/filter_chain/v3"
	headermutationv3 "github.com/envoyproxy/go-control-plane/envoy/extensions/filters/http/header_mutation/v3"
	luav3 "github.com/envoyproxy/go-control-plane/envoy/extensions/filters/http/lua/v3"
	hcmv3 "github.com/envoyproxy/go-control-plane/envoy/extensions/filters/network/http_connection_manager/v3"
	matcherv3 "github.com/envoyproxy/go-control-plane/envoy/type/matcher/v3"
	"google.golang.org/protobuf/types/known/durationpb"
	"google.golang.org/protobuf/types/known/structpb"
	"google.golang.org/protobuf/types/known/wrapperspb"

	"tappet/internal/protocol/node"
	"tappet/internal/protocol/wire"
	"tappet/internal/spec"
	"tappet/xds/internal/model"
)

// A call takes a model.Shortcut in three steps. A script rewrites it for its first worker, and leads it to that
// shortcut's virtual host. The first attempt there goes to the platform. The second, if any, resumes the call.

const (
	shortcutFilter = "shortcut"
	// shortcutScript is that script's name, under which a route's metadata has its model.Start.
	shortcutScript = "envoy.filters.http.lua"
	// deadEnd fails to connect. An attempt that found no healthy host would not be retried.
	deadEnd = "dead_end"
)

// offerShortcut tells the script that the route leads to workers. One of the same name may forbid the call.
func (r tagRoutes) offerShortcut(route *routev3.Route, start string) {
	switch {
	case start != "":
		route.Metadata = &corev3.Metadata{
			FilterMetadata: map[string]*structpb.Struct{shortcutScript: textFields("start", start)},
		}
	case tagIsInHeader(r.settings.TagFrom):
		// Envoy chooses a call's filters by its first route, which here is also its last.
		withoutShortcuts(route.TypedPerFilterConfig)
	}
}

func withoutShortcuts(configs filterConfigs) filterConfigs {
	if configs == nil {
		configs = filterConfigs{}
	}
	configs[shortcutFilter] = switchedOff()
	return configs
}

func addShortcuts(
	config *routev3.RouteConfiguration,
	proxy node.Proxy,
	gateway *model.Proxy,
	functions map[string]spec.Function,
	settings spec.Settings,
) {
	if len(gateway.Shortcuts) == 0 {
		return
	}
	functions = maps.Clone(functions)
	maps.DeleteFunc(functions, func(_ string, f spec.Function) bool { return !f.OnPlatforms })
	code := declare("starts", startsTable(gateway)) + "\n" +
		script("functions", platformFunctions(functions), "base64", "credentials", "prefix", "platform", "shortcut")
	config.TypedPerFilterConfig[shortcutFilter] = enabled(&chainv3.FilterChainConfigPerRoute{
		FilterChain: &chainv3.FilterChain{Filters: []*corev3.TypedExtensionConfig{
			// This only has Envoy choose the route again if a script has changed it. The next filter would not.
			extension("route", &headermutationv3.HeaderMutation{}),
			extension("keep", keepAsAsked(proxy, gateway.Shortcuts)),
			// While the script stays the same, so does its memory of tokens.
			extension(shortcutScript, &luav3.Lua{DefaultSourceCode: inline(code), SharedVmId: shortcutFilter}),
		}},
	})
	for _, name := range slices.Sorted(maps.Keys(gateway.Shortcuts)) {
		config.VirtualHosts = append(config.VirtualHosts, shortcutHost(name, gateway.Shortcuts[name], settings))
	}
}

func startsTable(gateway *model.Proxy) table {
	starts := table{}
	for name, start := range gateway.Starts {
		var workers []table
		for _, worker := range start.Workers {
			shortcuts := table{}
			for timeout, shortcut := range worker.Shortcuts {
				shortcuts[milliseconds(timeout)] = shortcut
			}
			workers = append(workers, table{
				"offer": worker.Offer, "weight": worker.Weight, "shortcuts": shortcuts,
				"seed": crc32.ChecksumIEEE([]byte(worker.Label)),
			})
		}
		starts[name] = table{"by_function": start.ByFunction, "workers": workers}
	}
	for _, shortcut := range gateway.Shortcuts {
		if shortcut.Offer.Get("kind") == string(spec.Fission) && hasCredentials(shortcut) {
			starts["logs_in"] = true
		}
	}
	return starts
}

func hasCredentials(s model.Shortcut) bool { return s.Offer.Has("file") || s.Offer.Has("env") }

// shortcutHost is under a name that no path can give, so only the script leads to it.
func shortcutHost(name string, shortcut model.Shortcut, settings spec.Settings) *routev3.VirtualHost {
	retry := untilConnected()
	retry.RetryOn += ",retriable-headers"
	retry.RetriableHeaders = []*routev3.HeaderMatcher{present(wire.RefusedHeader)}
	retry.NumRetries = uint32Of(1)
	retry.RefreshClusterOnRetry = true
	worker := shortcut.Offer.Get("worker")
	return &routev3.VirtualHost{
		Name:                   name,
		Domains:                []string{strings.ToLower(name)},
		RequestBodyBufferLimit: wrapperspb.UInt64(uint64(settings.MaxBody)),
		Routes: []*routev3.Route{{
			Match: anyPath(),
			Metadata: &corev3.Metadata{FilterMetadata: map[string]*structpb.Struct{node.Metadata: textFields(
				"offer", wire.Offer{Worker: worker}.String(), "zone", shortcut.Offer.Get("zone"),
			)}},
			Action: &routev3.Route_Route{Route: &routev3.RouteAction{
				ClusterSpecifier: inTurn(model.Group{Name: "first", Cluster: name}, model.Group{Name: resume, Cluster: resume}),
				Timeout:          durationpb.New(0),
				RetryPolicy:      retry,
			}},
		}},
	}
}

// shortcutCluster is a walk with filters of its own, in place of the router's.
func shortcutCluster(name string, shortcut model.Shortcut) Resource {
	worker := add(setHeader(wire.WorkerHeader, literally(shortcut.Offer.Get("worker"))))
	request := slices.Concat(
		mutations{add(setHeader("referer", "%REQ("+wire.RefererHeader+")%"))}, dropReserved(), mutations{worker})
	reply := mutations{worker}
	if zone := shortcut.Offer.Get("zone"); zone != "" {
		reply = append(reply, add(setHeader(wire.ZoneHeader, literally(zone))))
	}
	filters := chain{distrust(&headermutationv3.Mutations{
		RequestMutations: request, RequestTrailersMutations: dropReserved(), ResponseMutations: reply,
	})}
	if kind := shortcut.Offer.Get("kind"); kind == string(spec.OpenWhisk) {
		status := matcherExtension(&matcherv3.HttpResponseHeaderMatchInput{HeaderName: ":status"})
		code := script("offer", table{"kind": kind, "file": hasCredentials(shortcut)}, "openwhisk", "shortcutreply")
		lua := &luav3.Lua{DefaultSourceCode: inline(code), SharedVmId: shortcutFilter}
		filters = slices.Insert(filters, 0, httpFilter(kind, onlyIf(not(inputIs(status, "200")), lua)))
	}
	return pack(name, filtered(walkCluster(name, model.Walk{shortcut.Upstream, deadEnd}), filters...))
}

func deadEndCluster() Resource { return pack(deadEnd, internalCluster(deadEnd, deadEnd)) }

// filtered gives the attempts on a cluster these filters, in place of the router's.
func filtered(cluster *clusterv3.Cluster, filters ...*hcmv3.HttpFilter) *clusterv3.Cluster {
	options := http1Options(idleTimeout)
	options.HttpFilters = withCodec(filters)
	cluster.TypedExtensionProtocolOptions = filterConfigs{protocolOptions: typed(options)}
	return cluster
}
