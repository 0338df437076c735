package resources

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	clusterv3 "github.com/envoyproxy/go-control-plane/envoy/config/cluster/v3"

	"tappet/internal/pki"
	"tappet/internal/spec"
	"tappet/internal/wire"
	"tappet/xds/internal/model"
)

// Snapshot is everything that one proxy should hold. Endpoints are made from Steps as health changes.
type Snapshot struct {
	// Version is the policy's.
	Version   int64
	Clusters  []Resource
	Steps     map[string]model.Step
	Listeners []Resource
	Routes    []Resource
}

// stampPrefix names an unused cluster whose name ends in the policy's version.
// A proxy that reconnects lists its clusters first of all, and so says which policy it holds.
const stampPrefix = "version."

// StampedVersion is the version in a cluster's name, or zero if it is no stamp.
func StampedVersion(cluster string) int64 {
	digits, isStamp := strings.CutPrefix(cluster, stampPrefix)
	if !isStamp {
		return 0
	}
	version, _ := strconv.ParseInt(digits, 10, 64)
	return version
}

// Translate writes the resources for one proxy.
func Translate(proxy wire.Proxy, m *model.Proxy, version int64, functions map[string]spec.Function, settings spec.Settings) *Snapshot {
	snapshot := &Snapshot{Version: version, Steps: m.Steps, Listeners: listeners(proxy), Routes: []Resource{directRouteConfig(m, functions), relayRouteConfig(m)}}
	for _, name := range slices.Sorted(maps.Keys(m.Upstreams)) {
		snapshot.Clusters = append(snapshot.Clusters, upstreamCluster(name, m.Upstreams[name], proxy))
	}
	if proxy.Collector != "" {
		snapshot.Clusters = append(snapshot.Clusters, upstreamCluster(collectorCluster, model.Upstream{URL: proxy.Collector}, proxy))
	}
	for _, name := range slices.Sorted(maps.Keys(m.Steps)) {
		snapshot.Clusters = append(snapshot.Clusters, stepCluster(name, m.Steps[name], proxy))
	}
	for _, name := range slices.Sorted(maps.Keys(m.Walks)) {
		snapshot.Clusters = append(snapshot.Clusters, walkCluster(name, m.Walks[name], m.Steps))
	}
	stamp := stampPrefix + strconv.FormatInt(version, 10)
	snapshot.Clusters = append(snapshot.Clusters, pack(stamp, &clusterv3.Cluster{Name: stamp}))
	if proxy.Role == pki.Gateway {
		snapshot.Clusters = append(snapshot.Clusters, pickerCluster(), runnerCluster())
		calls := callRouteConfig(tagRoutes{gateway: m, settings: settings, version: version, stock: proxy.Stock}, functions)
		if proxy.AccessLog != "" {
			markVersion(calls, version)
		}
		snapshot.Routes = append(snapshot.Routes, pack(callRoutes, calls))
	}
	return snapshot
}
