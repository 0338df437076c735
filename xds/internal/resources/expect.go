package resources

import (
	routev3 "github.com/envoyproxy/go-control-plane/envoy/config/route/v3"
	hcmv3 "github.com/envoyproxy/go-control-plane/envoy/extensions/filters/network/http_connection_manager/v3"
	"google.golang.org/protobuf/types/known/durationpb"

	"tappet/internal/protocol/node"
)

// A listener either passes interim replies on, as a function's 103 needs, or itself answers "Expect: 100-continue", as
// buffering needs. So the callers' listener does the first, and hands a request with that header to one inside it
// which does the second, and admits the call in its place.
const (
	expectContinue = "100-continue"
	// handedOverHeader marks such a request, which the inner listener logs.
	handedOverHeader = "x-tappet-continued"
)

// handOverExpect ends functionHeader with the expectation. At its end, no value can name another function.
func handOverExpect(manager *hcmv3.HttpConnectionManager) {
	manager.EarlyHeaderMutationExtensions = append(manager.EarlyHeaderMutationExtensions,
		earlyMutations(add(setHeader(functionHeader, "%REQ("+functionHeader+")%%REQ(expect):12%"))))
}

func expectListener(proxy node.Proxy) Resource {
	manager := routingManager(proxy, node.ExpectListener, nil, admissionFilters(proxy))
	manager.Proxy_100Continue = false
	if proxy.AccessLog != "" {
		manager.AccessLog = append(manager.AccessLog, accessLog(proxy, nil))
	}
	return internalListener(node.ExpectListener, manager)
}

// ExpectRoutes is to be merged into the calls' routes. It comes from the supervisor, as the listeners do that need it,
// since a control plane of the first release does not have it.
func ExpectRoutes(proxy node.Proxy) Resource {
	off := filterConfigs{}
	admission := admissionFilters(proxy)
	for _, filter := range admission[:len(admission)-1] {
		off[filter.Name] = typed(&routev3.FilterConfig{Disabled: true})
	}
	return pack(callRoutes, &routev3.RouteConfiguration{VirtualHosts: []*routev3.VirtualHost{{
		Name:                 node.ExpectListener,
		Domains:              []string{"*" + functionSuffix + expectContinue},
		TypedPerFilterConfig: off,
		Routes: []*routev3.Route{{
			Match:               anyPath(),
			RequestHeadersToAdd: headerOptions{setHeader(handedOverHeader, "1")},
			Action: &routev3.Route_Route{Route: &routev3.RouteAction{
				ClusterSpecifier: &routev3.RouteAction_Cluster{Cluster: node.ExpectCluster},
				Timeout:          durationpb.New(0),
			}},
		}},
	}}})
}
