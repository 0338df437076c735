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
	// The first list waits a little for the own datacenter, lest a role settle on a distant control plane.
	patience := time.After(query.StartupWait)
	var published []string
	for {
		select {
		case <-ctx.Done():
			return
		case names := <-feeds.datacenters:
			maps.DeleteFunc(answers, func(name string, _ answer) bool { return !slices.Contains(names, name) })
		case news := <-feeds.reports:
			if !news.failed {
				answers[news.feed.datacenter] = news.answer
			}
			if news.feed.datacenter == OwnDatacenter {
				patience = nil
			}
		case <-patience:
			patience = nil
		}
		if addresses := bestFirst(answers); patience == nil && len(addresses) > 0 && !slices.Equal(addresses, published) {
			published = addresses
			publish(slices.Clone(addresses))
		}
	}
}

func bestFirst(answers map[string]answer) []string {
	type candidate struct {
		address      string
		passing, own bool
	}
	var candidates []candidate
	for datacenter, a := range answers {
		for _, found := range a.instances {
			candidates = append(candidates, candidate{
				found.Address, found.Healthy && !found.Draining, datacenter == OwnDatacenter,
			})
		}
	}
	slices.SortFunc(candidates, func(a, b candidate) int {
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
