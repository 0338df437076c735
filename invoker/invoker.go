// Package invoker implements a worker. It accepts or refuses the calls that proxies offer it, and runs those that it
// accepts.
//
// Make an Invoker with New, give it functions with Update, and serve it with NewServer. A call is an HTTP request to
// FunctionPrefix and a function's name, with an Offer in OfferHeader. A reply with RefusedHeader promises that nothing
// ran, unless the function is idempotent. Every other reply ends the call.
package invoker

import (
	"cmp"
	"context"
	"io"
	"log/slog"
	"maps"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"go.opentelemetry.io/otel/trace"

	"tappet/internal/observe/journal"
	"tappet/internal/scheduling/costs"
	"tappet/internal/scheduling/schedule"
	"tappet/internal/spec"
	"tappet/internal/util/child"
	"tappet/invoker/internal/admission"
	"tappet/invoker/internal/code"
	"tappet/invoker/internal/forward"
	"tappet/invoker/internal/host/load"
	"tappet/invoker/internal/host/resident"
	"tappet/invoker/internal/pool"
	"tappet/invoker/internal/probe"
	"tappet/invoker/internal/revision"
	"tappet/invoker/internal/runtime/container"
	"tappet/invoker/internal/runtime/platform"
	"tappet/invoker/internal/runtime/process"
	"tappet/invoker/internal/secret"
)

// Options describe one worker. Only Profile.Label is required.
type Options struct {
	Profile Profile
	// Dir is where commands run.
	Dir string
	// StateDir is for the worker's own files, which outlast a restart. It may be empty.
	StateDir string
	// Output takes each line that a function prints. By default the lines go to Log.
	Output func(function, line string)
	// Log defaults to slog.Default().
	Log *slog.Logger
	// Metrics may be nil, and then none are published.
	Metrics prometheus.Registerer
	// Tracer may be nil.
	Tracer trace.Tracer
	// Containers says how images are run.
	Containers ContainerOptions
	// Deploys may be nil. With it, a changed function's old revision serves until the new one has started once.
	Deploys *DeployOptions
}

// Invoker is an http.Handler. It is safe for concurrent use.
type Invoker struct {
	log        *slog.Logger
	tracer     trace.Tracer
	dir        string
	emit       func(project, function, revision, line string)
	count      func(project, function, revision, tag string, calls int64)
	vault      *secret.Vault
	stop       context.CancelFunc
	meter      *load.Meter
	gate       *admission.Gate
	pool       *pool.Pool
	containers *container.Runtime
	code       *code.Store
	keeper     *revision.Keeper
	lazyPull   bool
	trimmer    resident.Trimmer
	sweeping   sync.WaitGroup
	prober     probe.Prober
	usage      usage
	started    time.Time
	spool      forward.Spool
	minSpool   int64
	metrics    *metrics
	journal    journal.Journal
	// background counts the calls from gateways' queues.
	background atomic.Int64
	// grants has each *grant that awaits its call, by its ticket's id.
	grants sync.Map
	// lapses has when each room last left a grant unclaimed, for as long as its older tickets may stand.
	lapses sync.Map

	// unrotated says, by function, why its instances still have an old secret.
	unrotated atomic.Pointer[map[string]string]
	// resolved has the revision.Job that looks up each image, by attempt and name.
	resolved sync.Map

	// updating serializes the writers of view, and guards canaries, which is by key in the pool.
	updating sync.Mutex
	view     atomic.Pointer[view]
	canaries map[string]spec.Function
	// reselect wakes followChecks, and following waits for its end, and that of followSecrets.
	reselect  chan struct{}
	following sync.WaitGroup
}

// view is an immutable snapshot of the worker's configuration.
type view struct {
	profile spec.Profile
	catalog *spec.Catalog
	tags    map[string]bool
	// folded has each function's name by its lower case, and aliases the function for which each other name stands.
	folded, aliases map[string]string
	costs           *costs.Model
	// allocated says that the allocator sizes some function.
	allocated bool
	// former has the larger values of max_body that a gateway may still hold.
	former []formerMaxBody
	// front is nil unless the worker stands for a platform.
	front *platform.Front
	// splits has the functions that are rolling. platformRevisions is empty without a front.
	splits            map[string]*revision.Split
	platformRevisions map[string]string
}

