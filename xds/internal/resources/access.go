package resources

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"time"

	corev3 "github.com/envoyproxy/go-control-plane/envoy/config/core/v3"
	rbacv3 "github.com/envoyproxy/go-control-plane/envoy/config/rbac/v3"
	routev3 "github.com/envoyproxy/go-control-plane/envoy/config/route/v3"
	basicauthv3 "github.com/envoyproxy/go-control-plane/envoy/extensions/filters/http/basic_auth/v3"
	chainv3 "github.com/envoyproxy/go-control-plane/envoy/extensions/filters/http/filter_chain/v3"
	jwtv3 "github.com/envoyproxy/go-control-plane/envoy/extensions/filters/http/jwt_authn/v3"
	luav3 "github.com/envoyproxy/go-control-plane/envoy/extensions/filters/http/lua/v3"
	httprbacv3 "github.com/envoyproxy/go-control-plane/envoy/extensions/filters/http/rbac/v3"
	matcherv3 "github.com/envoyproxy/go-control-plane/envoy/type/matcher/v3"
	"google.golang.org/protobuf/types/known/durationpb"

	"tappet/internal/protocol/wire"
	"tappet/internal/spec"
	"tappet/xds/internal/model"
)

const (
	authenticateFilter  = "authenticate"
	authorizeFilter     = "authorize"
	unauthenticatedHost = "unauthenticated"

	// The entry script moves a key or a token to one of these headers.
	keyHeader, tokenHeader = "x-tappet-key", "x-tappet-jwt"
	// The filters leave what they have verified under these names.
	keyMetadata, tokenMetadata = "key", "envoy.filters.http.jwt_authn"
)

// authenticate checks keys and tokens. Keys go through the basic auth filter,
// since that one needs only their digests.
func authenticate(config *routev3.RouteConfiguration, gateway *model.Proxy, settings spec.Gateway, nameCaller bool) {
	if !settings.Authenticates() {
		return
	}
	var filters []*corev3.TypedExtensionConfig
	if len(settings.Keys) > 0 {
		var users strings.Builder
		for _, key := range settings.Keys {
			users.WriteString(key.End + ":{SHA}" + key.Digest + "\n")
		}
		filters = append(filters, extension(keyMetadata, &basicauthv3.BasicAuth{
			Users:                inline(users.String()),
			AuthenticationHeader: keyHeader,
			AllowMissing:         true,
			EmitDynamicMetadata:  true,
			Realm:                "tappet",
		}))
	}
	if settings.JWT != nil {
		filters = append(filters, extension(tokenMetadata, verifyTokens(settings.JWT, gateway.JWKS)))
	}
	if nameCaller {
		names := table{}
		for _, key := range settings.Keys {
			names[key.End] = key.Name
		}
		filters = append(
			filters,
			extension("caller", &luav3.Lua{DefaultSourceCode: inline(script("key_names", names, "caller"))}),
		)
	}
	config.TypedPerFilterConfig[authenticateFilter] = enabled(&chainv3.FilterChainConfigPerRoute{
		FilterChain: &chainv3.FilterChain{Filters: filters},
	})
	// This turns the filter on. Each tag's route has its own rules.
	config.TypedPerFilterConfig[authorizeFilter] = enabled(&httprbacv3.RBACPerRoute{})
	config.RequestHeadersToRemove = append(config.RequestHeadersToRemove, keyHeader, tokenHeader)
	missing := failureRoute("", wire.Unauthenticated, "the call has no key or token")
	missing.ResponseHeadersToAdd = append(missing.ResponseHeadersToAdd,
		setHeader("www-authenticate", `Bearer realm="tappet"`))
	config.VirtualHosts = append(config.VirtualHosts, &routev3.VirtualHost{
		Name: unauthenticatedHost, Domains: []string{unauthenticatedHost}, Routes: []*routev3.Route{missing},
	})
}

