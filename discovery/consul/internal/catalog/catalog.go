// Package catalog follows services in Consul's catalog, and turns their instances into a topology.
//
// A feed is one service in one datacenter, with a blocking query of its own. The roster merges the feeds' answers.
// It holds on to members whose loss looks like a fault of Consul's, and damps health checks that flap.
package catalog

import (
	"log/slog"
	"time"

	"github.com/hashicorp/consul/api"
)

// These may stand for a datacenter's name.
const (
	OwnDatacenter  = ""
	AllDatacenters = "*"
)

// Catalog is safe for concurrent use. Every exported field is required.
type Catalog struct {
	API         *api.Client
	Datacenters []string
	// Grace is how long members are kept after a doubtful loss.
	Grace  time.Duration
	Log    *slog.Logger
	Lookup LookupFunc

	// foreign is the service that is followed in place of the workers'. Only Service sets it.
	foreign string
}
