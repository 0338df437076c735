package daemon

import (
	"context"
	"errors"
	"io/fs"
	"log/slog"
	"slices"

	"tappet/discovery"
	"tappet/internal/store"
)

// controlPlanesFile lets a site start while Consul is out of reach.
type controlPlanesFile struct {
	Addresses []string `json:"addresses"`
}

// rememberedPeers keeps what other Peers find in a file.
type rememberedPeers struct {
	peers discovery.Peers
	path  string
	log   *slog.Logger
}

// WatchControlPlanes publishes the addresses that were last on disk, and then those in Consul, until ctx ends.
// It keeps a few earlier ones: a control plane that stops just before the rest of its site has left Consul's list.
func (r rememberedPeers) WatchControlPlanes(ctx context.Context, publish func([]string)) {
	const maxKept = 8
	var known controlPlanesFile
	if err := store.ReadFile(r.path, &known); err != nil && !errors.Is(err, fs.ErrNotExist) {
		r.log.Warn("cannot read the control planes' last addresses", "error", err)
	}
	publish(known.Addresses)
	r.peers.WatchControlPlanes(ctx, func(listed []string) {
		kept := slices.Clone(listed)
		for _, address := range known.Addresses {
			if len(kept) < maxKept && !slices.Contains(kept, address) {
				kept = append(kept, address)
			}
		}
		known.Addresses = kept
		publish(kept)
		if err := store.WriteFile(r.path, known); err != nil {
			r.log.Warn("cannot keep the control planes' addresses", "error", err)
		}
	})
}
