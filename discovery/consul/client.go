// Package consul registers Tappet's roles in Consul, follows the topology there, and keeps releases in its KV store.
//
// Consul can be down, wiped or wrong for a moment, and says so with an empty answer as readily as with an error.
// Everything here therefore keeps the last good state until it has reason to believe another.
package consul

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"github.com/hashicorp/consul/api"
)

const (
	defaultGrace = 15 * time.Second
	// startupPatience is how long a watch waits for Consul before it makes do with what it has.
	startupPatience = time.Second

	ownDatacenter  = ""
	allDatacenters = "*"
)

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
	Log   *slog.Logger
}

// Client is safe for concurrent use.
type Client struct {
	// foreign is the service that is followed in place of the workers'. Only Service sets it.
	foreign     string
	api         *api.Client
	datacenters []string
	home        string
	grace       time.Duration
	log         *slog.Logger
	lookup      lookupFunc
}

// New reads the token and certificate files, and does not contact Consul.
func New(options Options) (*Client, error) {
	datacenters := slices.Compact(slices.Sorted(slices.Values(options.Datacenters)))
	switch {
	case slices.Contains(datacenters, ""):
		return nil, errors.New("a Consul datacenter's name is empty")
	case slices.Contains(datacenters, allDatacenters) && len(datacenters) > 1:
		return nil, errors.New(`"*" stands for every Consul datacenter, so no other can be named beside it`)
	case options.Home == allDatacenters:
		return nil, errors.New(`the policy's home is one Consul datacenter, not "*"`)
	case len(datacenters) == 0:
		datacenters = []string{ownDatacenter}
	}
	config := api.DefaultConfig()
	config.Address = cmp.Or(options.Address, config.Address)
	client, err := api.NewClient(config)
	if err != nil {
		return nil, fmt.Errorf("set up the Consul client: %w", err)
	}
	return &Client{
		api: client, datacenters: datacenters, home: options.Home,
		grace: cmp.Or(options.Grace, defaultGrace), log: cmp.Or(options.Log, slog.Default()), lookup: lookupInDNS,
	}, nil
}
