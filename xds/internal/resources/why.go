package resources

import (
	xdsmatcherv3 "github.com/cncf/xds/go/xds/type/matcher/v3"
	matchingv3 "github.com/envoyproxy/go-control-plane/envoy/extensions/common/matching/v3"
	actionv3 "github.com/envoyproxy/go-control-plane/envoy/extensions/filters/common/matcher/action/v3"
	luav3 "github.com/envoyproxy/go-control-plane/envoy/extensions/filters/http/lua/v3"
	hcmv3 "github.com/envoyproxy/go-control-plane/envoy/extensions/filters/network/http_connection_manager/v3"
	matcherv3 "github.com/envoyproxy/go-control-plane/envoy/type/matcher/v3"
	"google.golang.org/protobuf/proto"

	"tappet/internal/protocol/wire"
)

// whyFormat is the last explanation that came with a refusal of the call.
const whyFormat = "%DYNAMIC_METADATA(tappet:why)%"

// ranFormat is the last wire.RanHeader that came with one.
const ranFormat = "%DYNAMIC_METADATA(tappet:ran)%"

const keepWhyScript = `function envoy_on_response(reply)
  local headers, kept = reply:headers(), reply:streamInfo():dynamicMetadata()
  local why, ran = headers:get("` + wire.WhyHeader + `"), headers:get("` + wire.RanHeader + `")
  if why then kept:set("tappet", "why", why) end
  if ran then kept:set("tappet", "ran", ran) end
end`

// keepWhy saves a refusal's explanation before the router throws the refusal away.
// Other replies never reach the script.
func keepWhy() *hcmv3.HttpFilter {
	has := func(header string) *predicate {
		return notEmpty(matcherExtension(&matcherv3.HttpResponseHeaderMatchInput{HeaderName: header}))
	}
	explained := &predicate{MatchType: &xdsmatcherv3.Matcher_MatcherList_Predicate_OrMatcher{
		OrMatcher: &xdsmatcherv3.Matcher_MatcherList_Predicate_PredicateList{
			Predicate: []*predicate{has(wire.WhyHeader), has(wire.RanHeader)},
		},
	}}
	return httpFilter("why", onlyIf(explained, &luav3.Lua{DefaultSourceCode: inline(keepWhyScript)}))
}

// onlyIf wraps a filter, so that other calls skip it.
func onlyIf(holds *predicate, filter proto.Message) proto.Message {
	skip := &xdsmatcherv3.Matcher_OnMatch{
		OnMatch: &xdsmatcherv3.Matcher_OnMatch_Action{Action: matcherExtension(&actionv3.SkipFilter{})},
	}
	// The name is never looked at, but is part of the first release's listeners.
	return &matchingv3.ExtensionWithMatcher{XdsMatcher: when(not(holds), skip, nil), ExtensionConfig: extension("lua", filter)}
}
