package roster

import (
	"iter"

	"tappet/discovery"
	"tappet/internal/protocol/link"
	"tappet/internal/spec"
	"tappet/xds"
)

// Name is how the script and operators know a member.
type Name struct {
	Role  spec.Role `json:"role"`
	Label string    `json:"label"`
}

// Key tells apart two processes that claim one name.
type Key struct {
	Name
	Address string `json:"address"`
}

// KeyOf returns the key of a member of the topology.
func KeyOf(role spec.Role, m discovery.Member) Key { return Key{Name{role, m.Label}, m.Address} }

// KeyOfReport returns the key of the member that sent the report.
func KeyOfReport(r *link.Report) Key { return Key{Name{r.Role, r.Profile.Label}, r.Address} }

// KeyOfProxy returns the key of the member that an Envoy belongs to.
func KeyOfProxy(p xds.ProxyStatus) Key { return Key{Name{p.Role, p.Label}, p.Address} }

// Members yields the workers and then the controllers, each with its role.
func Members(t *discovery.Topology) iter.Seq2[spec.Role, *discovery.Member] {
	return func(yield func(spec.Role, *discovery.Member) bool) {
		for i := range t.Workers {
			if !yield(spec.RoleWorker, &t.Workers[i]) {
				return
			}
		}
		for i := range t.Controllers {
			if !yield(spec.RoleController, &t.Controllers[i]) {
				return
			}
		}
	}
}
