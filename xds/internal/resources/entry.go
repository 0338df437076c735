package resources

import (
	"cmp"
	"regexp"
	"strings"

	"tappet/internal/protocol/node"

	routev3 "github.com/envoyproxy/go-control-plane/envoy/config/route/v3"
	luav3 "github.com/envoyproxy/go-control-plane/envoy/extensions/filters/http/lua/v3"
	"google.golang.org/protobuf/types/known/durationpb"

	"tappet/internal/protocol/wire"
	"tappet/internal/spec"
	"tappet/xds/internal/model"
)

const entryFilter = "entry"

// entryDefault sees the reply when the script has led a call to a virtual host that has no script.
//
// It is part of a listener, and a control plane that changed that would end the proxy's connections. So activation.lua
// must stay as it was released, and only a supervisor, which writes its own listeners, adds to it.
func entryDefault(proxy node.Proxy) *luav3.Lua {
	files := []string{"activation"}
	if proxy.CurrentListeners() {
		files = append(files, "applicationerror")
	}
	return &luav3.Lua{DefaultSourceCode: inline(script("config", table{}, files...))}
}

// addEntryScript adds the script that translates the calls of other platforms' clients. Unless a setting concerns every
// call, it runs only for the virtual hosts given, and a call to a listed function's own path pays nothing.
// Queue is nil for a gateway that has none.
func addEntryScript(
	config *routev3.RouteConfiguration,
	unlisted []*routev3.VirtualHost,
	gateway *model.Proxy,
	functions map[string]spec.Function,
	settings spec.Gateway,
	queue table,
) {
	values := table{
		"namespace": cmp.Or(settings.Namespace, "guest"),
		"aliases":   spec.Aliases(functions),
		"routes":    routePatterns(settings.Routes),
		"keys":      len(settings.Keys) > 0,
		"key_end":   spec.KeyEnd,
		"jwt":       settings.JWT != nil,
	}
	if queue != nil {
		values["queue"] = queue
	}
	if settings.Management != nil {
		values["management"] = settings.Management.Kind
		config.VirtualHosts = append(config.VirtualHosts, scriptedHost("management", gateway.Management, gateway))
	}
	if gateway.Activations != "" {
		values["activations"] = wire.ActivationTarget
		config.VirtualHosts = append(config.VirtualHosts, scriptedHost("activations", gateway.Activations, gateway))
	}
	entry := luaRoute(script("config", values, "base64", "entry", "activation", "applicationerror"))
	if len(settings.Routes) > 0 || settings.Authenticates() {
		config.TypedPerFilterConfig[entryFilter] = entry
		return
	}
	for _, host := range unlisted {
		if host.TypedPerFilterConfig == nil {
			host.TypedPerFilterConfig = filterConfigs{}
		}
		host.TypedPerFilterConfig[entryFilter] = entry
	}
}

var luaSpecial = regexp.MustCompile(`[.-]`)

// routePatterns are in Lua's syntax. That of a path ends with the slash after it.
func routePatterns(routes []spec.Route) (patterns []table) {
	pattern := func(template string) string {
		return strings.Replace(luaSpecial.ReplaceAllString(template, "%$0"), "{name}", "([%w_-]+)", 1)
	}
	for _, route := range routes {
		patterns = append(patterns, table{
			"host": "^" + cmp.Or(pattern(strings.ToLower(route.Host)), ".*") + "$",
			"path": "^" + pattern(strings.TrimSuffix(route.Path, "/")) + "/",
			"name": route.Function,
		})
	}
	return patterns
}

// scriptedHost is under a name that no path can give, so only the script leads to it.
func scriptedHost(name, walk string, gateway *model.Proxy) *routev3.VirtualHost {
	retry := untilAccepted(gateway, false)
	return &routev3.VirtualHost{Name: name, Domains: []string{name}, Routes: []*routev3.Route{{
		Match: anyPath(),
		Action: &routev3.Route_Route{Route: &routev3.RouteAction{
			ClusterSpecifier: &routev3.RouteAction_Cluster{Cluster: walk},
			Timeout:          durationpb.New(0),
			RetryPolicy:      retry,
		}},
	}}}
}

// shadowedDomains are the paths by which the wildcard could reach into a name, such as v1/secret, of a listed function.
func shadowedDomains(functions map[string]spec.Function) map[string]bool {
	domains := map[string]bool{}
	for _, f := range functions {
		for _, name := range f.AllNames() {
			if first, _, nested := strings.Cut(name, "/"); nested {
				domains[domainOf(first)] = true
			}
		}
	}
	for name := range functions {
		delete(domains, domainOf(name))
	}
	return domains
}

func domainOf(function string) string {
	if function == spec.AnyFunction {
		return wire.FunctionPrefix + "*"
	}
	return wire.FunctionPrefix + strings.ToLower(function) + "/*"
}
