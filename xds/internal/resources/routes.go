package resources

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	corev3 "github.com/envoyproxy/go-control-plane/envoy/config/core/v3"
	routev3 "github.com/envoyproxy/go-control-plane/envoy/config/route/v3"
	bufferv3 "github.com/envoyproxy/go-control-plane/envoy/extensions/filters/http/buffer/v3"
	matcherv3 "github.com/envoyproxy/go-control-plane/envoy/type/matcher/v3"
	"google.golang.org/protobuf/types/known/anypb"
	"google.golang.org/protobuf/types/known/durationpb"
	"google.golang.org/protobuf/types/known/wrapperspb"

	"tappet/internal/spec"
	"tappet/internal/wire"
	"tappet/policy"
	"tappet/xds/internal/model"
)

const (
	callRoutes  = "calls"
	relayRoutes = "relay"

	// functionHeader is the call's path with functionSuffix after it, so that one wildcard matches a function
	// with or without a path. Virtual hosts look it up, which lets all functions with one pin share their routes.
	functionHeader = "x-tappet-function"
	functionSuffix = "/-"

	// maxRelayedBody is above any max_body. The gateway has already enforced the real limit.
	maxRelayedBody = 1<<30 + 1
)

// callRouteConfig finds a call's function, then its tag, then one of the tag's walks.
func callRouteConfig(gateway *model.Proxy, functions map[string]spec.Function, settings spec.Settings) Resource {
	config := &routev3.RouteConfiguration{
		Name:                    callRoutes,
		VhostHeader:             functionHeader,
		RequestHeadersToAdd:     []*corev3.HeaderValueOption{setHeader(wire.ChosenTagHeader, "%ROUTE_NAME%")},
		RequestHeadersToRemove:  []string{functionHeader},
		ResponseHeadersToRemove: []string{wire.RefusedHeader, wire.WhyHeader},
		TypedPerFilterConfig: map[string]*anypb.Any{bufferFilter: typed(&bufferv3.BufferPerRoute{
			Override: &bufferv3.BufferPerRoute_Buffer{Buffer: &bufferv3.Buffer{MaxRequestBytes: uint32Of(int(settings.MaxBody))}},
		})},
		VirtualHosts: []*routev3.VirtualHost{{
			Name: "unknown", Domains: []string{"*"},
			Routes: []*routev3.Route{failureRoute("", wire.UnknownFunction, "no function is at %PATH(NQ:PATH):200%; calls go to "+wire.FunctionPrefix+"NAME")},
		}},
	}
	tagHeader := findTags(config, settings.TagFrom)
	retry := untilAccepted(gateway)
	retry.PerTryTimeout = durationpb.New(backstop(functions, settings))
	domains := domainsByPin(functions)
	for _, pin := range slices.Sorted(maps.Keys(domains)) {
		choice := unpinned(gateway, settings)
		if pin != "" {
			choice = pinned(gateway, pin)
		}
		config.VirtualHosts = append(config.VirtualHosts, &routev3.VirtualHost{
			Name:                   fmt.Sprint("functions-", len(config.VirtualHosts)),
			Domains:                domains[pin],
			Matcher:                choice.matcher(tagHeader),
			RetryPolicy:            retry,
			RequestBodyBufferLimit: wrapperspb.UInt64(uint64(settings.MaxBody)),
		})
	}
	return pack(callRoutes, config)
}

func domainsByPin(functions map[string]spec.Function) map[string][]string {
	domains := map[string][]string{}
	for _, name := range slices.Sorted(maps.Keys(functions)) {
		pin := functions[name].Tag
		domains[pin] = append(domains[pin], wire.FunctionPrefix+strings.ToLower(name)+"/*")
	}
	return domains
}

func unpinned(gateway *model.Proxy, settings spec.Settings) tagChoice {
	untagged := tagRoute(gateway, policy.DefaultTag)
	return tagChoice{
		tags:     slices.Collect(maps.Keys(gateway.Routes)),
		known:    func(tag string) *routev3.Route { return tagRoute(gateway, tag) },
		untagged: untagged,
		other: func(named string) *routev3.Route {
			if settings.UnknownTagIsDefault {
				return untagged
			}
			return failureRoute("", wire.UnknownTag, `the script has no tag "`+named+`"`)
		},
	}
}

func pinned(gateway *model.Proxy, pin string) tagChoice {
	route := tagRoute(gateway, pin)
	return tagChoice{
		tags:     []string{pin},
		known:    func(string) *routev3.Route { return route },
		untagged: route,
		other: func(named string) *routev3.Route {
			return failureRoute(pin, wire.TagConflict, `the function is pinned to the tag "`+literal(pin)+`", and the call names "`+named+`"`)
		},
	}
}

func anyPath() *routev3.RouteMatch {
	return &routev3.RouteMatch{PathSpecifier: &routev3.RouteMatch_Prefix{}}
}

// tagRoute is named for its tag, which is how invokers, error messages and metrics learn it.
func tagRoute(gateway *model.Proxy, tag string) *routev3.Route {
	route := gateway.Routes[tag]
	// The invoker times calls, since it knows when each one starts.
	action := &routev3.RouteAction{Timeout: durationpb.New(0)}
	if len(route.Choices) == 1 {
		action.ClusterSpecifier = &routev3.RouteAction_Cluster{Cluster: route.Choices[0].Walk}
	} else {
		choices := &routev3.WeightedCluster{}
		for _, c := range route.Choices {
			choices.Clusters = append(choices.Clusters, &routev3.WeightedCluster_ClusterWeight{Name: c.Walk, Weight: uint32Of(c.Weight)})
		}
		if route.Sticky {
			choices.RandomValueSpecifier = &routev3.WeightedCluster_UseHashPolicy{UseHashPolicy: wrapperspb.Bool(true)}
			action.HashPolicy = hashOfFunction()
		}
		action.ClusterSpecifier = &routev3.RouteAction_WeightedClusters{WeightedClusters: choices}
	}
	return &routev3.Route{Name: tag, Match: anyPath(), Action: &routev3.Route_Route{Route: action}}
}

// relayRouteConfig takes the walk that the offer names. So a controller needs no route for each plan,
// and keeps the old walks, as clusters, for as long as some gateway may ask for them.
func relayRouteConfig(proxy *model.Proxy) Resource {
	return pack(relayRoutes, &routev3.RouteConfiguration{
		Name: relayRoutes,
		VirtualHosts: []*routev3.VirtualHost{{
			Name: relayRoutes, Domains: []string{"*"},
			RequestBodyBufferLimit: wrapperspb.UInt64(maxRelayedBody),
			Routes:                 []*routev3.Route{relayRoute(model.RelayPrefix, untilAccepted(proxy)), relayRoute(model.ProbePrefix, untilConnected())},
		}},
	})
}

func relayRoute(prefix string, retry *routev3.RetryPolicy) *routev3.Route {
	match := anyPath()
	match.Headers = []*routev3.HeaderMatcher{{Name: wire.OfferHeader, HeaderMatchSpecifier: &routev3.HeaderMatcher_StringMatch{
		StringMatch: &matcherv3.StringMatcher{MatchPattern: &matcherv3.StringMatcher_Prefix{Prefix: prefix}},
	}}}
	return &routev3.Route{Match: match, Action: &routev3.Route_Route{Route: &routev3.RouteAction{
		ClusterSpecifier: &routev3.RouteAction_ClusterHeader{ClusterHeader: wire.OfferHeader},
		Timeout:          durationpb.New(0),
		RetryPolicy:      retry,
	}}}
}
