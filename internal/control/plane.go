// Package control is the control plane: it follows the store and the topology, and rolls each change out in order.
//
// One goroutine, the loop, owns the state. Every input posts an event to it. After each batch of events the loop
// refreshes the roster, advances the rollout, and publishes an immutable snapshot, which all other goroutines read.
// Whatever is slow has a goroutine of its own, and posts its result: parsing a release, writing to disk,
// judging invariants and allocating. Envoy's configuration is compiled on the streams that need it.
//
// Control planes with the same inputs make the same generations, and share their members' acks. So rollouts need no
// leader. Only the allocation has one.
package control

import (
	"context"
	"log/slog"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"tappet/discovery"
	"tappet/internal/code/blobs"
	"tappet/internal/control/lastgood"
	"tappet/internal/control/release"
	"tappet/internal/control/rollout"
	"tappet/internal/control/roster"
	"tappet/internal/control/server"
	"tappet/internal/control/snapshot"
	"tappet/internal/pki"
	"tappet/internal/pki/seal"
	"tappet/internal/protocol/admin"
	"tappet/internal/spec"
	"tappet/internal/store"
	"tappet/internal/store/ledger"
	"tappet/policy"
)

// Options describe one control plane.
type Options struct {
	Store store.Store
	// Source gives the topology. If it is nil, whoever joins is a member.
	Source discovery.Source
	// SourceKnowsHealth is false if members are healthy for as long as they have a link.
	SourceKnowsHealth bool
	// Service follows a service of direct workers, from its last known state. It is nil without Consul.
	Service func(name string, last discovery.Topology) discovery.Source
	// Peers finds all control planes. It is nil if this is the only one.
	Peers discovery.Peers
	// Address is this control plane's own among those.
	Address string
	// Profile and TappetVersion are for the status.
	Profile       spec.Profile
	TappetVersion string
	// Supervised is for "tappet up", which then uses Plane.Supervisor.
	Supervised bool
	// Code keeps what functions ship. Without it, a release that ships any is refused.
	Code *blobs.Store
	// StateDir is for the roll of workers and the log of actions. Without one, neither is kept.
	StateDir   string
	SecretsKey seal.KeyFile
	// MemberLifetime is how long the certificate of a member that joins lasts.
	MemberLifetime time.Duration
	// LastGood may be nil.
	LastGood    *lastgood.File
	Credentials *pki.Credentials
	Log         *slog.Logger
	Metrics     prometheus.Registerer
}

func (o Options) mode() roster.Mode {
	return roster.Mode{NoSource: o.Source == nil, SourceKnowsHealth: o.SourceKnowsHealth, Supervised: o.Supervised}
}

func (o Options) self() roster.Self {
	process := admin.Process{TappetVersion: o.TappetVersion, Expiries: o.Credentials.Expiries()}
	return roster.Self{Label: o.Profile.Label, Zone: o.Profile.Zone, Process: process}
}

func (o Options) atStart() lastgood.State {
	if o.LastGood == nil {
		return lastgood.State{}
	}
	return o.LastGood.AtStart
}

// Plane is safe for concurrent use.
type Plane struct {
	options  Options
	loop     *loop
	server   *server.Server
	metrics  *metrics
	preparer release.Preparer
	absences absences
	// These are nil without a state folder.
	roll    *ledger.Roll
	actions *ledger.Actions
	// rejoined is set once awaitRejoin has returned.
	started  time.Time
	rejoined atomic.Bool
}

// New returns a control plane that does nothing until it is served.
func New(options Options) *Plane {
	p := &Plane{options: options, loop: newLoop(options), started: time.Now()}
	p.metrics = newMetrics(p.Status)
	options.Metrics.MustRegister(p.metrics)
	if options.StateDir != "" {
		p.roll = ledger.OpenRoll(options.StateDir, options.Log)
		p.actions = ledger.OpenActions(options.StateDir)
	}
	p.server = server.New(server.Options{
		Certifier: certifier{p}, AnswerOwn: p.answerOwn,
		Loop: p.loop, Credentials: options.Credentials, Log: options.Log, Code: options.Code, CallFailed: p.metrics.failed,
		CredentialsChecked: func(worker string, rejected bool) {
			p.loop.post(func(s *state) { s.setRejected(worker, rejected) })
		},
	})
	return p
}

// Serve runs the control plane on a listener for proxies, invokers and peers, until ctx ends or the listener fails.
func (p *Plane) Serve(ctx context.Context, listener net.Listener) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	served := make(chan error, 1)
	go func() {
		served <- p.server.Serve(listener)
		stop()
	}()

	var tasks sync.WaitGroup
	tasks.Go(func() { p.followStore(ctx) })
	tasks.Go(func() { p.followSource(ctx) })
	tasks.Go(func() { p.rememberControllers(ctx) })
	tasks.Go(func() { p.expireForgotten(ctx) })
	tasks.Go(func() { p.judgeInvariants(ctx) })
	tasks.Go(func() { p.allocate(ctx) })
	tasks.Go(func() { p.driveRollouts(ctx) })
	tasks.Go(func() { p.resolveLate(ctx) })
	tasks.Go(func() { p.keepCode(ctx) })
	tasks.Go(func() { p.keepRoll(ctx) })
	tasks.Go(func() { p.noteAbsences(ctx) })
	tasks.Go(func() { compileAhead(ctx, p.loop.state.applied) })
	if p.options.Peers != nil {
		tasks.Go(func() { p.server.FollowPeers(ctx, p.options.Peers, p.options.Address) })
	}
	// The loop ends before the streams do. Otherwise it would take every member for gone, and tell the proxies so.
	p.loop.run(ctx, p.server.XDS, p.observeRollout)
	tasks.Wait()
	p.server.Stop()
	return <-served
}

func (p *Plane) followSource(ctx context.Context) {
	if p.options.Source == nil {
		return
	}
	p.options.Source.Watch(ctx, func(found discovery.Topology) {
		normal := found.Normalized()
		p.loop.post(func(s *state) { s.setDiscovered(normal) })
	})
}

func (p *Plane) observeRollout(g *rollout.Generation, took time.Duration) {
	p.metrics.rollouts.Observe(took.Seconds())
	p.options.Log.Debug("rolled out", "version", g.Release.Version, "generation", g.ID, "took", took)
}

// Status describes the whole system, as far as this control plane and its peers can see it.
func (p *Plane) Status() admin.Status { return p.loop.Snapshot().Status() }

// Await returns the status once it satisfies done, or the last one with an error when ctx ends.
func (p *Plane) Await(ctx context.Context, done func(admin.Status) bool) (status admin.Status, err error) {
	_, err = p.loop.await(ctx, func(s *snapshot.Snapshot) bool {
		status = s.Status()
		return done(status)
	})
	return status, err
}

// InPlace returns the newest generation's release, its script, and the topology that the script is applied to.
// It needs no store, and its release is nil until there is a generation.
func (p *Plane) InPlace() (*store.Release, *policy.Script, policy.Topology) {
	g := p.loop.Snapshot().Target
	if g == nil {
		return nil, nil, policy.Topology{}
	}
	return g.Release.Release, g.Script, g.Config.Topology()
}

// KeepsDeadInPlans reports whether a member that has died stays in the topology, as it does in Consul.
func (p *Plane) KeepsDeadInPlans() bool { return p.options.Source != nil && !p.options.Supervised }
