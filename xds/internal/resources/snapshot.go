package resources

import (
	"maps"
	"slices"

	"tappet/internal/pki"
	"tappet/internal/spec"
	"tappet/internal/wire"
	"tappet/xds/internal/model"
)

// Snapshot is everything that one proxy should hold. Endpoints are made from Steps as health changes.
type Snapshot struct {
	Clusters  []Resource
	Steps     map[string]model.Step
	Listeners []Resource
	Routes    []Resource
}

// Translate writes the resources for one proxy, each kind sorted by name.
func Translate(proxy wire.Proxy, m *model.Proxy, functions map[string]spec.Function, settings spec.Settings) *Snapshot {
	snapshot := &Snapshot{Steps: m.Steps, Listeners: listeners(proxy)}
	for _, name := range slices.Sorted(maps.Keys(m.Steps)) {
		snapshot.Clusters = append(snapshot.Clusters, stepCluster(name, m.Steps[name], proxy))
	}
	for _, name := range slices.Sorted(maps.Keys(m.Walks)) {
		snapshot.Clusters = append(snapshot.Clusters, walkCluster(name, m.Walks[name]))
	}
	if proxy.Role == pki.Gateway {
		snapshot.Routes = append(snapshot.Routes, callRouteConfig(m, functions, settings))
	}
	snapshot.Routes = append(snapshot.Routes, relayRouteConfig(m))
	return snapshot
}
