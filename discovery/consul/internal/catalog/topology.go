package catalog

import (
	"context"
	"reflect"
	"time"

	"tappet/discovery"
	"tappet/discovery/consul/internal/query"
	"tappet/internal/spec"
)

// reviewEvery is how often holds are looked at, while there are any.
const reviewEvery = 200 * time.Millisecond

// Topology follows the workers and controllers of the catalog's datacenters.
// Last, which may be empty, is what was known before a restart. It stands in until Consul says better.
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
	patience := time.After(query.StartupWait)
	var review <-chan time.Time
	var published *discovery.Topology
	for {
		select {
		case <-ctx.Done():
			return
		case names := <-feeds.datacenters:
			members.setDatacenters(names)
		case news := <-feeds.reports:
			members.take(news, time.Now())
		case <-patience:
			patience = nil
		case <-review:
		}
		some, all := members.heard()
		if ready := published != nil || all || patience == nil && (some || hasLast); !ready {
			continue
		}
		topology, unsettled := members.topology(time.Now())
		review = nil
		if unsettled {
			review = time.After(reviewEvery)
		}
		if published == nil || !reflect.DeepEqual(topology, *published) {
			published = &topology
			publish(topology)
		}
	}
}
