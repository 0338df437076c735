package catalog

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"sync"
	"time"

	"github.com/hashicorp/consul/api"
)

const (
	lookupTimeout = 2 * time.Second
	// lookupTTL is shorter than a blocking query, so that names are looked up again even while nothing changes in Consul.
	lookupTTL = 20 * time.Second
)

// LookupFunc resolves a host name.
type LookupFunc func(ctx context.Context, host string) ([]netip.Addr, error)

// LookupInDNS uses the system's resolver.
func LookupInDNS(ctx context.Context, host string) ([]netip.Addr, error) {
	return net.DefaultResolver.LookupNetIP(ctx, "ip", host)
}

// dnsCache holds the IP addresses of the host names in a service's latest answer.
type dnsCache struct {
	lookup LookupFunc
	hosts  map[string]*resolved
}

type resolved struct {
	// ip is the last one found, which outlives a failure of DNS.
	ip netip.Addr
	at time.Time
}

func hostOf(entry *api.ServiceEntry) string { return cmp.Or(entry.Service.Address, entry.Node.Address) }

func (c *dnsCache) refresh(ctx context.Context, entries []*api.ServiceEntry) {
	ctx, cancel := context.WithTimeout(ctx, lookupTimeout)
	defer cancel()
	var lookups sync.WaitGroup
	hosts := map[string]*resolved{}
	for _, entry := range entries {
		host := hostOf(entry)
		if _, err := netip.ParseAddr(host); err == nil || hosts[host] != nil {
			continue
		}
		known := cmp.Or(c.hosts[host], &resolved{})
		hosts[host] = known
		if time.Since(known.at) < lookupTTL {
			continue
		}
		lookups.Go(func() {
			known.at = time.Now()
			if ips, err := c.lookup(ctx, host); err == nil && len(ips) > 0 {
				// The lowest is the same on every control plane, and is IPv4 if any is.
				known.ip = slices.MinFunc(ips, func(a, b netip.Addr) int { return a.Unmap().Compare(b.Unmap()) })
			}
		})
	}
	lookups.Wait()
	c.hosts = hosts
}

// addressOf returns IP:port for one of the entries last given to refresh.
func (c *dnsCache) addressOf(entry *api.ServiceEntry) (string, error) {
	host, port := hostOf(entry), entry.Service.Port
	ip, err := netip.ParseAddr(host)
	if err != nil {
		ip = c.hosts[host].ip
	}
	switch {
	case port < 1 || port > 65535:
		return "", errors.New("it has no port from 1 to 65535")
	case !ip.IsValid():
		return "", fmt.Errorf("its host name %q does not resolve", host)
	case ip.IsUnspecified() || ip.Zone() != "":
		return "", fmt.Errorf("its address %s means nothing to another machine", ip)
	}
	return netip.AddrPortFrom(ip.Unmap(), uint16(port)).String(), nil
}
