package control

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"reflect"
	"sync"
	"time"

	"tappet/discovery"
	"tappet/internal/store"
	"tappet/internal/util/atomicfile"
)

// Cache is the last good state, kept on disk so that a control plane can start while Consul is out of reach.
// Its fields are what was there at the start.
type Cache struct {
	record

	path string
	// mu orders the writers, and version is that of the newest release written.
	mu      sync.Mutex
	version int64
}

// record is the content of a Cache.
type record struct {
	State    store.State                   `json:"state"`
	Topology discovery.Topology            `json:"topology"`
	Services map[string]discovery.Topology `json:"services,omitempty"`
}

// OpenCache reads the file, if there is one.
func OpenCache(path string) (*Cache, error) {
	cache := &Cache{path: path}
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return cache, nil
	}
	if err == nil {
		err = store.Decode(data, &cache.record)
	}
	if err != nil {
		return nil, fmt.Errorf("read the last good state in %s: %w (to start without it, move the file away)", path, err)
	}
	return cache, nil
}

func (c *Cache) write(next record) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if next.State.Version() < c.version {
		return nil
	}
	c.version = next.State.Version()
	data, err := store.Encode(next)
	if err != nil {
		return err
	}
	return atomicfile.Write(c.path, data, 0o600)
}

// keepRecords does the slow writing that follows from the loop's decisions, so that the loop never waits for it.
func (p *Plane) keepRecords(ctx context.Context) {
	var written record
	var complained [2]bool
	for ctx.Err() == nil {
		select {
		case <-time.After(tick):
		case <-ctx.Done():
		}
		next, zones, known := p.records()
		if !known {
			continue
		}
		var errs [2]error
		if cache := p.options.Cache; cache != nil && !reflect.DeepEqual(next, written) {
			errs[0] = cache.write(next)
			if errs[0] == nil {
				written = next
			}
		}
		if len(zones) > 0 && ctx.Err() == nil {
			errs[1] = p.rememberControllers(ctx, zones)
		}
		for i, what := range []string{"the last good state on disk", "the controllers' zones in the store"} {
			if errs[i] != nil && !complained[i] && ctx.Err() == nil {
				p.options.Log.Error("cannot keep "+what, "error", errs[i])
			}
			complained[i] = errs[i] != nil
		}
	}
}

// writeAhead puts a new release on disk before anybody is given it, so that no restart can go back on it.
// A failure is left for keepRecords to report. Without discovery, the store itself is on this disk.
func (p *Plane) writeAhead() {
	if p.options.Cache != nil && p.options.Source != nil {
		_ = p.options.Cache.write(p.lastGood())
	}
}

func (p *Plane) lastGood() record {
	good := record{State: store.State{Marks: p.stored.Marks}, Topology: *p.discovered}
	good.Services = map[string]discovery.Topology{}
	for name, s := range p.services {
		if s.topology != nil {
			good.Services[name] = *s.topology
		}
	}
	if release := p.target.release.Release; release != nothingApplied {
		good.State.Release = release
	}
	if p.options.Source == nil {
		for role, members := range byRole(&good.Topology) {
			*members = p.withJoined(role, nil, new([]string))
		}
		good.Topology = good.Topology.Sorted()
	}
	return good
}

// records returns what belongs in the cache, and the controllers whose zones the store does not have.
func (p *Plane) records() (good record, zones map[string]string, known bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.target == nil {
		return good, nil, false
	}
	zones = map[string]string{}
	for _, c := range p.topology.Controllers {
		zone, has := p.stored.Marks.ControllerZones[c.Label]
		if c.Healthy && (!has || zone != c.Zone) && !p.options.Supervised && !p.topology.Stale {
			zones[c.Label] = c.Zone
		}
	}
	return p.lastGood(), zones, true
}

func (p *Plane) rememberControllers(ctx context.Context, zones map[string]string) error {
	ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
	defer cancel()
	return p.options.Store.Mark(ctx, func(marks *store.Marks) {
		if marks.ControllerZones == nil {
			marks.ControllerZones = map[string]string{}
		}
		maps.Copy(marks.ControllerZones, zones)
	})
}
