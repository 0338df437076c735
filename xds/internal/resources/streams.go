package resources

import (
	"maps"
	"slices"
	"strconv"

	corev3 "github.com/envoyproxy/go-control-plane/envoy/config/core/v3"
	routev3 "github.com/envoyproxy/go-control-plane/envoy/config/route/v3"
	sizelimitv3 "github.com/envoyproxy/go-control-plane/envoy/extensions/filters/http/body_size_limit/v3"
	chainv3 "github.com/envoyproxy/go-control-plane/envoy/extensions/filters/http/filter_chain/v3"
	luav3 "github.com/envoyproxy/go-control-plane/envoy/extensions/filters/http/lua/v3"
	hcmv3 "github.com/envoyproxy/go-control-plane/envoy/extensions/filters/network/http_connection_manager/v3"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/wrapperspb"

	"tappet/internal/protocol/wire"
	"tappet/internal/spec"
	"tappet/xds/internal/model"
)

const (
	uploadFilter = "upload"
	grpcFilter   = "grpc_status"
	// grpcMark is a header that every gRPC request has, and few others. It is the cheapest sign to look for.
	grpcMark = "te"
)

func anyStreams(functions map[string]spec.Function) bool {
	for _, f := range functions {
		if f.Streams() {
			return true
		}
	}
	return false
}

// streamStart is how much of a stream a proxy keeps, to offer it again. Until a worker accepts, flow control holds the
// caller back, but each refusal can let in another window.
func streamStart(proxy *model.Proxy) *wrapperspb.UInt64Value {
	const least, perOffer, most = 16 << 20, callerWindow, 256 << 20
	offers := 0
	for _, walk := range proxy.Walks {
		offers = max(offers, len(walk))
	}
	for _, route := range proxy.Routes {
		offers = max(offers, len(route.Groups))
	}
	return wrapperspb.UInt64(uint64(min(least+offers*perOffer, most)))
}

// letStream has a class of functions offered their calls as soon as the headers are in.
func letStream(host *routev3.VirtualHost, start *wrapperspb.UInt64Value, maxUpload int64) {
	host.RequestBodyBufferLimit = start
	host.RequestHeadersToAdd = append(host.RequestHeadersToAdd,
		setHeader(wire.StreamHeader, strconv.FormatInt(maxUpload, 10)))
	host.TypedPerFilterConfig = unbuffered()
}

// limitUploads does for direct workers what an invoker does itself. It returns a route for each function's limit.
func limitUploads(streams *routev3.Route, functions map[string]spec.Function) (routes []*routev3.Route) {
	limits := map[int64]bool{}
	for _, f := range functions {
		if f.MaxUpload > 0 && f.OnPlatforms {
			limits[f.MaxUpload] = true
		}
	}
	for _, limit := range slices.Sorted(maps.Keys(limits)) {
		route := proto.CloneOf(streams)
		route.Match.Headers[0] = equal(wire.StreamHeader, strconv.FormatInt(limit, 10))
		filter := extension(uploadFilter, &sizelimitv3.BodySizeLimit{MaxRequestBytes: wrapperspb.UInt64(uint64(limit))})
		route.TypedPerFilterConfig[uploadFilter] = enabled(&chainv3.FilterChainConfigPerRoute{
			FilterChain: &chainv3.FilterChain{Filters: []*corev3.TypedExtensionConfig{filter}},
		})
		routes = append(routes, route)
	}
	return routes
}

// expectStreams is for what befalls a stream before its function is known.
func expectStreams(config *routev3.RouteConfiguration) {
	config.TypedPerFilterConfig[grpcFilter] = switchedOn()
	for _, host := range config.VirtualHosts {
		if (host.Name == unknownHost || host.Name == unauthenticatedHost) && host.Matcher == nil {
			host.Routes = slices.Insert(host.Routes, 0, atOnce(host.Routes[0]))
		}
	}
}

// atOnce is an error's route for gRPC, where a request may never end. Other clients may read no reply before its end.
func atOnce(failure *routev3.Route) *routev3.Route {
	route := proto.CloneOf(failure)
	route.Match.Headers = []*routev3.HeaderMatcher{present(grpcMark)}
	leaveBodyUnread(route)
	return route
}

// withStreams puts before each route of an inner hop its twin for streams. Start is nil if they make no retries.
func withStreams(start *wrapperspb.UInt64Value, routes ...*routev3.Route) (all []*routev3.Route) {
	for _, route := range routes {
		twin := proto.CloneOf(route)
		twin.Match.Headers = slices.Insert(twin.Match.Headers, 0, present(wire.StreamHeader))
		twin.RequestBodyBufferLimit = start
		twin.TypedPerFilterConfig = filterConfigs{bufferFilter: unbuffered()[bufferFilter]}
		maps.Copy(twin.TypedPerFilterConfig, route.TypedPerFilterConfig)
		all = append(all, twin, route)
	}
	return all
}

func grpcStatuses() *hcmv3.HttpFilter {
	statuses := table{}
	for _, failure := range wire.Failures {
		statuses[failure.Code] = strconv.Itoa(failure.GRPCStatus())
	}
	lua := &luav3.Lua{DefaultSourceCode: inline(script("statuses", statuses, "grpcstatus"))}
	return optionalFilter(grpcFilter, onlyIf(has(grpcMark), lua))
}
