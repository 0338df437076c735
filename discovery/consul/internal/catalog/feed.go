package catalog

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"tappet/discovery/consul/internal/meta"
	"tappet/discovery/consul/internal/query"
	"tappet/internal/spec"
	"tappet/internal/util/backoff"

	"github.com/hashicorp/consul/api"
)

// listEvery is how often "*" is expanded. The list of datacenters has no blocking query.
const listEvery = 5 * time.Second

// listRetry is the delay after that fails.
const listRetry = 750 * time.Millisecond

// feed is one service in one datacenter.
type feed struct {
	datacenter string
	role       spec.Role
}

// report is a feed's latest answer, or its failure to get one.
type report struct {
	feed   feed
	answer answer
	failed bool
}

// feeds delivers the reports of some services in a changing set of datacenters.
type feeds struct {
	// datacenters gives the whole set at each change, before any report from a new one and after the last from an old one.
	datacenters chan []string
	reports     chan report
	running     sync.WaitGroup
}

// startFeeds runs until ctx ends. The caller then waits on running.
func (c *Catalog) startFeeds(ctx context.Context, datacenters []string, roles ...spec.Role) *feeds {
	f := &feeds{datacenters: make(chan []string), reports: make(chan report)}
	stops := map[string]func(){}
	use := func(names []string) {
		for name, stop := range stops {
			if !slices.Contains(names, name) {
				stop()
				delete(stops, name)
			}
		}
		send(ctx, f.datacenters, names)
		for _, name := range names {
			if stops[name] == nil {
				stops[name] = c.followDatacenter(ctx, name, roles, f.reports)
			}
		}
	}
	f.running.Go(func() {
		if i := slices.Index(datacenters, AllDatacenters); i >= 0 {
			c.followListing(ctx, func(listed []string) { use(slices.Concat(datacenters[:i], listed)) })
		} else {
			use(datacenters)
		}
		<-ctx.Done()
		use(nil)
	})
	return f
}

func send[T any](ctx context.Context, to chan<- T, value T) {
	if ctx.Err() != nil {
		return
	}
	select {
	case to <- value:
	case <-ctx.Done():
	}
}

// followListing calls use with Consul's datacenters at each change.
// One that leaves the list stays for the grace period.
func (c *Catalog) followListing(ctx context.Context, use func([]string)) {
	outage := query.Outage{Log: c.Log.With("watching", "datacenters")}
	missingSince := map[string]time.Time{}
	retry := backoff.New(listRetry, listRetry)
	var current []string
	for {
		var listed []string
		call, cancel := context.WithTimeout(ctx, query.Timeout)
		// Catalog().Datacenters takes no context.
		_, err := c.API.Raw().Query("/v1/catalog/datacenters", &listed, new(api.QueryOptions).WithContext(call))
		cancel()
		if ctx.Err() != nil {
			return
		}
		outage.Note(err)
		if err != nil || len(listed) == 0 {
			clear(missingSince)
			retry.Wait(ctx)
			continue
		}
		for _, name := range current {
			switch {
			case slices.Contains(listed, name):
				delete(missingSince, name)
			case missingSince[name].IsZero():
				missingSince[name] = time.Now()
				fallthrough
			case time.Since(missingSince[name]) < c.Grace:
				listed = append(listed, name)
			default:
				delete(missingSince, name)
			}
		}
		slices.Sort(listed)
		if !slices.Equal(listed, current) {
			current = listed
			use(current)
		}
		backoff.Sleep(ctx, min(listEvery, c.Grace))
	}
}

func (c *Catalog) followDatacenter(
	ctx context.Context,
	datacenter string,
	roles []spec.Role,
	reports chan<- report,
) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	var running sync.WaitGroup
	for _, role := range roles {
		running.Go(func() { c.followFeed(ctx, feed{datacenter, role}, reports) })
	}
	return func() {
		cancel()
		running.Wait()
	}
}

func (c *Catalog) followFeed(ctx context.Context, f feed, reports chan<- report) {
	log := c.Log.With("watching", cmp.Or(c.foreign, meta.ServiceName(f.role)))
	if f.datacenter != OwnDatacenter {
		log = log.With("datacenter", f.datacenter)
	}
	dns := &dnsCache{lookup: c.Lookup}
	var previous answer
	query.Follow(ctx, log, f.datacenter, func(options *api.QueryOptions) (uint64, error) {
		next, index, err := c.askFeed(ctx, f, options, dns)
		// A server that is catching up answers with part of the list, or none of it.
		emptyAtFirst := previous.instances == nil && len(next.instances) == 0
		if err == nil && (emptyAtFirst || len(next.doubtful(previous, false)) > 0) {
			options, cancel := query.Consistent(ctx, f.datacenter)
			defer cancel()
			next, index, err = c.askFeed(ctx, f, options, dns)
		}
		if err == nil {
			previous = next
		}
		send(ctx, reports, report{feed: f, answer: next, failed: err != nil})
		return index, err
	})
}

func (c *Catalog) askFeed(
	ctx context.Context,
	f feed,
	options *api.QueryOptions,
	dns *dnsCache,
) (answer, uint64, error) {
	entries, info, err := c.API.Health().Service(cmp.Or(c.foreign, meta.ServiceName(f.role)), "", false, options)
	if err != nil {
		return answer{}, 0, err
	}
	if len(entries) == 0 && info.ResultsFilteredByACLs {
		return answer{}, 0, errors.New("ACLs hide every instance: the token must read the service and its nodes")
	}
	dns.refresh(ctx, entries)
	return answerOf(f.role, c.foreign != "", entries, dns), info.LastIndex, nil
}
