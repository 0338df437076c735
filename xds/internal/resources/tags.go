package resources

import (
	xdscorev3 "github.com/cncf/xds/go/xds/core/v3"
	xdsmatcherv3 "github.com/cncf/xds/go/xds/type/matcher/v3"
	routev3 "github.com/envoyproxy/go-control-plane/envoy/config/route/v3"
	jsonv3 "github.com/envoyproxy/go-control-plane/envoy/extensions/filters/http/json_to_metadata/v3"
	inputsv3 "github.com/envoyproxy/go-control-plane/envoy/extensions/matching/common_inputs/network/v3"
	matcherv3 "github.com/envoyproxy/go-control-plane/envoy/type/matcher/v3"
	"google.golang.org/protobuf/proto"

	"tappet/internal/spec"
	"tappet/internal/wire"
)

// tagField is the query parameter, the JSON field and the metadata key that hold a tag.
const tagField = "tag"

// tagChoice gives the route for whatever tag a call names.
type tagChoice struct {
	tags     []string
	known    func(tag string) *routev3.Route
	untagged *routev3.Route
	// other is for any tag not in tags. Its argument is that tag, in Envoy's format language.
	other func(named string) *routev3.Route
}

// matcher looks at each source in turn. The first one that names a tag decides.
func (c tagChoice) matcher(sources []spec.TagSource) *xdsmatcherv3.Matcher {
	input, named := tagInput(sources[0])
	next := take(c.untagged)
	if len(sources) > 1 {
		next = descend(c.matcher(sources[1:]))
	}
	known := make(map[string]*xdsmatcherv3.Matcher_OnMatch, len(c.tags))
	for _, tag := range c.tags {
		known[tag] = take(c.known(tag))
	}
	return &xdsmatcherv3.Matcher{
		MatcherType: &xdsmatcherv3.Matcher_MatcherTree_{MatcherTree: &xdsmatcherv3.Matcher_MatcherTree{
			Input:    input,
			TreeType: &xdsmatcherv3.Matcher_MatcherTree_ExactMatchMap{ExactMatchMap: &xdsmatcherv3.Matcher_MatcherTree_MatchMap{Map: known}},
		}},
		OnNoMatch: descend(ifNotEmpty(input, take(c.other(named)), next)),
	}
}

func tagInput(source spec.TagSource) (input *xdscorev3.TypedExtensionConfig, format string) {
	switch source {
	case spec.TagFromQuery:
		return matcherExtension(&matcherv3.HttpRequestQueryParamMatchInput{QueryParam: tagField}), "%QUERY_PARAM(" + tagField + "):200%"
	case spec.TagFromBody:
		return matcherExtension(&inputsv3.DynamicMetadataInput{Filter: bodyTagFilter, Path: []*inputsv3.DynamicMetadataInput_PathSegment{{
			Segment: &inputsv3.DynamicMetadataInput_PathSegment_Key{Key: tagField},
		}}}), "%DYNAMIC_METADATA(" + bodyTagFilter + ":" + tagField + "):200%"
	default:
		return matcherExtension(&matcherv3.HttpRequestHeaderMatchInput{HeaderName: wire.TagHeader}), "%REQ(" + wire.TagHeader + "):200%"
	}
}

func ifNotEmpty(input *xdscorev3.TypedExtensionConfig, then, otherwise *xdsmatcherv3.Matcher_OnMatch) *xdsmatcherv3.Matcher {
	// \C is any byte. A dot would let a line break or bad UTF-8 pass for no tag at all.
	anyBytes := &xdsmatcherv3.StringMatcher{MatchPattern: &xdsmatcherv3.StringMatcher_SafeRegex{SafeRegex: &xdsmatcherv3.RegexMatcher{
		EngineType: &xdsmatcherv3.RegexMatcher_GoogleRe2{GoogleRe2: &xdsmatcherv3.RegexMatcher_GoogleRE2{}}, Regex: `\C+`,
	}}}
	predicate := &xdsmatcherv3.Matcher_MatcherList_Predicate{MatchType: &xdsmatcherv3.Matcher_MatcherList_Predicate_SinglePredicate_{
		SinglePredicate: &xdsmatcherv3.Matcher_MatcherList_Predicate_SinglePredicate{
			Input: input, Matcher: &xdsmatcherv3.Matcher_MatcherList_Predicate_SinglePredicate_ValueMatch{ValueMatch: anyBytes},
		},
	}}
	return &xdsmatcherv3.Matcher{
		MatcherType: &xdsmatcherv3.Matcher_MatcherList_{MatcherList: &xdsmatcherv3.Matcher_MatcherList{
			Matchers: []*xdsmatcherv3.Matcher_MatcherList_FieldMatcher{{Predicate: predicate, OnMatch: then}},
		}},
		OnNoMatch: otherwise,
	}
}

func take(route *routev3.Route) *xdsmatcherv3.Matcher_OnMatch {
	return &xdsmatcherv3.Matcher_OnMatch{OnMatch: &xdsmatcherv3.Matcher_OnMatch_Action{Action: matcherExtension(route)}}
}

func descend(matcher *xdsmatcherv3.Matcher) *xdsmatcherv3.Matcher_OnMatch {
	return &xdsmatcherv3.Matcher_OnMatch{OnMatch: &xdsmatcherv3.Matcher_OnMatch_Matcher{Matcher: matcher}}
}

func matcherExtension(config proto.Message) *xdscorev3.TypedExtensionConfig {
	return &xdscorev3.TypedExtensionConfig{Name: "tag", TypedConfig: typed(config)}
}

// bodyTagConfig reads any body that is JSON, whatever its content type says:
// a tag that was overlooked would send the call to the default tag's workers.
func bodyTagConfig() *jsonv3.JsonToMetadata {
	return &jsonv3.JsonToMetadata{RequestRules: &jsonv3.JsonToMetadata_MatchRules{
		AllowEmptyContentType:  true,
		AllowContentTypesRegex: &matcherv3.RegexMatcher{Regex: `\C*`},
		Rules: []*jsonv3.JsonToMetadata_Rule{{
			Selectors: []*jsonv3.JsonToMetadata_Selector{{Selector: &jsonv3.JsonToMetadata_Selector_Key{Key: tagField}}},
			OnPresent: &jsonv3.JsonToMetadata_KeyValuePair{MetadataNamespace: bodyTagFilter, Key: tagField, Type: jsonv3.JsonToMetadata_STRING},
		}},
	}}
}
