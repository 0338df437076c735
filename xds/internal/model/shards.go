package model

import (
	"slices"

	"tappet/policy"
)

// To find a hashed leg's next member, Envoy draws again past each one that it has tried, and searches the list of those
// for every draw. Going through a whole leg so costs the cube of its size, which shows from several hundred members on.
const (
	largestLeg = 512
	sampleSize = 64
	shardSize  = 128
)

// isLarge reports whether the nodes are too many workers for one leg to go through.
// A controller's walk over the first release's workers must keep the name that it has in that release.
func (c compiler) isLarge(nodes []policy.Node) bool {
	return len(nodes) > largestLeg && !slices.ContainsFunc(nodes, func(n policy.Node) bool {
		return n.Offer == nil || n.Offer.Controller != "" && !c.workers[n.Offer.Worker].Current
	})
}

// inShards tries a sample of a large set by its strategy, and then all of it, one small leg after another.
func (c compiler) inShards(proxy *Proxy, n policy.Node, p pass) Walk {
	var walk Walk
	// The last pass finds few workers with room, so their order matters little.
	if !p.last {
		walk = append(c.warmFirst(proxy, n, p), proxy.addLeg(c.leg(n.Order, n.Children, p))...)
	}
	for shard := range slices.Chunk(n.Children, shardSize) {
		walk = append(walk, proxy.addLeg(c.leg(policy.Random, shard, p))...)
	}
	return walk
}
