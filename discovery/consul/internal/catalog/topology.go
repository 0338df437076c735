package catalog

import (
	"context"
	"reflect"
	"time"

	"tappet/discovery"
	"tappet/discovery/consul/internal/query"
	"tappet/internal/spec"
)

// recheckEvery is how often the topology is recomputed while a hold or a damper may expire.
const recheckEvery = 200 * time.Millisecond

// Topology follows the workers and controllers of the catalog's datacenters.
// Last, which may be empty, is what was known before a restart. It is published until Consul corrects it.
func (c *Catalog) Topology(last discovery.Topology) discovery.Source { return topologySource{c, last} }

type topologySource struct {
	catalog *Catalog
	last    discovery.Topology
}

func (s topologySource) Watch(ctx context.Context, publish func(discovery.Topology)) {
	members := newRoster(s.last, s.catalog.Grace)
	if s.catalog.foreign != "" {
		members.roles = []spec.Role{spec.RoleWorker}
	}
	feeds := s.catalog.startFeeds(ctx, s.catalog.Datacenters, members.roles...)
	defer feeds.running.Wait()
	hasLast := len(s.last.Workers)+len(s.last.Controllers) > 0
	startup := time.After(query.StartupWait)
	var recheck <-chan time.Time
	var published *discovery.Topology
	for {
		select {
		case <-ctx.Done():
			return
		case names := <-feeds.datacenters:
			members.setDatacenters(names)
		case update := <-feeds.reports:
			members.take(update, time.Now())
		case <-startup:
			startup = nil
		case <-recheck:
		}
		some, all := members.answered()
		if ready := published != nil || all || startup == nil && (some || hasLast); !ready {
			continue
		}
		topology, unsettled := members.topology(time.Now())
		recheck = nil
		if unsettled {
			recheck = time.After(recheckEvery)
		}
		if published == nil || !reflect.DeepEqual(topology, *published) {
			published = &topology
			publish(topology)
		}
	}
}
