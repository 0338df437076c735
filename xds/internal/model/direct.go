package model

import (
	"cmp"
	"fmt"
	"net/url"
	"strings"

	"tappet/internal/spec"
)

// Upstream is a server that is not one of Tappet's roles.
type Upstream struct {
	URL, CA, ServerName string
	// Health is a path, spec.TCPHealth, or empty for no check.
	Health string
	Ejects bool
}

// AddUpstream returns the name of its cluster.
func (p *Proxy) AddUpstream(label string, upstream Upstream) string {
	name := contentName(UpstreamPrefix, readable(label), fmt.Sprintf("%#v", upstream))
	p.Upstreams[name] = upstream
	return name
}

// directOffer holds all that a proxy needs to call the platform, as an invoker's offer holds its rule.
func (p *Proxy) directOffer(worker spec.Profile, controller string, ejects bool) url.Values {
	platform, dialect := worker.Platform, worker.Platform.Dialect()
	upstream := p.AddUpstream(worker.Label, Upstream{
		platform.URL, platform.CA, platform.ServerName, dialect.Health, ejects,
	})
	// The URL has been checked.
	base, _ := url.Parse(platform.URL)
	offer := url.Values{}
	for key, value := range map[string]string{
		// A host name may have a second address. After that the walk ends, which counts as a refusal.
		"walk":      p.addWalk(ReachPrefix, Walk{upstream, upstream}),
		"worker":    worker.Label,
		"zone":      worker.Zone,
		"via":       controller,
		"kind":      string(platform.Kind),
		"key":       worker.NamesKey(),
		"base":      strings.TrimSuffix(base.EscapedPath(), "/"),
		"path":      dialect.Path,
		"async":     dialect.AsyncPath,
		"host":      cmp.Or(dialect.Host, base.Host),
		"scheme":    dialect.Scheme,
		"file":      platform.Credentials.File,
		"env":       platform.Credentials.Env,
		"header":    platform.Credentials.Header,
		"functions": strings.Join(platform.Functions, ","),
	} {
		if value != "" {
			offer.Set(key, value)
		}
	}
	return offer
}

// addManagement adds the walk to a platform's management API, which gets requests as they are.
func (p *Proxy) addManagement(platform *spec.Platform) {
	const label = "management"
	offer := p.directOffer(spec.Profile{Label: label, Platform: platform}, "", false)
	offer.Set("management", "1")
	p.Management = p.addWalk(RelayPrefix, p.addLeg(Leg{
		Pick: AtRandom, Endpoints: []Endpoint{{Label: label, Offer: offer.Encode(), Weight: 1, Direct: true}},
	}))
}