// New returns an invoker that knows no function yet. It must be closed.
func New(options Options) *Invoker {
	options.Log = cmp.Or(options.Log, slog.Default())
	deploys := cmp.Or(options.Deploys, &DeployOptions{})
	ctx, stop := context.WithCancel(context.Background())
	inv := &Invoker{
		started:  time.Now(),
		log:      options.Log,
		tracer:   options.Tracer,
		dir:      options.Dir,
		emit:     emitter(options, deploys),
		count:    deploys.Count,
		vault:    secret.NewVault(options.Dir),
		lazyPull: options.Containers.LazyPull,
		reselect: make(chan struct{}, 1),
		stop:     stop,
		meter:    load.NewMeter(ctx),
		trimmer:  resident.NewTrimmer(),
		minSpool: minSpool,
	}
	inv.gate = admission.NewGate(inv.cpuPercent)
	inv.code = inv.newCodeStore(options, deploys)
	inv.containers = inv.newContainers(options)
	inv.metrics = newMetrics(options.Profile.Label, inv.Load, inv.containers)
	commands := process.New(options.Dir, options.StateDir, inv.environment, inv.output, inv.code, inv.vault)
	inv.keeper = revision.New(revision.Options{
		Runtime:  runtimes{commands, inv.containers, inv.code, func() Profile { return inv.view.Load().profile }},
		Enabled:  options.Deploys != nil,
		Lazy:     inv.lazyPull,
		StateDir: options.StateDir,
		Runs:     func(name string) bool { return inv.pool.Runs(name) },
		Changed:  inv.reselectSoon,
		Log:      options.Log,
	})
	inv.pool = pool.New(pool.Options{
		Runtime:     inv.keeper,
		MaxStarts:   2 * runtime.NumCPU(),
		Log:         options.Log,
		RoomChanged: inv.gate.RoomChanged,
		Busy:        func() bool { return inv.meter.Percent() >= 90 },
		Started:     inv.metrics.started,
	})
	inv.Update(options.Profile, &spec.Catalog{Scheduling: schedule.Default()})
	inv.following.Go(func() { inv.followChecks(ctx, deploys.Changed) })
	inv.following.Go(func() { inv.followSecrets(ctx) })
	if options.Metrics != nil {
		options.Metrics.MustRegister(inv.metrics)
	}
	return inv
}

// Update sets the worker's capacity and its functions. Calls under way finish as they began. The label cannot change.
// The catalog must not be modified afterwards.
func (inv *Invoker) Update(profile Profile, catalog *Catalog) {
	inv.updating.Lock()
	defer inv.updating.Unlock()
	profile.Slots = cmp.Or(profile.Slots, spec.DefaultSlots)
	profile.Memory = cmp.Or(profile.Memory, load.Memory())
	profile.CPU = cmp.Or(profile.CPU, load.CPUs())
	previous := inv.view.Load()
	next := &view{
		profile:   profile,
		catalog:   catalog,
		tags:      map[string]bool{},
		folded:    foldedNames(catalog.Functions),
		aliases:   spec.Aliases(catalog.Functions),
		allocated: spec.Allocated(catalog.Functions),
		front:     inv.frontFor(profile.Platform, previous),
	}
	if previous != nil {
		next.former = previous.formerMaxBodies(catalog.MaxBody, time.Now())
	}
	next.indexRevisions(previous)
	for _, tag := range catalog.Tags {
		next.tags[tag] = true
	}
	// The control plane has checked the costs. One that this invoker cannot read is unknown.
	next.costs, _ = costs.New(catalog.Functions, catalog.Services, cmp.Or(previous, next).costs)
	inv.prober.Set(next.costs.Measured(next.own()), profile)
	inv.view.Store(next)
	if previous != nil {
		inv.metrics.forget(previous, next)
	}
	inv.gate.SetLimits(admission.Limits{
		Slots: profile.Slots, Queue: catalog.Queue, Memory: profile.Memory, Scheduling: catalog.Scheduling,
	})
	inv.pool.SetScheduling(catalog.Scheduling)
	inv.pool.AddRemoved(catalog.FormerSteps)
	inv.selectRevisions()
}

