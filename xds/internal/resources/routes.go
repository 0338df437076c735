package resources

import (
	"fmt"
	"maps"
	"slices"

	corev3 "github.com/envoyproxy/go-control-plane/envoy/config/core/v3"
	routev3 "github.com/envoyproxy/go-control-plane/envoy/config/route/v3"
	bufferv3 "github.com/envoyproxy/go-control-plane/envoy/extensions/filters/http/buffer/v3"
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
func callRouteConfig(gateway *model.Proxy, functions map[string]spec.Function, settings spec.Settings) *routev3.RouteConfiguration {
	unknown := &routev3.VirtualHost{
		Name: "unknown", Domains: append(slices.Sorted(maps.Keys(shadowedDomains(functions))), "*"),
		Routes: []*routev3.Route{failureRoute("", wire.UnknownFunction, "no function is at %PATH(NQ:PATH):200%; calls go to "+wire.FunctionPrefix+"NAME")},
	}
	config := &routev3.RouteConfiguration{
		Name:                    callRoutes,
		VhostHeader:             functionHeader,
		RequestHeadersToAdd:     []*corev3.HeaderValueOption{setHeader(wire.ChosenTagHeader, "%ROUTE_NAME%")},
		RequestHeadersToRemove:  []string{functionHeader},
		ResponseHeadersToRemove: []string{wire.RefusedHeader, wire.WhyHeader, wire.RanHeader},
		TypedPerFilterConfig: map[string]*anypb.Any{bufferFilter: typed(&bufferv3.BufferPerRoute{
			Override: &bufferv3.BufferPerRoute_Buffer{Buffer: &bufferv3.Buffer{MaxRequestBytes: uint32Of(int(settings.MaxBody))}},
		})},
		VirtualHosts: []*routev3.VirtualHost{unknown},
	}
	routes := tagRoutes{gateway, settings}
	tagHeader, timeout := findTags(config, settings.TagFrom), durationpb.New(backstop(functions, settings))
	unlisted := []*routev3.VirtualHost{unknown}
	for _, class := range classesOf(functions) {
		host := &routev3.VirtualHost{
			Name:                   fmt.Sprint("functions-", len(config.VirtualHosts)),
			Domains:                class.domains,
			Matcher:                routes.choice(class.pin).matcher(tagHeader),
			RetryPolicy:            untilAccepted(gateway, class.idempotent),
			RequestBodyBufferLimit: wrapperspb.UInt64(uint64(settings.MaxBody)),
		}
		host.RetryPolicy.PerTryTimeout = timeout
		if class.idempotent {
			host.RequestHeadersToAdd = []*corev3.HeaderValueOption{setHeader(wire.IdempotentHeader, "1")}
		}
		if config.VirtualHosts = append(config.VirtualHosts, host); class.wildcard {
			unlisted = append(unlisted, host)
		}
	}
	admitClients(config, unlisted, gateway, functions, settings.Gateway)
	authenticate(config, gateway, settings.Gateway)
	limitRates(config, settings.Gateway)
	return config
}

// treatment is all that the gateway needs to know of a function.
type treatment struct {
	pin                  string
	idempotent, wildcard bool
}

// class is the functions that share a virtual host.
type class struct {
	treatment
	domains []string
}

func classesOf(functions map[string]spec.Function) (classes []*class) {
	known := map[treatment]*class{}
	for _, name := range slices.Sorted(maps.Keys(functions)) {
		t := treatment{functions[name].Tag, functions[name].Idempotent, name == spec.AnyFunction}
		if known[t] == nil {
			known[t] = &class{treatment: t}
			classes = append(classes, known[t])
		}
		known[t].domains = append(known[t].domains, domainOf(name))
	}
	return classes
}

type tagRoutes struct {
	gateway  *model.Proxy
	settings spec.Settings
}

func (r tagRoutes) choice(pin string) tagChoice {
	if pin != "" {
		return tagChoice{tags: []string{pin}, known: r.route, untagged: r.route(pin), other: func(named string) *routev3.Route {
			return failureRoute(pin, wire.TagConflict, `the function is pinned to the tag "`+literal(pin)+`", and the call names "`+named+`"`)
		}}
	}
	untagged := r.route(policy.DefaultTag)
	return tagChoice{tags: slices.Collect(maps.Keys(r.gateway.Routes)), known: r.route, untagged: untagged, other: func(named string) *routev3.Route {
		if r.settings.UnknownTagIsDefault {
			return untagged
		}
		return failureRoute("", wire.UnknownTag, `the script has no tag "`+named+`"`)
	}}
}

func anyPath() *routev3.RouteMatch {
	return &routev3.RouteMatch{PathSpecifier: &routev3.RouteMatch_Prefix{}}
}

// route is named for its tag, which is how invokers, error messages and metrics learn it.
func (r tagRoutes) route(tag string) *routev3.Route {
	route := r.gateway.Routes[tag]
	// The invoker times calls, since it knows when each one starts.
	action := &routev3.RouteAction{Timeout: durationpb.New(0), RateLimits: limitsOf(tag, r.settings.Gateway)}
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
	named := &routev3.Route{Name: tag, Match: anyPath(), Action: &routev3.Route_Route{Route: action}}
	authorize(named, tag, r.settings.Gateway)
	return named
}
