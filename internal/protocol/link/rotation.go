package link

import (
	"math/rand/v2"
	"slices"
)

// Rotation picks the control plane to try next. Its zero value is ready.
//
// It remembers an address, not a position: the list changes while a link lasts,
// and trying a frozen control plane twice in a row takes longer than a rollout waits.
type Rotation struct {
	last string
}

// Next returns the address that follows the last one. The list must not be empty.
func (r *Rotation) Next(addresses []string) string {
	i := slices.Index(addresses, r.last)
	if i < 0 {
		// Starting anywhere spreads members over the control planes.
		i = rand.IntN(len(addresses))
	}
	r.last = addresses[(i+1)%len(addresses)]
	return r.last
}
