package control

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"tappet/discovery"
	"tappet/internal/spec"
)

// service is a Consul service that some release names.
type service struct {
	stop  context.CancelFunc
	since time.Time
	// topology is nil until it is known.
	topology *discovery.Topology
}

// servicePatience is how long a release waits for the instances of a service that it is the first to name.
const servicePatience = 3 * time.Second

// followServices follows the services that these releases name, and reports whether their instances are known.
func (p *Plane) followServices(ctx context.Context, releases ...*release) (known bool) {
	wanted := map[string]bool{}
	for _, r := range releases {
		for i := 0; r != nil && p.options.Service != nil && i < len(r.Settings.Direct); i++ {
			wanted[r.Settings.Direct[i].Platform.Service] = true
		}
	}
	delete(wanted, "")
	for name, s := range p.services {
		if !wanted[name] {
			s.stop()
			delete(p.services, name)
		}
	}
	known = true
	for name := range wanted {
		if p.services[name] == nil {
			p.services[name] = p.followService(ctx, name)
		}
		known = known && (p.services[name].topology != nil || time.Since(p.services[name].since) > servicePatience)
	}
	return known
}

func (p *Plane) followService(ctx context.Context, name string) *service {
	var last discovery.Topology
	if p.options.Cache != nil && p.target == nil {
		last = p.options.Cache.Services[name]
	}
	ctx, stop := context.WithCancel(ctx)
	s := &service{stop: stop, since: time.Now()}
	p.inputs.Go(func() {
		p.options.Service(name, last).Watch(ctx, func(t discovery.Topology) { p.change(func() { s.topology = &t }) })
	})
	return s
}

// withDirect adds the release's direct workers. Proxies check their health themselves.
func (p *Plane) withDirect(topology *discovery.Topology) {
	if p.release == nil {
		return
	}
	var direct []discovery.Member
	for _, w := range p.release.Settings.Direct {
		switch name := w.Platform.Service; {
		case name == "":
			direct = append(direct, discovery.Member{Profile: w, Address: w.Platform.URL, Healthy: true})
		case p.options.Service == nil:
			topology.Problems = append(topology.Problems,
				fmt.Sprintf("the worker %q is the service %q, and this control plane has no Consul", w.Label, name))
		case p.services[name] != nil && p.services[name].topology != nil:
			found := p.services[name].topology
			topology.Problems = append(topology.Problems, found.Problems...)
			for _, instance := range found.Workers {
				direct = append(direct, instanceOf(w, instance))
			}
		}
	}
	topology.Workers = append(slices.DeleteFunc(topology.Workers, func(m discovery.Member) bool {
		taken := slices.ContainsFunc(direct, func(d discovery.Member) bool { return d.Label == m.Label })
		if taken && !m.Draining {
			topology.Problems = append(topology.Problems,
				fmt.Sprintf("the worker at %s is left out: a direct worker has its label, %q", m.Address, m.Label))
		}
		return taken
	}), direct...)
}

func instanceOf(entry spec.Profile, instance discovery.Member) discovery.Member {
	platform := *entry.Platform
	platform.URL = "http://" + instance.Address
	if platform.CA+platform.ServerName != "" {
		platform.URL = "https://" + instance.Address
	}
	entry.Label, entry.Platform = entry.Label+"@"+instance.Address, &platform
	entry.Zone, entry.Weight = cmp.Or(instance.Zone, entry.Zone), cmp.Or(instance.Weight, entry.Weight)
	instance.Profile, instance.Address = entry, platform.URL
	return instance
}
