package resources

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"

	routev3 "github.com/envoyproxy/go-control-plane/envoy/config/route/v3"

	"tappet/internal/spec"
)

// corsFilter comes before any filter that may answer, so that our own errors get its headers too.
//
// It is a script because Envoy's own filter skips a call whose first route is a direct response.
// That is every call that the entry script leads to its function, and many of our errors.
const corsFilter = "cors"

// allowOrigins has the gateway answer every preflight, so that none reaches a function.
func allowOrigins(config *routev3.RouteConfiguration, settings *spec.CORS) {
	if settings == nil {
		return
	}
	exact := table{}
	var patterns []string
	for _, origin := range settings.Origins {
		origin = asBrowsersWrite(origin)
		if strings.Contains(origin, "*.") {
			patterns = append(patterns, "^"+strings.Replace(notPlain.ReplaceAllString(origin, "%$0"), "*", "[%w_.-]+", 1)+"$")
		} else {
			exact[origin] = true
		}
	}
	config.TypedPerFilterConfig[corsFilter] = luaRoute(script("cors", table{
		"exact":       exact,
		"patterns":    patterns,
		"credentials": settings.Credentials,
		"max_age":     strconv.Itoa(int(cmp.Or(settings.MaxAge, spec.DefaultCORSMaxAge).Seconds())),
	}, "cors"))
}

// notPlain are the characters of an origin that mean something in Lua's patterns, but for the star.
var notPlain = regexp.MustCompile(`[.+-]`)

// asBrowsersWrite leaves out a slash at the end, and a default port.
func asBrowsersWrite(origin string) string {
	origin = strings.ToLower(strings.TrimSuffix(origin, "/"))
	switch scheme, _, _ := strings.Cut(origin, ":"); scheme {
	case "http":
		return strings.TrimSuffix(origin, ":80")
	case "https":
		return strings.TrimSuffix(origin, ":443")
	}
	return origin
}
