package xds

import (
	discoveryv3 "github.com/envoyproxy/go-control-plane/envoy/service/discovery/v3"

	"tappet/xds/internal/resources"
)

// Listeners returns a proxy's listeners, which depend on nothing else. A supervisor gives its Envoy these in place of
// a control plane's, so that no upgrade of the control planes changes a listener and ends its connections.
func Listeners(proxy Proxy) ([]*discoveryv3.Resource, error) {
	if err := checkProxy(proxy); err != nil {
		return nil, err
	}
	var listeners []*discoveryv3.Resource
	for _, r := range resources.Listeners(proxy) {
		listeners = append(listeners, &discoveryv3.Resource{Name: r.Name, Version: r.Version, Resource: r.Body})
	}
	return listeners, nil
}

// ListenerRoutes returns what those listeners need merged into the calls' routes, as an encoded RouteConfiguration.
// It is empty for a proxy that needs nothing.
func ListenerRoutes(proxy Proxy) []byte {
	if !proxy.HasRoom() {
		return nil
	}
	return resources.ExpectRoutes(proxy).Body.GetValue()
}
