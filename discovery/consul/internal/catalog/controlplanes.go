package catalog

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"tappet/discovery/consul/internal/query"
	"tappet/internal/spec"
	"tappet/internal/util/sorting"
)

// WatchControlPlanes calls publish with the control planes' addresses, best first, at each change until ctx ends.
// The list is never empty: when Consul knows of none, the last addresses are still the best guess.
func (c *Catalog) WatchControlPlanes(ctx context.Context, publish func(addresses []string)) {
	// Asking for the agent's datacenter by name would need the right to read the agent.
	datacenters := slices.Compact(append([]string{OwnDatacenter}, c.Datacenters...))
	feeds := c.startFeeds(ctx, datacenters, spec.RoleControl)
	defer feeds.running.Wait()
	answers := map[string]answer{}
	// The first list waits briefly for the agent's datacenter, so that a role does not pick a distant control plane.
	startup := time.After(query.StartupWait)
	var published []string
	for {
		select {
		case <-ctx.Done():
			return
		case names := <-feeds.datacenters:
			maps.DeleteFunc(answers, func(name string, _ answer) bool { return !slices.Contains(names, name) })
		case update := <-feeds.reports:
			if !update.failed {
				answers[update.feed.datacenter] = update.answer
			}
			if update.feed.datacenter == OwnDatacenter {
				startup = nil
			}
		case <-startup:
			startup = nil
		}
		if addresses := bestFirst(answers); startup == nil && len(addresses) > 0 && !slices.Equal(addresses, published) {
			published = addresses
			publish(slices.Clone(addresses))
		}
	}
}

func bestFirst(answers map[string]answer) []string {
	type plane struct {
		address      string
		passing, own bool
	}
	var candidates []plane
	for datacenter, a := range answers {
		for _, found := range a.instances {
			candidates = append(candidates, plane{
				found.Address, found.Healthy && !found.Draining, datacenter == OwnDatacenter,
			})
		}
	}
	slices.SortFunc(candidates, func(a, b plane) int {
		return cmp.Or(sorting.TrueFirst(a.passing, b.passing),
			sorting.TrueFirst(a.own, b.own), cmp.Compare(a.address, b.address))
	})
	var addresses []string
	for _, c := range candidates {
		if !slices.Contains(addresses, c.address) {
			addresses = append(addresses, c.address)
		}
	}
	return addresses
}
