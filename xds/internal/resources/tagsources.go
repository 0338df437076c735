package resources

import (
	"fmt"
	"slices"
	"strings"

	corev3 "github.com/envoyproxy/go-control-plane/envoy/config/core/v3"
	routev3 "github.com/envoyproxy/go-control-plane/envoy/config/route/v3"
	jsonv3 "github.com/envoyproxy/go-control-plane/envoy/extensions/filters/http/json_to_metadata/v3"
	luav3 "github.com/envoyproxy/go-control-plane/envoy/extensions/filters/http/lua/v3"
	hcmv3 "github.com/envoyproxy/go-control-plane/envoy/extensions/filters/network/http_connection_manager/v3"
	matcherv3 "github.com/envoyproxy/go-control-plane/envoy/type/matcher/v3"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/anypb"

	"tappet/internal/spec"
	"tappet/internal/wire"
)

const (
	bodyTagFilter = "body_tag"
	nameTagFilter = "name_tag"
	// namedTagHeader holds the tag that was found in a call, since routes can match on nothing but headers.
	namedTagHeader = "x-tappet-named"
)

// nameTagScript takes the sources' functions in order. Two tags in a query are joined, as two headers are, and so match none.
const nameTagScript = `
local function header(call) return call:headers():get("` + wire.TagHeader + `") end

local function decode(text)
  return (text:gsub("%%+", " "):gsub("%%%%(%%x%%x)", function(hex) return string.char(tonumber(hex, 16)) end))
end

local function query(call)
  local tags = {}
  for key, value in (call:headers():get(":path"):match("%%?(.*)") or ""):gmatch("([^&=]*)=([^&]*)") do
    if decode(key) == "tag" then tags[#tags + 1] = decode(value) end
  end
  return table.concat(tags, ",")
end

local function body(call)
  return (call:streamInfo():dynamicMetadata():get("` + bodyTagFilter + `") or {}).tag
end

function envoy_on_request(call)
  for _, source in ipairs({%s}) do
    local tag = source(call)
    if tag and tag ~= "" then
      call:headers():replace("` + namedTagHeader + `", (tag:sub(1, 1024):gsub("%%c", "?")))
      return
    end
  end
end`

// tagFilters are off until a route configuration turns them on.
func tagFilters() (body, name *hcmv3.HttpFilter) {
	return optionalFilter(bodyTagFilter, bodyTagConfig()), optionalFilter(nameTagFilter, &luav3.Lua{})
}

func optionalFilter(name string, config proto.Message) *hcmv3.HttpFilter {
	filter := httpFilter(name, config)
	filter.Disabled = true
	return filter
}

func enabled(config proto.Message) *anypb.Any {
	return typed(&routev3.FilterConfig{Config: typed(config)})
}

func luaRoute(script string) *anypb.Any {
	return enabled(&luav3.LuaPerRoute{Override: &luav3.LuaPerRoute_SourceCode{SourceCode: inline(script)}})
}

func inline(text string) *corev3.DataSource {
	return &corev3.DataSource{Specifier: &corev3.DataSource_InlineString{InlineString: text}}
}

// findTags turns on the filters that the sources need, and returns the header that then holds a call's tag.
func findTags(config *routev3.RouteConfiguration, sources []spec.TagSource) (header string) {
	if slices.Equal(sources, []spec.TagSource{spec.TagFromHeader}) {
		return wire.TagHeader
	}
	var names []string
	for _, source := range sources {
		names = append(names, string(source))
	}
	config.TypedPerFilterConfig[nameTagFilter] = luaRoute(fmt.Sprintf(nameTagScript, strings.Join(names, ", ")))
	if slices.Contains(sources, spec.TagFromBody) {
		config.TypedPerFilterConfig[bodyTagFilter] = enabled(bodyTagConfig())
	}
	config.RequestHeadersToRemove = append(config.RequestHeadersToRemove, namedTagHeader)
	return namedTagHeader
}

// bodyTagConfig reads any body that is JSON, whatever its content type says:
// a tag that was overlooked would send the call to the default tag's workers.
func bodyTagConfig() *jsonv3.JsonToMetadata {
	return &jsonv3.JsonToMetadata{RequestRules: &jsonv3.JsonToMetadata_MatchRules{
		AllowEmptyContentType:  true,
		AllowContentTypesRegex: &matcherv3.RegexMatcher{Regex: `\C*`},
		Rules: []*jsonv3.JsonToMetadata_Rule{{
			Selectors: []*jsonv3.JsonToMetadata_Selector{{Selector: &jsonv3.JsonToMetadata_Selector_Key{Key: "tag"}}},
			OnPresent: &jsonv3.JsonToMetadata_KeyValuePair{MetadataNamespace: bodyTagFilter, Key: "tag", Type: jsonv3.JsonToMetadata_STRING},
		}},
	}}
}
