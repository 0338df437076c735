// Package invoker is a worker: it accepts or refuses the calls that proxies offer it, and runs those that it accepts.
//
// A refusal is a promise that nothing ran. Every other reply ends the call.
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
	"tappet/invoker/internal/forward"
	"tappet/invoker/internal/host/load"
	"tappet/invoker/internal/host/resident"
	"tappet/invoker/internal/pool"
	"tappet/invoker/internal/probe"
	"tappet/invoker/internal/runtime/container"
	"tappet/invoker/internal/runtime/platform"
	"tappet/invoker/internal/runtime/process"
	"tappet/invoker/internal/secret"
)

// Options describe one worker.
type Options struct {
	Profile spec.Profile
	// Dir is where commands run.
	Dir string
	// StateDir is for the worker's own files, which outlast a restart.
	StateDir string
	// Output takes each line that a function prints.
	Output  func(function, line string)
	Log     *slog.Logger
	Metrics prometheus.Registerer
	// Tracer may be nil.
	Tracer trace.Tracer
	// Containers says how images are run.
	Containers ContainerOptions
}

// Invoker is an http.Handler. It is safe for concurrent use.
type Invoker struct {
	log        *slog.Logger
	tracer     trace.Tracer
	dir        string
	emit       func(function, line string)
	stop       context.CancelFunc
	meter      *load.Meter
	gate       *admission.Gate
	pool       *pool.Pool
	containers *container.Runtime
	trimmer    resident.Trimmer
	sweeping   sync.WaitGroup
	prober     probe.Prober
	usage      usage
	started    time.Time
	spool      forward.Spool
	metrics    *metrics
	journal    journal.Journal

	// updating orders the writers of view.
	updating sync.Mutex
	view     atomic.Pointer[view]
}

// view is what a call needs to know of the worker. Nobody changes one that is in use.
type view struct {
	profile spec.Profile
	catalog *spec.Catalog
	tags    map[string]bool
	// folded has each function's name by its lower case, and aliases the function for which each other name stands.
	folded, aliases map[string]string
	costs           *costs.Model
	// allocated says that the allocator is at work.
	allocated bool
	// front is nil unless the worker stands for a platform.
	front *platform.Front
}

// New returns an invoker that knows no function yet. It must be closed.
func New(options Options) *Invoker {
	ctx, stop := context.WithCancel(context.Background())
	inv := &Invoker{
		started: time.Now(),
		log:     options.Log,
		tracer:  options.Tracer,
		dir:     options.Dir,
		emit:    options.Output,
		stop:    stop,
		meter:   load.NewMeter(ctx),
		trimmer: resident.NewTrimmer(),
	}
	inv.gate = admission.NewGate(inv.cpuPercent)
	inv.containers = inv.newContainers(options)
	inv.metrics = newMetrics(options.Profile.Label, inv.Load, inv.containers)
	commands := process.New(options.Dir, options.StateDir, inv.environment, inv.output)
	inv.pool = pool.New(pool.Options{
		Runtime:   runtimes{command: commands, image: inv.containers},
		MaxStarts: 2 * runtime.NumCPU(), Log: options.Log, RoomChanged: inv.gate.RoomChanged, Started: inv.metrics.started,
	})
	inv.Update(options.Profile, &spec.Catalog{Scheduling: schedule.Default()})
	options.Metrics.MustRegister(inv.metrics)
	return inv
}

// Update sets the worker's capacity and its functions. Calls under way finish as they began. The label cannot change.
func (inv *Invoker) Update(profile spec.Profile, catalog *spec.Catalog) {
	inv.updating.Lock()
	defer inv.updating.Unlock()
	profile.Slots = cmp.Or(profile.Slots, spec.DefaultSlots)
	profile.Memory = cmp.Or(profile.Memory, load.Memory())
	profile.CPU = cmp.Or(profile.CPU, load.CPUs())
	next := &view{
		profile: profile, catalog: catalog, tags: map[string]bool{}, front: inv.frontFor(profile.Platform, inv.view.Load()),
	}
	next.folded, next.aliases = foldedNames(catalog.Functions), spec.Aliases(catalog.Functions)
	for _, tag := range catalog.Tags {
		next.tags[tag] = true
	}
	next.allocated = spec.Allocated(catalog.Functions)
	// The control plane has checked the costs. One that this invoker cannot read is unknown.
	next.costs, _ = costs.New(catalog.Functions, catalog.Services, cmp.Or(inv.view.Load(), next).costs)
	inv.prober.Set(next.costs.Measured(next.own()), profile)
	if previous := inv.view.Swap(next); previous != nil {
		inv.metrics.forget(previous, next)
	}
	inv.gate.SetLimits(admission.Limits{
		Slots: profile.Slots, Queue: catalog.Queue, Memory: profile.Memory, Scheduling: catalog.Scheduling,
	})
	inv.pool.SetScheduling(catalog.Scheduling)
	inv.containers.Update(next.own())
	inv.updatePool()
}

// updatePool needs updating to be held.
func (inv *Invoker) updatePool() {
	profile := inv.view.Load().profile
	inv.pool.Update(pool.Room{Memory: profile.Memory, CPU: profile.CPU}, inv.containers.Servable())
}

func (inv *Invoker) pulled() {
	inv.trimmer.Soon()
	inv.updating.Lock()
	defer inv.updating.Unlock()
	inv.updatePool()
}

// Allot carries out what the allocator has decided. If it is not told again in time, the invoker goes on by itself.
func (inv *Invoker) Allot(allocation *spec.Allocation) { inv.pool.Allot(allocation) }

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
func (inv *Invoker) Load() spec.Load {
	running, queued := inv.gate.Counts()
	v, status := inv.view.Load(), inv.pool.Status()
	progress, problems := inv.containers.Status()
	maps.Copy(problems, status.Problems)
	if v.front != nil && v.front.Trouble() != "" {
		problems[spec.AnyFunction] = v.front.Trouble()
	}
	var functions map[string]spec.Usage
	if v.allocated {
		functions = inv.usage.report(v.catalog.Functions, inv.pool.Instances())
	}
	return spec.Load{
		Running:    running,
		Queued:     queued,
		Slots:      v.profile.Slots,
		CPUPercent: inv.cpuPercent(),
		MemoryUsed: status.Used.Memory,
		Memory:     v.profile.Memory,
		Instances:  status.Instances,
		Problems:   problems,
		Progress:   progress,
		Latencies:  inv.prober.Latencies(),
		CPUs:       v.profile.CPU,
		Functions:  functions,
		Uptime:     time.Since(inv.started),
	}
}

// Close stops every function's instances.
func (inv *Invoker) Close() {
	inv.gate.SetDraining(true)
	inv.frontFor(nil, inv.view.Load())
	inv.prober.Set(nil, spec.Profile{})
	inv.pool.Close()
	inv.containers.Close()
	inv.sweeping.Wait()
	inv.trimmer.Stop()
	inv.stop()
}

func (inv *Invoker) environment() map[string]string {
	profile := inv.view.Load().profile
	return map[string]string{"TAPPET_WORKER": profile.Label, "TAPPET_ZONE": profile.Zone}
}

func (inv *Invoker) output(function string, secrets secret.Set) io.WriteCloser {
	hide := secrets.Hider()
	return child.Lines(func(line string) { inv.emit(function, hide(line)) })
}
