// Package xds turns a script and a topology into Envoy's configuration, and serves it.
//
// NewConfig prepares one generation. A Server brings each connected proxy to the generation
// that it is given for that kind of proxy, and reports how far each has come.
package xds

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"sync"

	"google.golang.org/protobuf/encoding/protojson"

	"tappet/discovery"
	"tappet/internal/pki"
	"tappet/internal/spec"
	"tappet/internal/wire"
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
	input Input

	mu sync.Mutex
	// networks are by the gateway's zone. They and the snapshots are made when a proxy first needs them.
	networks  map[string]model.Network
	snapshots map[wire.Proxy]*resources.Snapshot
}

// NewConfig checks that the input can be served as it is written.
func NewConfig(input Input) (*Config, error) {
	for _, name := range slices.Sorted(maps.Keys(input.Functions)) {
		if tag := input.Functions[name].Tag; tag != "" && !input.Script.HasTag(tag) {
			return nil, fmt.Errorf("function %q is pinned to the tag %q, which the script lacks", name, tag)
		}
	}
	return &Config{input: input, networks: map[string]model.Network{}, snapshots: map[wire.Proxy]*resources.Snapshot{}}, nil
}

// network needs mu to be held.
func (c *Config) network(zone string) model.Network {
	if _, made := c.networks[zone]; !made {
		c.networks[zone] = model.Compile(c.input.Script, c.input.Functions, c.input.Settings, c.input.Members, zone)
	}
	return c.networks[zone]
}

// Picks returns the orders that a gateway in the zone asks its picker for, by name.
func (c *Config) Picks(zone string) map[string]*wire.Order {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.network(zone).Gateway.Picks
}

func (c *Config) snapshot(proxy wire.Proxy) *resources.Snapshot {
	zone := ""
	if proxy.Role == pki.Gateway {
		zone, proxy.Label, proxy.Address = proxy.Zone, "", ""
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if snapshot := c.snapshots[proxy]; snapshot != nil {
		return snapshot
	}
	network := c.network(zone)
	own := network.Gateway
	if proxy.Role == pki.Controller {
		if own = network.Controllers[proxy.Label]; own == nil {
			own = model.NewProxy()
		}
	}
	c.snapshots[proxy] = resources.Translate(proxy, own, c.input.Version, c.input.Functions, c.input.Settings)
	return c.snapshots[proxy]
}

// Dump returns a proxy's resources as JSON: lists named listeners, routes, clusters and endpoints.
func (c *Config) Dump(proxy wire.Proxy) ([]byte, error) {
	snapshot := c.snapshot(proxy)
	kinds := map[string][]resources.Resource{"listeners": snapshot.Listeners, "routes": snapshot.Routes, "clusters": snapshot.Clusters, "endpoints": nil}
	for _, name := range slices.Sorted(maps.Keys(snapshot.Steps)) {
		kinds["endpoints"] = append(kinds["endpoints"], resources.Endpoints(name, snapshot.Steps[name], nil))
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
