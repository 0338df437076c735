package resources

import (
	"fmt"
	"maps"
	"slices"

	corev3 "github.com/envoyproxy/go-control-plane/envoy/config/core/v3"
	routev3 "github.com/envoyproxy/go-control-plane/envoy/config/route/v3"
	bufferv3 "github.com/envoyproxy/go-control-plane/envoy/extensions/filters/http/buffer/v3"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/anypb"
	"google.golang.org/protobuf/types/known/durationpb"
	"google.golang.org/protobuf/types/known/wrapperspb"

	"tappet/internal/protocol/node"
	"tappet/internal/protocol/wire"
	"tappet/internal/spec"
)

const (
	callRoutes  = node.CallRoutes
	relayRoutes = "relay"
	unknownHost = "unknown"

	// functionHeader is the call's path with functionSuffix after it, so that one wildcard matches a function
	// with or without a path. Virtual hosts look it up, which lets all functions with one pin share their routes.
	functionHeader = "x-tappet-function"
	functionSuffix = "/-"
	functionFormat = "%PATH(NQ:PATH)%" + functionSuffix

	// maxRelayedBody is above any max_body. The gateway has already enforced the real limit.
	maxRelayedBody = 1<<30 + 1
)

// callRouteConfig finds a call's function, then its tag, then one of the tag's walks.
func callRouteConfig(
	proxy node.Proxy, routes tagRoutes, functions map[string]spec.Function, platforms map[spec.PlatformKind]bool,
) *routev3.RouteConfiguration {
	gateway, settings := routes.gateway, routes.settings
	unknown := &routev3.VirtualHost{
		Name: unknownHost, Domains: append(slices.Sorted(maps.Keys(shadowedDomains(functions))), "*"),
		Routes: []*routev3.Route{
			failureRoute("", wire.UnknownFunction,
				"no function is at %PATH(NQ:PATH):200%; calls go to "+wire.FunctionPrefix+"NAME"),
		},
	}
	config := &routev3.RouteConfiguration{
		Name:                    callRoutes,
		VhostHeader:             functionHeader,
		RequestHeadersToAdd:     []*corev3.HeaderValueOption{setHeader(wire.ChosenTagHeader, "%ROUTE_NAME%")},
		RequestHeadersToRemove:  []string{functionHeader},
		ResponseHeadersToRemove: []string{wire.RefusedHeader, wire.WhyHeader, wire.RanHeader},
		TypedPerFilterConfig: map[string]*anypb.Any{bufferFilter: typed(&bufferv3.BufferPerRoute{
			Override: &bufferv3.BufferPerRoute_Buffer{
				Buffer: &bufferv3.Buffer{MaxRequestBytes: uint32Of(int(settings.MaxBody))},
			},
		})},
		VirtualHosts: []*routev3.VirtualHost{unknown},
	}
	streams := anyStreams(functions)
	tagHeader := findTags(config, settings.TagFrom)
	findTagsEarly(config, settings.TagFrom, routes.closures)
	routes.chainPins = spec.HashChainPins(functions)
	unlisted := []*routev3.VirtualHost{unknown}
	retries := map[bool]*routev3.RetryPolicy{false: untilAccepted(gateway, false), true: untilAccepted(gateway, true)}
	for _, class := range routes.classesOf(functions) {
		routes.traits = class.traits
		routes.retry = proto.CloneOf(retries[class.idempotent])
		routes.retry.PerTryTimeout = durationpb.New(class.backstop)
		host := &routev3.VirtualHost{
			Name:                   fmt.Sprint("functions-", len(config.VirtualHosts)),
			Domains:                class.domains,
			RetryPolicy:            routes.retry,
			RequestBodyBufferLimit: wrapperspb.UInt64(uint64(settings.MaxBody)),
		}
		routes.lead(host, tagHeader)
		if class.idempotent {
			host.RequestHeadersToAdd = []*corev3.HeaderValueOption{setHeader(wire.IdempotentHeader, "1")}
		}
		if class.streams {
			letStream(host, streamStart(gateway), class.maxUpload)
		}
		if len(gateway.Shortcuts) > 0 && !class.shortcut {
			host.TypedPerFilterConfig = withoutShortcuts(host.TypedPerFilterConfig)
		}
		config.VirtualHosts = append(config.VirtualHosts, host)
		if class.wildcard {
			unlisted = append(unlisted, host)
		}
	}
	if len(spec.Steps(functions)) > 0 {
		// A chain that is under way may have a step that this release has dropped. Invokers keep such a function for a while.
		routes.traits, routes.retry = traits{}, untilAccepted(gateway, false)
		notFound := take(unknown.Routes[0])
		if streams {
			notFound = descend(when(has(grpcMark), take(atOnce(unknown.Routes[0])), notFound))
		}
		unknown.Matcher = when(has(wire.StepHeader), descend(routes.byTag(tagHeader)), notFound)
		unknown.Routes = nil
		unknown.RetryPolicy, unknown.RequestBodyBufferLimit = routes.retry, wrapperspb.UInt64(uint64(settings.MaxBody))
	}
	var queue table
	if routes.queues {
		queue = describeQueue(functions, platforms, settings, tagHeader)
		addQueue(config, unknown, routes.version, settings.MaxBody)
	}
	addEntryScript(config, unlisted, gateway, functions, settings.Gateway, queue)
	authenticate(config, gateway, settings.Gateway, proxy.AccessLog != "" || settings.Gateway.CallsPerCaller > 0)
	limitRates(config, settings.Gateway)
	limitCalls(config, settings.Gateway.CallsPerCaller)
	addShortcuts(config, proxy, gateway, functions, settings)
	allowOrigins(config, settings.Gateway.CORS)
	trustProxies(config, settings.Gateway.TrustedProxies)
	serveHealth(config, settings.Gateway.Health)
	if streams {
		expectStreams(config)
	}
	if len(gateway.Picks) > 0 {
		keepPickerReady(config, unlisted)
	}
	return config
}
