package catalog

import (
	"cmp"

	"github.com/hashicorp/consul/api"

	"tappet/discovery"
	"tappet/discovery/consul/internal/meta"
	"tappet/internal/spec"
)

// Service follows a service that is not Tappet's, as Topology does its own.
// Its instances are workers, labelled by their addresses.
func (c *Catalog) Service(name string, last discovery.Topology) discovery.Source {
	other := *c
	other.foreign = name
	return other.Topology(last)
}

// foreignProfile reads only the keys that mean the same to other tools.
func foreignProfile(entry *api.ServiceEntry, address string) (spec.Profile, error) {
	profile := spec.Profile{Label: address, Zone: cmp.Or(entry.Service.Meta["zone"], entry.Node.Meta["zone"])}
	err := meta.ReadNumber(entry.Service.Meta, "weight", &profile.Weight)
	return profile, cmp.Or(err, profile.Check())
}
