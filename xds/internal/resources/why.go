package resources

import (
	luav3 "github.com/envoyproxy/go-control-plane/envoy/extensions/filters/http/lua/v3"
	hcmv3 "github.com/envoyproxy/go-control-plane/envoy/extensions/filters/network/http_connection_manager/v3"
	matcherv3 "github.com/envoyproxy/go-control-plane/envoy/type/matcher/v3"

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
	explained := anyOf(has(wire.WhyHeader), has(wire.RanHeader))
	return httpFilter("why", onlyIf(explained, &luav3.Lua{DefaultSourceCode: inline(keepWhyScript)}))
}
