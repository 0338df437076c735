package model

import (
	"slices"

	"tappet/discovery"
	"tappet/internal/spec"
	"tappet/internal/spec/topologies"
	"tappet/policy"
)

// addManagement adds the walks to a platform's management API.
func (c compiler) addManagement(settings spec.Settings, members discovery.Topology, gatewayZone string) {
	platform := settings.Gateway.Management
	management := c.managementLeg(platform, "1")
	c.Gateway.Management = c.Gateway.addWalk(RelayPrefix, management)

	members.Workers = slices.DeleteFunc(slices.Clone(members.Workers), func(w discovery.Member) bool {
		return w.Platform == nil || w.Platform.Kind != spec.OpenWhisk
	})
	if platform.Kind != spec.OpenWhisk || len(members.Workers) == 0 {
		return
	}
	// The management platform comes first, since its 404 shows that the caller's key is good.
	// It also comes last, so that an activation which nobody has gets its 404.
	search := c.managementLeg(platform, "search")
	everyWorker, _ := policy.Parse()
	topology := topologies.ForScript(members, settings)
	for _, block := range everyWorker.Plan(policy.DefaultTag, &topology, gatewayZone).Stages[0].Blocks {
		search = append(search, c.walk(c.Gateway, block, pass{})...)
	}
	c.Gateway.Activations = c.Gateway.addWalk(RelayPrefix, append(search, management...))
}

// managementLeg passes requests on as they are. With the mode "search", a 404 counts as a refusal.
func (c compiler) managementLeg(platform *spec.Platform, mode string) Walk {
	const label = "management"
	offer := c.Gateway.directOffer(spec.Profile{Label: label, Platform: platform}, "", false)
	offer.Set("management", mode)
	return c.Gateway.addLeg(Leg{
		Pick: AtRandom, Endpoints: []Endpoint{{Label: label, Offer: offer.Encode(), Weight: 1, Direct: true}},
	})
}
