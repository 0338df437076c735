package control

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"tappet/discovery"
	"tappet/internal/control/release"
	"tappet/internal/spec"
)

// services are the Consul services that the served release or the next one names as direct workers, by name.
type services map[string]*service

type service struct {
	wantedSince time.Time
	// topology is nil until it is known.
	topology *discovery.Topology
}

// serviceTimeout is how long a release waits for the instances of a service that it is the first to name.
const serviceTimeout = 3 * time.Second

// want keeps the services that these releases name, and reports whether their instances are known or overdue.
func (s services) want(now time.Time, releases ...*release.Prepared) (ready bool) {
	wanted := map[string]bool{}
	for _, r := range releases {
		if r == nil {
			continue
		}
		for _, w := range r.Settings.Direct {
			if w.Platform.Service != "" {
				wanted[w.Platform.Service] = true
			}
		}
	}
	maps.DeleteFunc(s, func(name string, _ *service) bool { return !wanted[name] })
	ready = true
	for name := range wanted {
		if s[name] == nil {
			s[name] = &service{wantedSince: now}
		}
		ready = ready && (s[name].topology != nil || now.Sub(s[name].wantedSince) > serviceTimeout)
	}
	return ready
}

func (s services) known() map[string]discovery.Topology {
	known := map[string]discovery.Topology{}
	for name, found := range s {
		if found.topology != nil {
			known[name] = *found.topology
		}
	}
	return known
}

// directWorkers turns a release's entries into members. Proxies check the health of a fixed URL themselves.
func (s services) directWorkers(entries []spec.Profile, hasConsul bool) (direct discovery.Topology) {
	for _, entry := range entries {
		name := entry.Platform.Service
		switch {
		case name == "":
			direct.Workers = append(direct.Workers, discovery.Member{Profile: entry, Address: entry.Platform.URL, Healthy: true})
		case !hasConsul:
			direct.Problems = append(direct.Problems,
				fmt.Sprintf("the worker %q is the service %q, and this control plane has no Consul", entry.Label, name))
		case s[name] != nil && s[name].topology != nil:
			direct.Problems = append(direct.Problems, s[name].topology.Problems...)
			if len(s[name].topology.Workers) == 0 {
				direct.Problems = append(direct.Problems, noInstances(entry.Label, name))
			}
			for _, instance := range s[name].topology.Workers {
				direct.Workers = append(direct.Workers, instanceOf(entry, instance))
			}
		default:
			direct.Problems = append(direct.Problems, noInstances(entry.Label, name))
		}
	}
	return direct
}

// noInstances names both causes, since Consul may answer a token that cannot read a service as if it had none.
func noInstances(label, service string) string {
	return fmt.Sprintf("the worker %q has no instances: either Consul has no service %q, or the control plane's token "+
		`lacks the rule: service %[2]q { policy = "read" }`, label, service)
}

func instanceOf(entry spec.Profile, instance discovery.Member) discovery.Member {
	platform := *entry.Platform
	platform.URL = "http://" + instance.Address
	if platform.StatesTrust() {
		platform.URL = "https://" + instance.Address
	}
	entry.Label += "@" + instance.Address
	entry.Platform = &platform
	entry.Zone = cmp.Or(instance.Zone, entry.Zone)
	entry.Weight = cmp.Or(instance.Weight, entry.Weight)
	instance.Profile = entry
	instance.Address = platform.URL
	return instance
}

// serviceWatches runs one watch for each service that the state wants. Only the loop calls it.
type serviceWatches struct {
	options Options
	post    func(func(*state))
	stops   map[*service]context.CancelFunc
	running sync.WaitGroup
}

func newServiceWatches(options Options, post func(func(*state))) *serviceWatches {
	return &serviceWatches{options: options, post: post, stops: map[*service]context.CancelFunc{}}
}

// watch starts and stops watches to match. While the control plane is starting, they begin from the last good state.
func (w *serviceWatches) watch(ctx context.Context, wanted services, starting bool) {
	current := slices.Collect(maps.Values(wanted))
	for s, stop := range w.stops {
		if !slices.Contains(current, s) {
			stop()
			delete(w.stops, s)
		}
	}
	for name, s := range wanted {
		if w.stops[s] != nil {
			continue
		}
		var last discovery.Topology
		if starting {
			last = w.options.atStart().Services[name]
		}
		watchCtx, stop := context.WithCancel(ctx)
		w.stops[s] = stop
		w.running.Go(func() { w.follow(watchCtx, w.options.Service(name, last), s) })
	}
}

func (w *serviceWatches) follow(ctx context.Context, source discovery.Source, into *service) {
	source.Watch(ctx, func(found discovery.Topology) {
		normal := found.Normalized()
		w.post(func(s *state) {
			into.topology = &normal
			s.inputsChanged = true
		})
	})
}

func (w *serviceWatches) stop() {
	for _, stop := range w.stops {
		stop()
	}
	w.running.Wait()
}
