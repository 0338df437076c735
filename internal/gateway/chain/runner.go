// Package chain runs chains of functions, beside a gateway's Envoy.
//
// Each step is a call of its own through that Envoy, so the script places it, and a chain holds no slot between steps.
package chain

import (
	"context"
	"net"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"tappet/internal/observe/journal"
	"tappet/internal/protocol/wire"
	"tappet/internal/scheduling/schedule"
	"tappet/internal/spec"
)

// Runner is an http.Handler. It is safe for concurrent use.
type Runner struct {
	transport *http.Transport
	// held counts the bytes of the bodies between steps. From maxHeld, no new chain starts.
	held    atomic.Int64
	maxHeld int64
	journal *journal.Journal

	mu sync.Mutex
	// releases is oldest first. Envoy says which one it holds, so that a chain and its steps' routes come from the same
	// release.
	releases []*release
	learner  schedule.Learner
}

type release struct {
	version  int64
	catalog  *spec.Catalog
	pinsHash string
}

// New returns a runner that calls steps over these connections.
func New(
	dial func(ctx context.Context, network, address string) (net.Conn, error), maxHeld int64, calls *journal.Journal,
) *Runner {
	return &Runner{maxHeld: maxHeld, journal: calls, transport: &http.Transport{
		DialContext: dial, MaxIdleConnsPerHost: 1000, IdleConnTimeout: time.Minute, DisableCompression: true,
	}}
}

// Add takes a release.
func (r *Runner) Add(version int64, catalog *spec.Catalog) {
	const kept = 8
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, old := range r.releases {
		for name := range old.catalog.Functions {
			if _, listed := catalog.Functions[name]; !listed {
				r.learner.Forget(name)
			}
		}
	}
	earlier := slices.DeleteFunc(slices.Clone(r.releases), func(old *release) bool { return old.version >= version })
	added := &release{version, catalog, spec.HashChainPins(catalog.Functions)}
	r.releases = append(earlier[max(0, len(earlier)-kept):], added)
}

// releaseOf waits a little for a release that Envoy has heard of first.
// For a release that is no longer kept, it returns the oldest that is.
func (r *Runner) releaseOf(ctx context.Context, version int64) *release {
	const timeout = 3 * time.Second
	for began := time.Now(); ; time.Sleep(2 * time.Millisecond) {
		r.mu.Lock()
		releases := r.releases
		r.mu.Unlock()
		var newest *release
		for _, newest = range releases {
			if newest.version >= version {
				return newest
			}
		}
		if ctx.Err() != nil || time.Since(began) > timeout {
			return newest
		}
	}
}

func (r *Runner) learn(function string, took time.Duration) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.learner.Of(function).Duration.Add(took)
}

// expected is how long these steps should take, one after another.
func (r *Runner) expected(catalog *spec.Catalog, steps [][]string) (total time.Duration) {
	for _, step := range steps {
		var longest time.Duration
		for _, name := range step {
			r.mu.Lock()
			own := r.learner.Of(name).Duration.Value()
			r.mu.Unlock()
			longest = max(longest, own+r.expected(catalog, catalog.Functions[name].Chain))
		}
		total += longest
	}
	return total
}

func (r *Runner) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	name, path, _ := wire.SplitTarget(request.RequestURI)
	if request.Header.Get(wire.PrepareHeader) == "" {
		reply := r.record(w, request, name)
		defer reply.finish()
		w = reply
	}
	own := r.releaseOf(request.Context(), wire.Number(request.Header.Get(wire.VersionHeader)))
	switch {
	case own == nil:
		wire.NoWorker.Write(w, "the gateway has not been told of its chains yet")
	case len(own.catalog.Functions[name].Chain) == 0:
		wire.UnknownFunction.Write(w, "no chain has this name")
	case r.held.Load() >= r.maxHeld:
		wire.Overloaded.Write(w, "the gateway is out of memory for chains")
	case request.Header.Get(wire.PrepareHeader) != "":
		// It was no chain when that was asked, and must not run.
		w.WriteHeader(http.StatusNoContent)
	case request.Header.Get("Upgrade") != "":
		wire.BadRequest.Write(w, "a chain takes no WebSocket")
	default:
		c := &call{Runner: r, catalog: own.catalog, ownPins: own.pinsHash, request: request, w: w}
		c.pins.Store(own)
		c.serve(name, path)
	}
}
