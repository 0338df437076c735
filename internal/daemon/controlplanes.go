package daemon

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"tappet/internal/store"
	"tappet/internal/util/atomicfile"
)

// controlPlanesFile lets a site start while Consul is out of reach.
type controlPlanesFile struct {
	Addresses []string `json:"addresses"`
}

// FollowControlPlanes publishes the addresses that were last on disk, and then those in Consul, until ctx ends.
// It keeps a few earlier ones: a control plane that stops just before the rest of its site has left Consul's list.
func (s *Self) FollowControlPlanes(ctx context.Context, publish func([]string)) {
	const maxKept = 8
	path := filepath.Join(s.StateDir, "control-planes.json")
	var known controlPlanesFile
	data, err := os.ReadFile(path)
	if err == nil {
		err = store.Decode(data, &known)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		s.Log.Warn("cannot read the control planes' last addresses", "error", err)
	}
	publish(known.Addresses)
	s.Consul.WatchControlPlanes(ctx, func(listed []string) {
		kept := slices.Clone(listed)
		for _, address := range known.Addresses {
			if len(kept) < maxKept && !slices.Contains(kept, address) {
				kept = append(kept, address)
			}
		}
		known.Addresses = kept
		publish(kept)
		data, err := store.Encode(known)
		if err == nil {
			err = atomicfile.Write(path, data, 0o600)
		}
		if err != nil {
			s.Log.Warn("cannot keep the control planes' addresses", "error", err)
		}
	})
}
