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

	"google.golang.org/protobuf/encoding/protojson"

	"tappet/internal/spec"
	"tappet/internal/spec/topologies"
	"tappet/policy"
	"tappet/xds/internal/model"
	"tappet/xds/internal/resources"
)

// Config is one generation of every proxy's configuration. It is safe for concurrent use.
// Each part is compiled when it is first needed, and only callers that need the same part wait for it.
type Config struct {
	input     Input
	usesCosts bool

	networks memo[gatewayKind, model.Network]
	// translations lack listeners, so that gateways which differ only in where they listen share one.
	translations memo[Proxy, *resources.Snapshot]
	snapshots    memo[Proxy, *resources.Snapshot]
}

// NewConfig compiles nothing yet. It returns an error if a function is pinned to a tag that the script lacks,
// if a member's address cannot be served, or if two members of a role have one label.
// It does not check the functions' and settings' own values. The Config keeps the input's maps and slices.
func NewConfig(input Input) (*Config, error) {
	if err := input.check(); err != nil {
		return nil, err
	}
	usesCosts := slices.ContainsFunc(input.Script.Tags(), input.Script.UsesCosts)
	return &Config{input: input, usesCosts: usesCosts}, nil
}

// gatewayKind is all that a network depends on in a gateway.
type gatewayKind struct {
	zone    string
	waiting model.Waiting
}

// kindOf returns the zero kind for a controller.
func kindOf(proxy Proxy) gatewayKind {
	if proxy.Role != RoleGateway {
		return gatewayKind{}
	}
	return gatewayKind{proxy.Zone, model.Waiting(proxy.HasRoom())}
}

func (c *Config) network(kind gatewayKind, earlier model.Network) model.Network {
	return c.networks.get(kind, func() model.Network {
		in := c.input
		return model.Compile(in.Script, in.Functions, in.Settings, in.Members, kind.zone, kind.waiting, earlier)
	})
}

// Picks returns the pick trees that a gateway in the zone asks its picker for, by name. It may compile the whole zone.
func (c *Config) Picks(zone string) map[string]*PickTree { return c.PicksAfter(nil, zone) }

// PicksAfter is Picks, but compiles only the plans that earlier has not compiled for the zone.
// Earlier may be nil, and c keeps no reference to it.
func (c *Config) PicksAfter(earlier *Config, zone string) map[string]*PickTree {
	if !c.usesCosts {
		return nil
	}
	// The pick trees are the same for either way of waiting.
	kind := gatewayKind{zone, model.InRoom}
	var network model.Network
	if earlier != nil {
		network = earlier.networks.peek(kind)
	}
	return c.network(kind, network).Gateway.Picks
}

// built is one proxy's configuration, with what it was made from. The zero value is nothing.
type built struct {
	network  model.Network
	snapshot *resources.Snapshot
}

// build makes only what differs from the proxy's earlier configuration.
func (c *Config) build(proxy Proxy, earlier built) built {
	kind := kindOf(proxy)
	if proxy.Role == RoleGateway {
		// Gateways' resources do not depend on these.
		proxy.Label, proxy.Address = "", ""
	}
	network := c.network(kind, earlier.network)
	snapshot := c.snapshots.get(proxy, func() *resources.Snapshot {
		return c.translation(proxy, network, earlier.snapshot).ListeningAs(proxy, earlier.snapshot)
	})
	return built{network, snapshot}
}

func (c *Config) translation(proxy Proxy, network model.Network, earlier *resources.Snapshot) *resources.Snapshot {
	proxy.Listen = ""
	return c.translations.get(proxy, func() *resources.Snapshot {
		own := network.Gateway
		if proxy.Role == RoleController {
			own = cmp.Or(network.Controllers[proxy.Label], model.NewProxy())
		}
		in := c.input
		around := resources.Surroundings{
			Closures:        spec.ClosuresAt(proxy.Zone, in.Invariants, in.Functions),
			RevokedGateways: in.RevokedGateways,
			Platforms:       map[spec.PlatformKind]bool{},
		}
		for _, w := range in.Members.Workers {
			if w.Platform != nil {
				around.Platforms[w.Platform.Kind] = true
			}
		}
		return resources.Translate(proxy, own, in.Version, in.Functions, in.Settings, around, earlier)
	})
}

func (c *Config) snapshot(proxy Proxy) *resources.Snapshot {
	return c.build(proxy, built{}).snapshot
}

// Topology returns the members as this generation's plans see them.
func (c *Config) Topology() policy.Topology {
	return topologies.ForScript(c.input.Members, c.input.Settings)
}

// Dump returns a proxy's resources as JSON: lists named listeners, routes, clusters and endpoints.
func (c *Config) Dump(proxy Proxy) ([]byte, error) {
	if err := checkProxy(proxy); err != nil {
		return nil, err
	}
	snapshot := c.snapshot(proxy)
	kinds := map[string][]resources.Resource{
		"listeners": snapshot.Listeners, "routes": snapshot.Routes, "clusters": snapshot.Clusters, "endpoints": nil,
	}
	for _, name := range slices.Sorted(maps.Keys(snapshot.Legs)) {
		kinds["endpoints"] = append(kinds["endpoints"], snapshot.Legs[name].Assignment(resources.Health{}))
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
