package resources

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"

	corev3 "github.com/envoyproxy/go-control-plane/envoy/config/core/v3"
	routev3 "github.com/envoyproxy/go-control-plane/envoy/config/route/v3"
	corsv3 "github.com/envoyproxy/go-control-plane/envoy/extensions/filters/http/cors/v3"
	headermutationv3 "github.com/envoyproxy/go-control-plane/envoy/extensions/filters/http/header_mutation/v3"
	matcherv3 "github.com/envoyproxy/go-control-plane/envoy/type/matcher/v3"
	"google.golang.org/protobuf/types/known/wrapperspb"

	"tappet/internal/protocol/wire"
	"tappet/internal/spec"
)

const (
	corsFilter = "cors"
	varyFilter = "vary"
)

// corsFilters come before any filter that may answer, so that our own errors get the headers too.
func corsFilters() chain {
	vary := add(&corev3.HeaderValueOption{Header: &corev3.HeaderValue{Key: "vary", Value: "origin"}})
	return chain{
		optionalFilter(varyFilter, &headermutationv3.HeaderMutation{
			Mutations: &headermutationv3.Mutations{ResponseMutations: mutations{vary}},
		}),
		optionalFilter(corsFilter, &corsv3.Cors{}),
	}
}

// ownHeaders are those that a page may always read. With cookies, a browser takes "*" for a name.
var ownHeaders = []string{
	"*", wire.ErrorHeader, wire.WorkerHeader, wire.ZoneHeader, wire.ControllerHeader, wire.StepsHeader,
	wire.RequestIDHeader, "retry-after",
}

// allowOrigins has the gateway answer every preflight, so that none reaches a function.
func allowOrigins(config *routev3.RouteConfiguration, settings *spec.CORS) {
	if settings == nil {
		return
	}
	policy := &corsv3.CorsPolicy{
		// For a star, Envoy repeats what the preflight asks for.
		AllowMethods:                 "*",
		AllowHeaders:                 "*",
		ExposeHeaders:                strings.Join(slices.Concat(ownHeaders, settings.Expose), ","),
		MaxAge:                       strconv.Itoa(int(cmp.Or(settings.MaxAge, spec.DefaultCORSMaxAge).Seconds())),
		AllowCredentials:             wrapperspb.Bool(settings.Credentials),
		ForwardNotMatchingPreflights: wrapperspb.Bool(false),
	}
	for _, origin := range settings.Origins {
		policy.AllowOriginStringMatch = append(policy.AllowOriginStringMatch, originMatcher(origin))
	}
	config.TypedPerFilterConfig[corsFilter] = enabled(policy)
	config.TypedPerFilterConfig[varyFilter] = switchedOn()
}

// originMatcher matches an origin as a browser writes it: with no slash at its end, and no default port.
func originMatcher(origin string) *matcherv3.StringMatcher {
	origin = strings.ToLower(strings.TrimSuffix(origin, "/"))
	for scheme, port := range map[string]string{"http:": ":80", "https:": ":443"} {
		if strings.HasPrefix(origin, scheme) {
			origin = strings.TrimSuffix(origin, port)
		}
	}
	before, after, wild := strings.Cut(origin, "*.")
	if !wild {
		return exactly(origin)
	}
	return matching(regexp.QuoteMeta(before) + `[\w.-]+\.` + regexp.QuoteMeta(after))
}