func (inv *Invoker) pulled() {
	inv.trimmer.Soon()
	inv.updating.Lock()
	defer inv.updating.Unlock()
	inv.updatePool()
}

// Allot applies the allocator's decision. Unless it is renewed, it expires, and the invoker scales by itself again.
func (inv *Invoker) Allot(allocation *Allocation) { inv.pool.Allot(allocation) }

// SetDraining makes the invoker refuse new calls, or take them again.
func (inv *Invoker) SetDraining(draining bool) { inv.gate.SetDraining(draining) }

// AwaitIdle returns when no call is running or queued, WebSockets included, or when ctx ends.
func (inv *Invoker) AwaitIdle(ctx context.Context) {
	for ctx.Err() == nil {
		if running, queued := inv.gate.Counts(); running+queued == 0 {
			return
		}
		time.Sleep(10 * time.Millisecond)
	}
}

// Load describes the worker now.
func (inv *Invoker) Load() Load {
	running, queued := inv.gate.Counts()
	v := inv.view.Load()
	status := inv.pool.Status()
	progress, problems := inv.containers.Status()
	if unrotated := inv.unrotated.Load(); unrotated != nil {
		maps.Copy(problems, *unrotated)
	}
	maps.Copy(problems, status.Problems)
	if v.front != nil && v.front.Trouble() != "" {
		problems[spec.AnyFunction] = v.front.Trouble()
	}
	var credentials string
	if v.front != nil {
		credentials = v.front.CredentialsProblem()
	}
	var functions map[string]spec.Usage
	if v.allocated {
		functions = inv.usage.report(v.catalog.Functions, inv.pool.Instances())
	}
	load := Load{
		Running:     running,
		Queued:      queued,
		Slots:       v.profile.Slots,
		CPUPercent:  inv.cpuPercent(),
		MemoryUsed:  status.Used.Memory,
		Memory:      v.profile.Memory,
		Instances:   status.Instances,
		Problems:    problems,
		Progress:    progress,
		Credentials: credentials,
		Latencies:   inv.prober.Latencies(),
		CPUs:        v.profile.CPU,
		Functions:   functions,
		Uptime:      time.Since(inv.started),
		Revisions:   status.Revisions,
	}
	inv.describeRevisions(v, &load)
	return load
}

// Close stops every function's instances.
func (inv *Invoker) Close() {
	inv.gate.SetDraining(true)
	inv.frontFor(nil, inv.view.Load())
	inv.prober.Set(nil, spec.Profile{})
	inv.stop()
	inv.following.Wait()
	inv.pool.Close()
	inv.keeper.Close()
	inv.containers.Close()
	inv.code.Close()
	inv.sweeping.Wait()
	inv.trimmer.Stop()
}

func (inv *Invoker) environment() map[string]string {
	profile := inv.view.Load().profile
	return map[string]string{"TAPPET_WORKER": profile.Label, "TAPPET_ZONE": profile.Zone}
}

func emitter(options Options, deploys *DeployOptions) func(project, function, revision, line string) {
	switch {
	case deploys.Output != nil:
		return deploys.Output
	case options.Output != nil:
		return func(_, function, _, line string) { options.Output(function, line) }
	}
	return func(_, function, revision, line string) {
		options.Log.Info("output", "function", function, "text", line, "revision", revision)
	}
}

func (inv *Invoker) output(id spec.FunctionID) io.WriteCloser {
	hide := inv.vault.Hider(id.Name)
	return child.Lines(func(line string) {
		line = hide(line)
		inv.keeper.Printed(id, line)
		inv.emit(id.Project, id.Name, id.Revision, line)
	})
}
