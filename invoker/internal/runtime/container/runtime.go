package container

import (
	"context"
	"io"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"time"

	"tappet/internal/spec"
	"tappet/invoker/internal/code"
	"tappet/invoker/internal/secret"
)

// Options connect a Runtime to its owner.
type Options struct {
	// Engine finds the worker's engine. It is first called when an image is needed, and again until it succeeds.
	Engine func(context.Context) (Engine, error)
	// Dir is where functions' relative paths start.
	Dir string
	// Worker returns what every container is told about its worker, and the worker's memory.
	Worker func() (env map[string]string, memory int64)
	// Output returns the place for what one instance prints.
	Output func(id spec.FunctionID) io.WriteCloser
	Vault  *secret.Vault
	Code   *code.Store
	// Prepared is how many functions have a container created ahead.
	Prepared int
	// LazyPull leaves a function's first pull to its first call.
	LazyPull bool
	// Pulled is called, with no lock held, when Servable may give another answer.
	Pulled func()
	Log    *slog.Logger
}

// Runtime is a pool.Runtime. It is safe for concurrent use.
type Runtime struct {
	options Options
	ctx     context.Context
	cancel  context.CancelFunc
	tasks   sync.WaitGroup

	finding sync.Mutex
	engine  Engine

	mu sync.Mutex
	// versions has, by function, each version that is wanted or in use.
	versions map[string][]*version
	// newest is what was last deployed, and served what the pool was last given.
	newest, served map[string]spec.Function
	instances      map[*instance]bool
	starting       int
	preparing      bool
}

// New returns a runtime that has touched nothing yet. It must be closed.
func New(options Options) *Runtime {
	r := &Runtime{options: options, versions: map[string][]*version{}, instances: map[*instance]bool{}}
	r.ctx, r.cancel = context.WithCancel(context.Background())
	return r
}

// briefPull is how long Update waits for new versions, so that one that is at hand is served as soon as it is deployed.
const briefPull = time.Second

// Update starts to pull the images of new versions.
func (r *Runtime) Update(functions map[string]spec.Function) {
	r.mu.Lock()
	r.newest = functions
	var replacements []<-chan struct{}
	for name, definition := range functions {
		if definition.Image == "" {
			continue
		}
		v := r.version(name, definition)
		replaces := r.canServe(name)
		v.definition = definition
		if v.image == nil && (replaces || !r.options.LazyPull) {
			pulled := r.pull(v)
			if replaces {
				replacements = append(replacements, pulled)
			}
		}
	}
	r.mu.Unlock()
	ctx, cancel := context.WithTimeout(r.ctx, briefPull)
	defer cancel()
	for _, pulled := range replacements {
		select {
		case <-pulled:
		case <-ctx.Done():
		}
	}
}

// canServe reports whether the version that the pool has can start without a pull.
func (r *Runtime) canServe(name string) bool {
	definition, served := r.served[name]
	v := r.find(name, definition)
	return served && (definition.Image == "" || v != nil && v.image != nil)
}

// Servable returns the functions for the pool:
// the newest, but with the old version of any whose image is still on its way.
func (r *Runtime) Servable() map[string]spec.Function {
	r.mu.Lock()
	defer r.mu.Unlock()
	servable := maps.Clone(r.newest)
	for name, definition := range servable {
		if v := r.find(name, definition); v != nil && v.pulling != nil && r.canServe(name) {
			servable[name] = r.served[name]
		}
	}
	r.served = servable
	for _, versions := range r.versions {
		for _, v := range slices.Clone(versions) {
			r.dropIfUnused(v)
		}
	}
	r.prepareSoon()
	return servable
}

// Status says, by function, how far each pull has come and why any failed.
func (r *Runtime) Status() (progress, problems map[string]string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	progress, problems = map[string]string{}, map[string]string{}
	for name, definition := range r.newest {
		switch v := r.find(name, definition); {
		case v == nil:
		case v.pulling != nil:
			progress[name] = v.describePull()
		case v.pullErr != nil:
			problems[name] = v.pullErr.Error()
		}
	}
	return progress, problems
}

// MemoryUsed returns, by function, the bytes that its containers really take, where the engine tells.
func (r *Runtime) MemoryUsed() map[string]int64 {
	r.mu.Lock()
	instances := slices.Collect(maps.Keys(r.instances))
	r.mu.Unlock()
	used := map[string]int64{}
	for _, i := range instances {
		if bytes := i.MemoryUsed(); bytes > 0 {
			used[i.version.name] += bytes
		}
	}
	return used
}

// Prepared lists the functions that have a container waiting.
func (r *Runtime) Prepared() (functions []string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for name, definition := range r.served {
		if v := r.find(name, definition); v != nil && v.spare != nil {
			functions = append(functions, name)
		}
	}
	return functions
}

// Close must be called after every instance has been stopped.
func (r *Runtime) Close() {
	r.mu.Lock()
	r.cancel()
	r.newest = nil
	r.mu.Unlock()
	r.Servable()
	r.tasks.Wait()
	if r.engine != nil {
		if err := r.engine.Close(); err != nil {
			r.options.Log.Error("containers were left behind", "error", err)
		}
	}
}

func (r *Runtime) findEngine(ctx context.Context) (Engine, error) {
	r.finding.Lock()
	defer r.finding.Unlock()
	if r.engine == nil {
		engine, err := r.options.Engine(ctx)
		if err != nil {
			return nil, err
		}
		r.engine = engine
	}
	return r.engine, nil
}
