package resources

import (
	"fmt"
	"slices"

	routev3 "github.com/envoyproxy/go-control-plane/envoy/config/route/v3"
	bufferv3 "github.com/envoyproxy/go-control-plane/envoy/extensions/filters/http/buffer/v3"
	luav3 "github.com/envoyproxy/go-control-plane/envoy/extensions/filters/http/lua/v3"
	hcmv3 "github.com/envoyproxy/go-control-plane/envoy/extensions/filters/network/http_connection_manager/v3"

	"tappet/internal/protocol/wire"
	"tappet/internal/spec"
)

const earlyTagFilter = "early_tag"

// forbidden answers a call that an invariant keeps out of this gateway's zone.
func (r tagRoutes) forbidden(tag, invariant string) *routev3.Route {
	message := fmt.Sprintf("the invariant %q keeps this call out of the gateway's zone", invariant)
	route := failureRoute(tag, wire.Forbidden, literally(message))
	leaveBodyUnread(route)
	if r.queues {
		keepOutOfQueue(route)
	}
	return route
}

// leaveBodyUnread makes the filters that wait for a body let the route answer at once.
func leaveBodyUnread(route *routev3.Route) { route.TypedPerFilterConfig = unbuffered() }

func unbuffered() filterConfigs {
	// This filter has no switch, so it is given a type that no body has.
	noBody := bodyTagConfig()
	noBody.RequestRules.AllowEmptyContentType = false
	noBody.RequestRules.AllowContentTypesRegex = nil
	noBody.RequestRules.AllowContentTypes = []string{"\n"}
	return filterConfigs{
		bufferFilter:  typed(&bufferv3.BufferPerRoute{Override: &bufferv3.BufferPerRoute_Disabled{Disabled: true}}),
		bodyTagFilter: typed(noBody),
	}
}

// readBody undoes leaveBodyUnread.
func readBody(route *routev3.Route) {
	delete(route.TypedPerFilterConfig, bufferFilter)
	delete(route.TypedPerFilterConfig, bodyTagFilter)
}

func earlyTag() *hcmv3.HttpFilter { return optionalFilter(earlyTagFilter, &luav3.Lua{}) }

// findTagsEarly looks for a tag before the body is read, in the sources that come before the body.
// Only a gateway that refuses some tags needs that.
func findTagsEarly(config *routev3.RouteConfiguration, sources []spec.TagSource, closures spec.Closures) {
	if body := slices.Index(sources, spec.TagFromBody); body >= 0 {
		sources = sources[:body]
	}
	if closures.Any() && len(sources) > 0 && config.TypedPerFilterConfig[nameTagFilter] != nil {
		config.TypedPerFilterConfig[earlyTagFilter] = luaRoute(script("sources", sources, "nametag"))
	}
}

// describeClosures lists the invariant that refuses the function under each tag.
func describeClosures(closures spec.Closures, function string) string {
	if !closures.Any() {
		return ""
	}
	invariants := []string{closures.Closing(function, "")}
	for _, tag := range closures.Tags() {
		invariants = append(invariants, tag, closures.Closing(function, tag))
	}
	return fmt.Sprintf("%q", invariants)
}

// groupByClosure gives each function the first one that is refused with the same tags, for the same invariants.
func groupByClosure(closures spec.Closures) func(function string) string {
	first := map[string]string{}
	plain := describeClosures(closures, "")
	return func(function string) string {
		key := describeClosures(closures, function)
		if key != plain && first[key] == "" {
			first[key] = function
		}
		return first[key]
	}
}
