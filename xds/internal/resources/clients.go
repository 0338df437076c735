package resources

import (
	"encoding/binary"
	"strings"

	listenerv3 "github.com/envoyproxy/go-control-plane/envoy/config/listener/v3"
	routev3 "github.com/envoyproxy/go-control-plane/envoy/config/route/v3"
	healthv3 "github.com/envoyproxy/go-control-plane/envoy/extensions/filters/http/health_check/v3"
	luav3 "github.com/envoyproxy/go-control-plane/envoy/extensions/filters/http/lua/v3"
	proxyprotocolv3 "github.com/envoyproxy/go-control-plane/envoy/extensions/filters/listener/proxy_protocol/v3"
	hcmv3 "github.com/envoyproxy/go-control-plane/envoy/extensions/filters/network/http_connection_manager/v3"
	"google.golang.org/protobuf/types/known/durationpb"
	"google.golang.org/protobuf/types/known/wrapperspb"

	"tappet/internal/protocol/node"
	"tappet/internal/protocol/wire"
	"tappet/internal/spec"
)

const (
	clientFilter = "client"
	healthFilter = "health"
	// schemeHeader keeps the x-forwarded-proto that came, since Envoy replaces it before any filter.
	schemeHeader = "x-tappet-scheme"
)

// peerFormat is the client, unless the client script knows better.
const peerFormat = "%DOWNSTREAM_REMOTE_ADDRESS_WITHOUT_PORT%"

// noteClient leaves out the client where no log wants it, since each header costs every call.
func noteClient(proxy node.Proxy) mutations {
	notes := mutations{add(setHeader(schemeHeader, "%REQ(x-forwarded-proto)%"))}
	if proxy.AccessLog != "" {
		notes = append(notes, add(setHeader(wire.ClientHeader, peerFormat)))
	}
	return notes
}

// findClient is a script, since Envoy's own settings for this belong to the listener, and could not change live.
// With the PROXY protocol it always runs, so that routes which trust nobody leave no way to forge an address.
func findClient(proxy node.Proxy) *hcmv3.HttpFilter {
	filter := optionalFilter(clientFilter, &luav3.Lua{DefaultSourceCode: inline(clientScript(nil))})
	filter.Disabled = !proxy.ProxyProtocol
	return filter
}

func trustProxies(config *routev3.RouteConfiguration, trusted []string) {
	if len(trusted) > 0 {
		config.TypedPerFilterConfig[clientFilter] = luaRoute(clientScript(trusted))
	}
}

// clientScript gets each range as the bounds of IPv6's eight groups.
func clientScript(trusted []string) string {
	var ranges []table
	for _, text := range trusted {
		// The settings have been checked.
		prefix, _ := spec.ParseRange(text)
		address := prefix.Addr().As16()
		free := prefix.Addr().BitLen() - prefix.Bits()
		first, last := make([]int, 8), make([]int, 8)
		for i := 7; i >= 0; i-- {
			first[i] = int(binary.BigEndian.Uint16(address[2*i:]))
			last[i] = first[i] + 1<<min(free, 16) - 1
			free = max(free-16, 0)
		}
		ranges = append(ranges, table{"first": first, "last": last})
	}
	return script("ranges", ranges, "client")
}

// readProxyHeader also takes a connection without one, as a balancer's health checks may be.
func readProxyHeader(listener *listenerv3.Listener) {
	listener.ListenerFiltersTimeout = durationpb.New(headTimeout)
	listener.ListenerFilters = []*listenerv3.ListenerFilter{{
		Name: "proxy_protocol",
		ConfigType: &listenerv3.ListenerFilter_TypedConfig{
			TypedConfig: typed(&proxyprotocolv3.ProxyProtocol{AllowRequestsWithoutProxyProtocol: true}),
		},
	}}
}

// answerHealth answers whatever it is turned on for: with 200, or with 503 once the supervisor says so.
func answerHealth() *hcmv3.HttpFilter {
	return optionalFilter(healthFilter, &healthv3.HealthCheck{
		PassThroughMode: wrapperspb.Bool(false), Headers: []*routev3.HeaderMatcher{present(":path")},
	})
}

func serveHealth(config *routev3.RouteConfiguration, path string) {
	if path == "" {
		return
	}
	config.VirtualHosts = append(config.VirtualHosts, &routev3.VirtualHost{
		Name:                 healthFilter,
		Domains:              []string{strings.ToLower(path) + functionSuffix},
		TypedPerFilterConfig: filterConfigs{healthFilter: switchedOn()},
		Routes:               []*routev3.Route{failureRoute("", wire.UnknownFunction, "no function is here")},
	})
}
