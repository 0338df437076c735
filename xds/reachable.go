package xds

import "tappet/xds/internal/ads"

// KeepWalksOf names every generation that a gateway may be serving, or is about to be given. Controllers keep their
// walks, and drop other old ones at once. A call that is on one of those goes back to its gateway, to be planned again.
// Until it is first called, controllers keep old walks for some minutes after Settled.
func (s *Server) KeepWalksOf(configs ...*Config) {
	s.update(func() { s.kept = &configs }, RoleController)
}

// reachable caches the names of one controller's clusters in the generations that are kept.
type reachable struct {
	of    *[]*Config
	names *ads.Reachable
}

func (r *reachable) in(kept *[]*Config, proxy Proxy, earlier built) *ads.Reachable {
	if kept == r.of {
		return r.names
	}
	names := ads.Reachable{}
	for _, config := range *kept {
		for _, cluster := range config.build(proxy, earlier).snapshot.Clusters {
			names[cluster.Name] = true
		}
	}
	*r = reachable{kept, &names}
	return r.names
}
