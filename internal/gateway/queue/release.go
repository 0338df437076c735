package queue

import (
	"cmp"
	"context"
	"time"

	"tappet/internal/spec"
)

// release is what the queue knows of the functions. Nobody changes one.
type release struct {
	version int64
	// catalog is nil until a control plane has sent one. Every function then has the defaults.
	catalog   *spec.Catalog
	callbacks []string
	// replaced is closed when there is a newer one.
	replaced chan struct{}
}

// SetRelease is not safe for concurrent use with itself.
func (q *Queue) SetRelease(version int64, catalog *spec.Catalog, config *spec.QueueConfig) {
	next := &release{version, catalog, cmp.Or(config, &spec.QueueConfig{}).Callbacks, make(chan struct{})}
	close(q.release.Swap(next).replaced)
	q.mu.Lock()
	q.index.retryAll()
	q.mu.Unlock()
	q.wakeUp()
}

// releaseAt waits a little for a release that Envoy has heard of first. It does so once, since a gateway that is cut
// off may never get it.
func (q *Queue) releaseAt(ctx context.Context, version int64) *release {
	current := q.release.Load()
	if current.version >= version || q.awaitedInVain.Load() >= version {
		return current
	}
	for timeout := time.After(2 * time.Second); current.version < version; current = q.release.Load() {
		select {
		case <-current.replaced:
		case <-ctx.Done():
			return current
		case <-timeout:
			q.awaitedInVain.Store(version)
			return current
		}
	}
	return current
}

// function returns a definition. Without a catalog, any name may be a function's.
func (r *release) function(name string) (f spec.Function, exists bool) {
	if r.catalog == nil {
		return f, true
	}
	if f, exists = r.catalog.Functions[name]; !exists {
		f, exists = r.catalog.Functions[spec.AnyFunction]
	}
	return f, exists
}

// projectOf is empty while there is no catalog.
func (r *release) projectOf(function string) string {
	if f, exists := r.function(function); exists && r.catalog != nil {
		return f.Owner()
	}
	return ""
}

func (r *release) async(function string) spec.Async {
	f, _ := r.function(function)
	return f.AsyncOrDefault()
}

func (r *release) maxBody() int64 {
	if r.catalog == nil {
		return spec.DefaultSettings().MaxBody
	}
	return r.catalog.MaxBody
}
