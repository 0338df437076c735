package resources

import (
	"slices"

	routev3 "github.com/envoyproxy/go-control-plane/envoy/config/route/v3"
	jsonv3 "github.com/envoyproxy/go-control-plane/envoy/extensions/filters/http/json_to_metadata/v3"
	luav3 "github.com/envoyproxy/go-control-plane/envoy/extensions/filters/http/lua/v3"
	hcmv3 "github.com/envoyproxy/go-control-plane/envoy/extensions/filters/network/http_connection_manager/v3"
	matcherv3 "github.com/envoyproxy/go-control-plane/envoy/type/matcher/v3"

	"tappet/internal/protocol/wire"
	"tappet/internal/spec"
)

const (
	bodyTagFilter = "body_tag"
	nameTagFilter = "name_tag"
)

// tagFilters are off until a route configuration turns them on.
func tagFilters() (body, name *hcmv3.HttpFilter) {
	return optionalFilter(bodyTagFilter, bodyTagConfig()), optionalFilter(nameTagFilter, &luav3.Lua{})
}

// findTags turns on the filters that the sources need, and returns the header that then holds a call's tag.
func findTags(config *routev3.RouteConfiguration, sources []spec.TagSource) (header string) {
	if tagIsInHeader(sources) {
		return wire.TagHeader
	}
	config.TypedPerFilterConfig[nameTagFilter] = luaRoute(script("sources", sources, "nametag"))
	if slices.Contains(sources, spec.TagFromBody) {
		config.TypedPerFilterConfig[bodyTagFilter] = enabled(bodyTagConfig())
	}
	return wire.NamedTagHeader
}

func tagIsInHeader(sources []spec.TagSource) bool {
	return slices.Equal(sources, []spec.TagSource{spec.TagFromHeader})
}

// bodyTagConfig reads any body that is JSON, whatever its content type says:
// a tag that was overlooked would send the call to the default tag's workers.
func bodyTagConfig() *jsonv3.JsonToMetadata {
	return &jsonv3.JsonToMetadata{RequestRules: &jsonv3.JsonToMetadata_MatchRules{
		AllowEmptyContentType:  true,
		AllowContentTypesRegex: &matcherv3.RegexMatcher{Regex: `\C*`},
		Rules: []*jsonv3.JsonToMetadata_Rule{{
			Selectors: []*jsonv3.JsonToMetadata_Selector{{Selector: &jsonv3.JsonToMetadata_Selector_Key{Key: "tag"}}},
			OnPresent: &jsonv3.JsonToMetadata_KeyValuePair{
				MetadataNamespace: bodyTagFilter, Key: "tag", Type: jsonv3.JsonToMetadata_STRING,
			},
		}},
	}}
}
