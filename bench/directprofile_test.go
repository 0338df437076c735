package bench

import (
	"fmt"
	"path/filepath"
	"slices"
	"testing"

	corev3 "github.com/envoyproxy/go-control-plane/envoy/config/core/v3"
	routev3 "github.com/envoyproxy/go-control-plane/envoy/config/route/v3"
	chainv3 "github.com/envoyproxy/go-control-plane/envoy/extensions/filters/http/filter_chain/v3"
	luav3 "github.com/envoyproxy/go-control-plane/envoy/extensions/filters/http/lua/v3"

	"tappet/discovery"
	"tappet/internal/spec"
	"tappet/internal/testbed"
)

// changeShortcut edits the filters by which a call takes a shortcut. The last is the script.
func (p gatewayParts) changeShortcut(b *testing.B, change func(*chainv3.FilterChain)) {
	packed := p.routes.TypedPerFilterConfig["shortcut"]
	enabled, perRoute := new(routev3.FilterConfig), new(chainv3.FilterChainConfigPerRoute)
	testbed.Must(b, packed.UnmarshalTo(enabled))
	testbed.Must(b, enabled.Config.UnmarshalTo(perRoute))
	change(perRoute.FilterChain)
	testbed.Must(b, enabled.Config.MarshalFrom(perRoute))
	testbed.Must(b, packed.MarshalFrom(enabled))
}

// shortcutHost is the last virtual host.
func (p gatewayParts) shortcutHost() *routev3.VirtualHost {
	return p.routes.VirtualHosts[len(p.routes.VirtualHosts)-1]
}

func directRemovals(b *testing.B) []removal {
	return []removal{
		{"Nothing of a shortcut", func(gatewayParts) {}},
		{"Reporting each call to the control plane", func(p gatewayParts) { p.manager.AccessLog = nil }},
		{"Keeping the headers for a later attempt", func(p gatewayParts) {
			p.changeShortcut(b, func(chain *chainv3.FilterChain) { chain.Filters = slices.Delete(chain.Filters, 1, 2) })
		}},
		{"The script's checks, credentials and rewriting", func(p gatewayParts) {
			code := fmt.Sprintf(`function envoy_on_request(call) call:headers():replace("x-tappet-function", %q) end`,
				p.shortcutHost().Name)
			script := &luav3.Lua{
				DefaultSourceCode: &corev3.DataSource{Specifier: &corev3.DataSource_InlineString{InlineString: code}},
			}
			p.changeShortcut(b, func(chain *chainv3.FilterChain) {
				testbed.Must(b, chain.Filters[1].TypedConfig.MarshalFrom(script))
			})
		}},
		{"Entering Lua, and choosing the route again", func(p gatewayParts) {
			delete(p.routes.TypedPerFilterConfig, "shortcut")
			p.routes.VirtualHosts = []*routev3.VirtualHost{p.shortcutHost()}
			p.shortcutHost().Domains = []string{"*"}
		}},
	}
}

func BenchmarkShortcutProfile(b *testing.B) {
	function := startHello(b)
	secret := filepath.Join(testbed.Files{"secret": "token"}.Dir(b), "secret")
	platform := &spec.Platform{
		Kind: spec.PlainHTTP, URL: "http://" + function, Direct: true, Credentials: spec.Credentials{File: secret},
	}
	worker := discovery.Member{Profile: spec.Profile{Label: "a", Platform: platform}, Address: platform.URL}
	profile(b, startEnvoy(b, plainRoute, function), worker, "overload", directRemovals(b))
}