func verifyTokens(settings *spec.JWT, jwksCluster string) *jwtv3.JwtAuthentication {
	provider := &jwtv3.JwtProvider{
		Issuer:            settings.Issuer,
		Audiences:         settings.Audiences,
		PayloadInMetadata: "claims",
		FromHeaders:       []*jwtv3.JwtHeader{{Name: tokenHeader}},
		JwksSourceSpecifier: &jwtv3.JwtProvider_LocalJwks{
			LocalJwks: inline(settings.JWKS),
		},
		JwtCacheConfig: &jwtv3.JwtCacheConfig{},
	}
	if settings.JWKSURL != "" {
		provider.JwksSourceSpecifier = &jwtv3.JwtProvider_RemoteJwks{RemoteJwks: remoteKeys(settings, jwksCluster)}
		// Envoy's cache would keep a token good after its key is withdrawn.
		provider.JwtCacheConfig = nil
	}
	withToken := anyPath()
	withToken.Headers = []*routev3.HeaderMatcher{present(tokenHeader)}
	return &jwtv3.JwtAuthentication{
		Providers: map[string]*jwtv3.JwtProvider{"issuer": provider},
		Rules: []*jwtv3.RequirementRule{{Match: withToken, RequirementType: &jwtv3.RequirementRule_Requires{
			Requires: &jwtv3.JwtRequirement{RequiresType: &jwtv3.JwtRequirement_ProviderName{ProviderName: "issuer"}},
		}}},
	}
}

// remoteKeys are fetched in the background, so that calls do not wait, and the last ones outlive the issuer's outage.
func remoteKeys(settings *spec.JWT, cluster string) *jwtv3.RemoteJwks {
	// Envoy fetches them again this long before they expire.
	const lead = 5 * time.Second
	return &jwtv3.RemoteJwks{
		HttpUri: &corev3.HttpUri{
			Uri:              settings.JWKSURL,
			Timeout:          durationpb.New(5 * time.Second),
			HttpUpstreamType: &corev3.HttpUri_Cluster{Cluster: cluster},
		},
		CacheDuration: durationpb.New(cmp.Or(settings.Refresh, spec.DefaultJWKSRefresh) + lead),
		AsyncFetch:    &jwtv3.JwksAsyncFetch{FastListener: true},
	}
}

// authorize lets only those who may use the tag take its route.
func authorize(route *routev3.Route, tag string, settings spec.Gateway) {
	if !settings.Authenticates() {
		return
	}
	var callers []*rbacv3.Principal
	for _, key := range settings.Keys {
		if len(key.Tags) == 0 || slices.Contains(key.Tags, tag) {
			callers = append(callers, verified(textValue(exactly(key.End)), keyMetadata, "username"))
		}
	}
	if jwt := settings.JWT; jwt != nil && jwt.TagsClaim == "" {
		callers = append(callers, verified(textValue(exactly(jwt.Issuer)), tokenMetadata, "claims", "iss"))
	} else if jwt != nil {
		inList := &matcherv3.ValueMatcher{MatchPattern: &matcherv3.ValueMatcher_ListMatch{ListMatch: &matcherv3.ListMatcher{
			MatchPattern: &matcherv3.ListMatcher_OneOf{OneOf: textValue(exactly(tag))},
		}}}
		amongWords := textValue(matching(`(\C* )?` + regexp.QuoteMeta(tag) + `( \C*)?`))
		callers = append(callers, verified(inList, tokenMetadata, "claims", jwt.TagsClaim))
		// In a space-separated claim, a tag with a space could not be told from two. Envoy also bounds a pattern's size.
		if !strings.Contains(tag, " ") && len(tag) <= 63 {
			callers = append(callers, verified(amongWords, tokenMetadata, "claims", jwt.TagsClaim))
		}
	}
	rules := &rbacv3.RBAC{Policies: map[string]*rbacv3.Policy{}}
	if len(callers) > 0 {
		rules.Policies["callers"] = &rbacv3.Policy{
			Principals: callers, Permissions: []*rbacv3.Permission{{Rule: &rbacv3.Permission_Any{Any: true}}},
		}
	}
	route.TypedPerFilterConfig[authorizeFilter] = enabled(&httprbacv3.RBACPerRoute{Rbac: &httprbacv3.RBAC{Rules: rules}})
}

func textValue(text *matcherv3.StringMatcher) *matcherv3.ValueMatcher {
	return &matcherv3.ValueMatcher{MatchPattern: &matcherv3.ValueMatcher_StringMatch{StringMatch: text}}
}

func verified(value *matcherv3.ValueMatcher, filter string, keys ...string) *rbacv3.Principal {
	matcher := &matcherv3.MetadataMatcher{Filter: filter, Value: value}
	for _, key := range keys {
		matcher.Path = append(matcher.Path,
			&matcherv3.MetadataMatcher_PathSegment{Segment: &matcherv3.MetadataMatcher_PathSegment_Key{Key: key}})
	}
	return &rbacv3.Principal{
		Identifier: &rbacv3.Principal_SourcedMetadata{SourcedMetadata: &rbacv3.SourcedMetadata{MetadataMatcher: matcher}},
	}
}
