package network

import (
	"fmt"
	"net/netip"
	"slices"

	"github.com/vishvananda/netlink"
	"golang.org/x/sys/unix"
)

// A container cannot reach a real host in its own subnet, and any private range may lie behind the default route.
// So these are reserved ones: the three for documentation, then parts of those for benchmarks and for link-local use.
var candidates = []netip.Prefix{
	netip.MustParsePrefix("192.0.2.0/24"),
	netip.MustParsePrefix("198.51.100.0/24"),
	netip.MustParsePrefix("203.0.113.0/24"),
	netip.MustParsePrefix("198.19.254.0/24"),
	netip.MustParsePrefix("169.254.213.0/24"),
}

// ChooseSubnet returns one for containers that hides nothing on this machine's routes.
func ChooseSubnet() (netip.Prefix, error) {
	all, err := netlink.RouteListFiltered(
		netlink.FAMILY_V4, &netlink.Route{Table: unix.RT_TABLE_UNSPEC}, netlink.RT_FILTER_TABLE)
	if err != nil {
		return netip.Prefix{}, fmt.Errorf("read the routes: %w; give --container-subnet", err)
	}
	var routed []netip.Prefix
	for _, route := range all {
		// A VPN replaces the default route with a few that are nearly as wide.
		const widest = 8
		if prefix, err := netip.ParsePrefix(route.Dst.String()); err == nil && prefix.Bits() >= widest {
			routed = append(routed, prefix)
		}
	}
	for _, candidate := range candidates {
		if !slices.ContainsFunc(routed, candidate.Overlaps) {
			return candidate, nil
		}
	}
	return netip.Prefix{}, fmt.Errorf("this machine has routes into each of %s: give --container-subnet", candidates)
}
