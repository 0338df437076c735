package model

import (
	"cmp"
	"fmt"
	"net/url"
	"strings"
	"time"

	"tappet/internal/spec"
)

// Upstream is a server that is not one of Tappet's roles.
type Upstream struct {
	URL, CA, ServerName string
	// Health is a path, spec.TCPHealth, or empty for no check.
	Health string
	Ejects bool
	// Fingerprints, in hex, replace CA.
	Fingerprints []string
	// KeepAlive is zero for the default.
	KeepAlive time.Duration
	HTTP2     bool
	// Timeout, if set, ends each request that takes longer.
	Timeout time.Duration
}

// AddUpstream returns the name of its cluster.
func (p *Proxy) AddUpstream(label string, upstream Upstream) string {
	// Control planes of every release must give an upstream the same name, so later fields count only when set.
	content := fmt.Sprintf("model.Upstream{URL:%q, CA:%q, ServerName:%q, Health:%q, Ejects:%t}",
		upstream.URL, upstream.CA, upstream.ServerName, upstream.Health, upstream.Ejects)
	if len(upstream.Fingerprints) > 0 || upstream.KeepAlive != 0 {
		content += fmt.Sprint(upstream.Fingerprints, upstream.KeepAlive)
	}
	if upstream.Timeout != 0 {
		content += fmt.Sprint("timeout ", upstream.Timeout)
	}
	name := contentName(UpstreamPrefix, readable(label), content)
	p.Upstreams[name] = upstream
	return name
}

// directOffer holds all that a proxy needs to call the platform, as an invoker's offer holds its rule.
func (p *Proxy) directOffer(worker spec.Profile, controller string, ejects bool) url.Values {
	platform, dialect := worker.Platform, worker.Platform.Dialect()
	upstream := p.AddUpstream(worker.Label, Upstream{
		URL: platform.URL, CA: platform.CA, ServerName: platform.ServerName, Health: dialect.Health, Ejects: ejects,
		Fingerprints: platform.HexFingerprints(), KeepAlive: platform.KeepAlive,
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
		"login":     platform.Login,
		"functions": strings.Join(platform.Functions, ","),
	} {
		if value != "" {
			offer.Set(key, value)
		}
	}
	return offer
}
