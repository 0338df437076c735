package resources

import (
	corev3 "github.com/envoyproxy/go-control-plane/envoy/config/core/v3"
	routev3 "github.com/envoyproxy/go-control-plane/envoy/config/route/v3"
	"google.golang.org/protobuf/types/known/durationpb"

	"tappet/internal/protocol/node"
	"tappet/internal/protocol/wire"
)

// A listener either passes interim replies on, as a function's 103 needs, or itself answers "Expect: 100-continue", as
// buffering needs. So the callers' listener does the first, and hands a request with that header to one inside it
// which does the second, and admits the call in its place.
const (
	expectContinue = "100-continue"
	// expectFormat ends functionHeader. There, no value can name another function.
	expectFormat = "%REQ(expect):12%"
	// handedOverHeader marks such a request, which the inner listener logs.
	handedOverHeader = "x-tappet-continued"
)

func expectListener(proxy node.Proxy) Resource {
	manager := routingManager(proxy, node.ExpectListener, nil, admissionFilters(proxy))
	manager.Proxy_100Continue = false
	reportShortcuts(manager, proxy)
	if proxy.AccessLog != "" {
		manager.AccessLog = append(manager.AccessLog, accessLog(proxy, nil))
	}
	return internalListener(node.ExpectListener, manager)
}

// ExpectRoutes is to be merged into the calls' routes. It comes from the supervisor, as the listeners do that need it,
// since a control plane of the first release does not have it.
func ExpectRoutes(proxy node.Proxy) Resource {
	client := setHeader(wire.ClientHeader, peerFormat)
	client.AppendAction = corev3.HeaderValueOption_ADD_IF_ABSENT
	off := filterConfigs{}
	admission := admissionFilters(proxy)
	for _, filter := range admission[:len(admission)-1] {
		off[filter.Name] = switchedOff()
	}
	return pack(callRoutes, &routev3.RouteConfiguration{VirtualHosts: []*routev3.VirtualHost{{
		Name:                 node.ExpectListener,
		Domains:              []string{"*" + functionSuffix + expectContinue},
		TypedPerFilterConfig: off,
		Routes: []*routev3.Route{{
			Match:               anyPath(),
			RequestHeadersToAdd: headerOptions{setHeader(handedOverHeader, "1"), client},
			Action: &routev3.Route_Route{Route: &routev3.RouteAction{
				ClusterSpecifier: &routev3.RouteAction_Cluster{Cluster: node.ExpectCluster},
				Timeout:          durationpb.New(0),
			}},
		}},
	}}})
}
