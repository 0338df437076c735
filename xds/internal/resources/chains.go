package resources

import (
	"fmt"
	"strconv"

	corev3 "github.com/envoyproxy/go-control-plane/envoy/config/core/v3"
	listenerv3 "github.com/envoyproxy/go-control-plane/envoy/config/listener/v3"
	routev3 "github.com/envoyproxy/go-control-plane/envoy/config/route/v3"

	"tappet/internal/protocol/node"
	"tappet/internal/protocol/wire"
)

// chainsCluster leads to the supervisor's chain runner, which calls each step at the stepsListener.
const chainsCluster, stepsListener = "chains", "steps"

func runnerCluster() Resource {
	cluster := socketCluster(chainsCluster, node.ChainsSocket)
	cluster.TypedExtensionProtocolOptions = http1Upstream(idleTimeout)
	return pack(chainsCluster, cluster)
}

// stepListener trusts our headers, and reads no tag from a step's input. The chain's caller has been checked already.
func stepListener(proxy node.Proxy) Resource {
	manager := routingManager(proxy, stepsListener, nil,
		chain{bufferRequests(), pickerFilter(), offeringRouter(proxy.HasRoom())})
	if proxy.AccessLog != "" && proxy.CurrentListeners() {
		// Neither of these is a step: one asks for an instance, and the other is sent back to be asked again.
		isStep := holds(fmt.Sprintf("!('%s' in request.headers) && !('%s' in response.headers)",
			wire.PrepareHeader, wire.VersionHeader))
		manager.AccessLog = append(manager.AccessLog, accessLog(proxy, isStep))
	}
	return pack(stepsListener, &listenerv3.Listener{
		Name: stepsListener, Address: pipeAddress(node.StepsSocket), FilterChains: filterChains(manager),
	})
}

// toRunner has no retries, since a chain's steps may have run.
func toRunner(route *routev3.Route, version int64) {
	route.GetRoute().ClusterSpecifier = &routev3.RouteAction_Cluster{Cluster: chainsCluster}
	route.GetRoute().RetryPolicy = &routev3.RetryPolicy{NumRetries: uint32Of(0)}
	route.RequestHeadersToAdd = []*corev3.HeaderValueOption{setHeader(wire.VersionHeader, strconv.FormatInt(version, 10))}
}
