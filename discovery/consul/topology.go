package consul

import (
	"context"
	"reflect"
	"time"

	"tappet/discovery"
	"tappet/internal/spec"
)

// reviewEvery is how often holds are looked at, while there are any.
const reviewEvery = 200 * time.Millisecond

// Topology follows the workers and controllers of the client's datacenters.
// Last, which may be empty, is what was known before a restart. It stands in until Consul says better.
func (c *Client) Topology(last discovery.Topology) discovery.Source { return topologySource{c, last} }

type topologySource struct {
	client *Client
	last   discovery.Topology
}

func (s topologySource) Watch(ctx context.Context, publish func(discovery.Topology)) {
	members := newRoster(s.last, s.client.grace)
	if s.client.foreign != "" {
		members.roles = []spec.Role{spec.RoleWorker}
	}
	feeds := s.client.startFeeds(ctx, s.client.datacenters, members.roles...)
	defer feeds.running.Wait()
	hasLast := len(s.last.Workers)+len(s.last.Controllers) > 0
	patience := time.After(startupPatience)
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
