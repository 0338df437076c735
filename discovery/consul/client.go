// Package consul registers Tappet's roles in Consul, follows the topology there, and keeps releases in its KV store.
//
// Consul can be down, wiped or wrong for a moment, and says so with an empty answer as readily as with an error.
// Everything here therefore keeps the last good state until Consul has confirmed another.
package consul

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"tappet/discovery"
	"tappet/discovery/consul/internal/catalog"
	"tappet/discovery/consul/internal/registration"

	"github.com/hashicorp/consul/api"
)

const defaultGrace = 15 * time.Second

// Options says which Consul to use. The token and TLS settings come from the usual CONSUL_* variables.
type Options struct {
	// Address is the agent's. Empty means CONSUL_HTTP_ADDR, or else Consul's default.
	Address string
	// Datacenters are searched for members. Empty means the agent's own, and "*" all that Consul lists.
	Datacenters []string
	// Home is the datacenter whose KV store holds the policy. Empty means the agent's own.
	Home string
	// Grace is how long members are kept after they vanish or fail together. Zero means 15 seconds.
	Grace time.Duration
	// Log defaults to slog.Default.
	Log *slog.Logger
}

// Client is safe for concurrent use.
type Client struct {
	catalog catalog.Catalog
	api     *api.Client
	home    string
	log     *slog.Logger
}

var (
	_ discovery.Registrar = (*Client)(nil)
	_ discovery.Peers     = (*Client)(nil)
)

// New reads the token and certificate files, and does not contact Consul.
func New(options Options) (*Client, error) { return newClient(options, api.DefaultConfig()) }

func newClient(options Options, config *api.Config) (*Client, error) {
	datacenters := slices.Compact(slices.Sorted(slices.Values(options.Datacenters)))
	switch {
	case slices.Contains(datacenters, ""):
		return nil, errors.New("a Consul datacenter's name is empty")
	case slices.Contains(datacenters, catalog.AllDatacenters) && len(datacenters) > 1:
		return nil, errors.New(`"*" stands for every Consul datacenter, so no other can be named beside it`)
	case options.Home == catalog.AllDatacenters:
		return nil, errors.New(`the policy's home is one Consul datacenter, not "*"`)
	case len(datacenters) == 0:
		datacenters = []string{catalog.OwnDatacenter}
	}
	config.Address = cmp.Or(options.Address, config.Address)
	client, err := api.NewClient(config)
	if err != nil {
		return nil, fmt.Errorf("set up the Consul client: %w", err)
	}
	log := cmp.Or(options.Log, slog.Default())
	return &Client{
		api:  client,
		home: options.Home,
		log:  log,
		catalog: catalog.Catalog{
			API:         client,
			Datacenters: datacenters,
			Grace:       cmp.Or(options.Grace, defaultGrace),
			Log:         log,
			Lookup:      catalog.LookupInDNS,
		},
	}, nil
}

// Topology follows the workers and controllers of the client's datacenters.
// Last, which may be empty, is what was known before a restart. It is published until Consul confirms or corrects it.
func (c *Client) Topology(last discovery.Topology) discovery.Source { return c.catalog.Topology(last) }

// Service follows a service that is not Tappet's, as Topology does Tappet's own.
// Its instances are workers, labelled by their addresses.
func (c *Client) Service(name string, last discovery.Topology) discovery.Source {
	return c.catalog.Service(name, last)
}

// WatchControlPlanes calls publish with the control planes' addresses, best first, at each change until ctx ends.
// The list is never empty: when Consul knows of none, the last addresses are still the best guess.
func (c *Client) WatchControlPlanes(ctx context.Context, publish func(addresses []string)) {
	c.catalog.WatchControlPlanes(ctx, publish)
}

// Register keeps a worker, controller or control plane registered with the agent until ctx ends, and then removes it.
// An address without a host, or with an unspecified one, stands for the address of the agent's node.
func (c *Client) Register(ctx context.Context, role discovery.Role, profile discovery.Profile, address string) {
	registration.Keep(ctx, c.api.Agent(), c.log, role, profile, address)
}
