package resources

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	clusterv3 "github.com/envoyproxy/go-control-plane/envoy/config/cluster/v3"

	"tappet/internal/protocol/node"
	"tappet/internal/spec"
	"tappet/xds/internal/model"
)

// Snapshot is everything that one proxy should hold. Endpoints are made from Legs as health changes.
type Snapshot struct {
	// Version is the policy's.
	Version   int64
	Clusters  []Resource
	Legs      map[string]*Leg
	Listeners []Resource
	Routes    []Resource

	// named has the clusters that are named by a hash of their content, for the next generation to reuse.
	named map[string]Resource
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

// Surroundings is what a proxy's resources depend on beyond its plans, the functions and the settings.
type Surroundings struct {
	Closures        spec.Closures
	RevokedGateways []string
	// Platforms has the kinds that some worker stands for.
	Platforms map[spec.PlatformKind]bool
}

// Translate writes a proxy's resources, except for its listeners.
// It reuses unchanged clusters from earlier, which is nil or was made for the same proxy.
func Translate(
	proxy node.Proxy,
	m *model.Proxy,
	version int64,
	functions map[string]spec.Function,
	settings spec.Settings,
	around Surroundings,
	earlier *Snapshot,
) *Snapshot {
	earlier = cmp.Or(earlier, &Snapshot{})
	if !proxy.CurrentListeners() {
		// It has none of the filters.
		settings.Gateway.Web = spec.Web{}
	}
	snapshot := &Snapshot{
		Version: version,
		Routes:  []Resource{directRouteConfig(m, functions), relayRouteConfig(m, proxy, functions, around.RevokedGateways)},
		Legs:    make(map[string]*Leg, len(m.Legs)), named: make(map[string]Resource, len(m.Legs)+len(m.Walks)),
	}
	add := func(name string, write func() Resource) {
		cluster, known := earlier.named[name]
		if !known {
			cluster = write()
		}
		snapshot.Clusters = append(snapshot.Clusters, cluster)
		snapshot.named[name] = cluster
	}
	for _, name := range slices.Sorted(maps.Keys(m.Upstreams)) {
		add(name, func() Resource { return upstreamCluster(name, m.Upstreams[name], proxy) })
	}
	if proxy.Collector != "" {
		add(collectorCluster, func() Resource {
			return upstreamCluster(collectorCluster, model.Upstream{URL: proxy.Collector}, proxy)
		})
	}
	for _, name := range slices.Sorted(maps.Keys(m.Legs)) {
		add(name, func() Resource { return legCluster(name, m.Legs[name], proxy) })
		if snapshot.Legs[name] = earlier.Legs[name]; snapshot.Legs[name] == nil {
			snapshot.Legs[name] = newLeg(name, m.Legs[name], proxy)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(m.Rooms)) {
		add(name, func() Resource { return roomEntrance(name, m.Rooms[name]) })
	}
	if proxy.HasRoom() {
		snapshot.Clusters = append(snapshot.Clusters, roomCluster())
	}
	if proxy.HasRoom() && settings.Gateway.CallsPerCaller > 0 {
		snapshot.Clusters = append(snapshot.Clusters, quotaCluster())
	}
	for _, name := range slices.Sorted(maps.Keys(m.Walks)) {
		add(name, func() Resource { return pack(name, walkCluster(name, m.Walks[name])) })
	}
	if len(m.Shortcuts) > 0 {
		snapshot.Clusters = append(snapshot.Clusters, deadEndCluster(), pack(resume, resumeCluster(resume)))
	}
	for _, name := range slices.Sorted(maps.Keys(m.Shortcuts)) {
		add(name, func() Resource { return shortcutCluster(name, m.Shortcuts[name]) })
	}
	stamp := stampPrefix + strconv.FormatInt(version, 10)
	snapshot.Clusters = append(snapshot.Clusters, pack(stamp, &clusterv3.Cluster{Name: stamp}))
	if proxy.Role == spec.RoleGateway {
		snapshot.Clusters = append(snapshot.Clusters, pickerCluster(), runnerCluster(), replanCluster())
		routes := tagRoutes{
			gateway: m, settings: settings, closures: around.Closures, version: version,
			stock: proxy.Stock, queues: proxy.HasRoom(),
		}
		calls := callRouteConfig(proxy, routes, functions, around.Platforms)
		if proxy.HasRoom() {
			snapshot.Clusters = append(snapshot.Clusters, queueCluster())
			indexRooms(calls, m, functions, around.Closures)
		}
		if proxy.AccessLog != "" {
			markVersion(calls, version)
		}
		snapshot.Routes = append(snapshot.Routes, pack(callRoutes, calls))
	}
	return snapshot
}

// ListeningAs returns a copy with the proxy's listeners, which never change.
func (s Snapshot) ListeningAs(proxy node.Proxy, earlier *Snapshot) *Snapshot {
	if earlier != nil {
		s.Listeners = earlier.Listeners
	} else {
		s.Listeners = Listeners(proxy)
	}
	return &s
}
