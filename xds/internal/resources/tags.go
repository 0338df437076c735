package resources

import (
	xdsmatcherv3 "github.com/cncf/xds/go/xds/type/matcher/v3"
	routev3 "github.com/envoyproxy/go-control-plane/envoy/config/route/v3"
	matcherv3 "github.com/envoyproxy/go-control-plane/envoy/type/matcher/v3"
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
