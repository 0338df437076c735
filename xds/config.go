// Package xds turns a script and a topology into Envoy's configuration, and serves it.
//
// NewConfig prepares one generation. A Server brings each connected proxy to the generation
// that it is given for that kind of proxy, and reports how far each has come.
package xds

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"sync"

	"google.golang.org/protobuf/encoding/protojson"

	"tappet/discovery"
	"tappet/internal/protocol/node"
	"tappet/internal/spec"
	"tappet/internal/spec/topologies"
	"tappet/policy"
	"tappet/xds/internal/model"
	"tappet/xds/internal/resources"
)

// Input is what a generation is made from.
type Input struct {
	// Generation names this input, and Version the policy within it.
	Generation string
	Version    int64
	Script     *policy.Script
	Functions  map[string]spec.Function
	Settings   spec.Settings
	Members    discovery.Topology
}

// Config is one generation of every proxy's configuration. It is safe for concurrent use.
type Config struct {
	input     Input
	usesCosts bool

	mu sync.Mutex
	// networks are by the gateway's zone. They and the snapshots are made when a proxy first needs them.
	networks  map[string]model.Network
	snapshots map[node.Proxy]*resources.Snapshot
}

// NewConfig checks that the input can be served as it is written.
func NewConfig(input Input) (*Config, error) {
	for name, f := range input.Functions {
		if tag := f.Tag; tag != "" && !input.Script.HasTag(tag) {
			return nil, fmt.Errorf("function %q is pinned to the tag %q, which the script lacks", name, tag)
		}
	}
	return &Config{input: input, usesCosts: slices.ContainsFunc(input.Script.Tags(), input.Script.UsesCosts),
		networks: map[string]model.Network{}, snapshots: map[node.Proxy]*resources.Snapshot{}}, nil
}

// network needs mu to be held.
func (c *Config) network(zone string, earlier model.Network) model.Network {
	if _, made := c.networks[zone]; !made {
		c.networks[zone] = model.Compile(c.input.Script, c.input.Functions, c.input.Settings, c.input.Members, zone, earlier)
	}
	return c.networks[zone]
}

// Picks returns the orders that a gateway in the zone asks its picker for, by name.
func (c *Config) Picks(zone string) map[string]*node.PickTree {
	if !c.usesCosts {
		return nil
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.network(zone, model.Network{}).Gateway.Picks
}

// built is one proxy's configuration, with what it was made from. The zero value is nothing.
type built struct {
	network  model.Network
	snapshot *resources.Snapshot
}

// build makes only what differs from the proxy's earlier configuration.
func (c *Config) build(proxy node.Proxy, earlier built) built {
	zone := ""
	if proxy.Role == spec.RoleGateway {
		zone, proxy.Label, proxy.Address = proxy.Zone, "", ""
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	network := c.network(zone, earlier.network)
	if c.snapshots[proxy] == nil {
		own := network.Gateway
		if proxy.Role == spec.RoleController {
			own = cmp.Or(network.Controllers[proxy.Label], model.NewProxy())
		}
		// Gateways that differ only in where they listen share the rest.
		kind := proxy
		kind.Listen = ""
		if c.snapshots[kind] == nil {
			c.snapshots[kind] = resources.Translate(kind, own,
				c.input.Version, c.input.Functions, c.input.Settings, earlier.snapshot)
		}
		c.snapshots[proxy] = c.snapshots[kind].ListeningAs(proxy, earlier.snapshot)
	}
	return built{network, c.snapshots[proxy]}
}

func (c *Config) snapshot(proxy node.Proxy) *resources.Snapshot {
	return c.build(proxy, built{}).snapshot
}

// Topology returns the members as this generation's plans see them.
func (c *Config) Topology() policy.Topology {
	return topologies.ForScript(c.input.Members, c.input.Settings)
}

// Dump returns a proxy's resources as JSON: lists named listeners, routes, clusters and endpoints.
func (c *Config) Dump(proxy node.Proxy) ([]byte, error) {
	snapshot := c.snapshot(proxy)
	kinds := map[string][]resources.Resource{
		"listeners": snapshot.Listeners, "routes": snapshot.Routes, "clusters": snapshot.Clusters, "endpoints": nil,
	}
	for _, name := range slices.Sorted(maps.Keys(snapshot.Steps)) {
		kinds["endpoints"] = append(kinds["endpoints"], snapshot.Steps[name].Assignment(nil))
	}
	dump := map[string][]json.RawMessage{}
	for kind, list := range kinds {
		dump[kind] = []json.RawMessage{}
		for _, r := range list {
			text, err := protojson.MarshalOptions{UseProtoNames: true}.Marshal(r.Body)
			if err != nil {
				return nil, fmt.Errorf("write %s: %w", r.Name, err)
			}
			dump[kind] = append(dump[kind], text)
		}
	}
	return json.MarshalIndent(dump, "", "  ")
}
