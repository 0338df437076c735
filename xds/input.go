package xds

import (
	"cmp"
	"errors"
	"fmt"
	"net/netip"
	"slices"

	"tappet/discovery"
	"tappet/internal/spec"
	"tappet/policy"
)

// Input is what a generation is made from.
type Input struct {
	// Generation names this input, and Version the policy within it.
	Generation string
	Version    int64
	Script     *policy.Script
	Functions  map[string]Function
	Settings   Settings
	Members    discovery.Topology
	// Invariants matter only if they have Gateways. Script.Excluding is what keeps calls off a member.
	Invariants []Invariant
	// RevokedGateways has the labels of those whose calls a controller refuses, if its links are secured.
	RevokedGateways []string
}

func (in Input) check() error {
	if in.Script == nil {
		return errors.New("the input has no script")
	}
	var mispinned []string
	for name, f := range in.Functions {
		if f.Tag != "" && !in.Script.HasTag(f.Tag) {
			mispinned = append(mispinned, name)
		}
	}
	if len(mispinned) > 0 {
		name := slices.Min(mispinned)
		return fmt.Errorf("function %q is pinned to the tag %q, which the script lacks", name, in.Functions[name].Tag)
	}
	return cmp.Or(
		checkMembers(spec.RoleWorker, in.Members.Workers),
		checkMembers(spec.RoleController, in.Members.Controllers),
	)
}

func checkMembers(role Role, members []discovery.Member) error {
	addresses := make(map[string]string, len(members))
	for _, m := range members {
		if err := checkAddress(role, m); err != nil {
			return fmt.Errorf("%s %q: %w", role, m.Label, err)
		}
		if other, doubled := addresses[m.Label]; doubled {
			return fmt.Errorf("two %ss have the label %q, at %q and at %q", role, m.Label, other, m.Address)
		}
		addresses[m.Label] = m.Address
	}
	return nil
}

func checkAddress(role Role, m discovery.Member) error {
	if !m.Direct() {
		return m.CheckAddress()
	}
	if role != spec.RoleWorker {
		return errors.New("only a worker can be direct")
	}
	// Proxies dial a direct worker's platform. Its address is only its key in Health, so either form will do.
	if _, err := netip.ParseAddrPort(m.Address); err != nil {
		if err := m.CheckAddress(); err != nil {
			return err
		}
	}
	if m.Platform.URL == "" && m.Platform.Service != "" {
		return nil
	}
	return spec.CheckURL(m.Platform.URL)
}

// checkProxy returns an error unless resources can be written for the proxy.
func checkProxy(proxy Proxy) error {
	if proxy.Role != RoleGateway && proxy.Role != RoleController {
		return errors.New("the node's metadata must give the role gateway or controller")
	}
	if _, err := netip.ParseAddrPort(proxy.Listen); err != nil {
		return fmt.Errorf("the node's listen address: %w", err)
	}
	if err := spec.CheckURL(proxy.Collector); proxy.Collector != "" && err != nil {
		return fmt.Errorf("the node's collector: %w", err)
	}
	return nil
}
