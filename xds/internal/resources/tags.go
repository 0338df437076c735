package resources

import (
	xdscorev3 "github.com/cncf/xds/go/xds/core/v3"
	xdsmatcherv3 "github.com/cncf/xds/go/xds/type/matcher/v3"
	routev3 "github.com/envoyproxy/go-control-plane/envoy/config/route/v3"
	matcherv3 "github.com/envoyproxy/go-control-plane/envoy/type/matcher/v3"
	"google.golang.org/protobuf/proto"
)

// tagChoice gives the route for whatever tag a call names.
type tagChoice struct {
	tags     []string
	known    func(tag string) *routev3.Route
	untagged *routev3.Route
	// other is for any tag not in tags. Its argument is that tag, in Envoy's format language.
	other func(named string) *routev3.Route
}

// matcher looks up the tag in a header.
func (c tagChoice) matcher(header string) *xdsmatcherv3.Matcher {
	input := matcherExtension(&matcherv3.HttpRequestHeaderMatchInput{HeaderName: header})
	known := make(map[string]*xdsmatcherv3.Matcher_OnMatch, len(c.tags))
	for _, tag := range c.tags {
		known[tag] = take(c.known(tag))
	}
	return &xdsmatcherv3.Matcher{
		MatcherType: &xdsmatcherv3.Matcher_MatcherTree_{MatcherTree: &xdsmatcherv3.Matcher_MatcherTree{
			Input: input,
			TreeType: &xdsmatcherv3.Matcher_MatcherTree_ExactMatchMap{
				ExactMatchMap: &xdsmatcherv3.Matcher_MatcherTree_MatchMap{Map: known},
			},
		}},
		OnNoMatch: descend(unlessUnderWay(header,
			descend(when(notEmpty(input), take(c.other("%REQ("+header+"):200%")), take(c.untagged))))),
	}
}

type predicate = xdsmatcherv3.Matcher_MatcherList_Predicate

func notEmpty(input *xdscorev3.TypedExtensionConfig) *predicate {
	// \C is any byte. A dot would let a line break or bad UTF-8 pass for no tag at all.
	anyBytes := &xdsmatcherv3.StringMatcher{
		MatchPattern: &xdsmatcherv3.StringMatcher_SafeRegex{SafeRegex: &xdsmatcherv3.RegexMatcher{
			EngineType: &xdsmatcherv3.RegexMatcher_GoogleRe2{GoogleRe2: &xdsmatcherv3.RegexMatcher_GoogleRE2{}}, Regex: `\C+`,
		}},
	}
	return &predicate{MatchType: &xdsmatcherv3.Matcher_MatcherList_Predicate_SinglePredicate_{
		SinglePredicate: &xdsmatcherv3.Matcher_MatcherList_Predicate_SinglePredicate{
			Input: input, Matcher: &xdsmatcherv3.Matcher_MatcherList_Predicate_SinglePredicate_ValueMatch{ValueMatch: anyBytes},
		},
	}}
}

func when(holds *predicate, then, otherwise *xdsmatcherv3.Matcher_OnMatch) *xdsmatcherv3.Matcher {
	return &xdsmatcherv3.Matcher{
		MatcherType: &xdsmatcherv3.Matcher_MatcherList_{MatcherList: &xdsmatcherv3.Matcher_MatcherList{
			Matchers: []*xdsmatcherv3.Matcher_MatcherList_FieldMatcher{{Predicate: holds, OnMatch: then}},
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
