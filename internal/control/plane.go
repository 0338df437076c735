// Package control is the control plane: it follows the store and the topology, and rolls each change out in order.
//
// Every input only records what it learned and wakes one loop, which does all the deciding. Control planes
// that have the same inputs make the same generations, and share their members' acknowledgements,
// so none leads in that.
package control

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"tappet/discovery"
	"tappet/internal/analysis/proof"
	"tappet/internal/control/allocate"
	"tappet/internal/pki"
	"tappet/internal/spec"
	"tappet/internal/store"
	"tappet/xds"
)

// Options describe one control plane.
type Options struct {
	Store store.Store
	// Source gives the topology. If it is nil, whoever joins is a member.
	Source discovery.Source
	// Service follows a service of direct workers, from its last known state. It is nil without Consul.
	Service func(name string, last discovery.Topology) discovery.Source
	// Supervised is for "tappet up". Its members are on this machine, so one that has no link is down,
	// and a controller that it removes is meant to be forgotten.
	Supervised bool
	// SourceKnowsHealth is false if members are healthy for as long as they have a link.
	SourceKnowsHealth bool
	// Peers follows the addresses of all control planes until ctx ends. It is nil if this is the only one.
	Peers func(ctx context.Context, publish func([]string))
	// Address is this control plane's own among those.
	Address string
	// Cache keeps the last good state. It may be nil.
	Cache       *Cache
	Credentials *pki.Credentials
	Log         *slog.Logger
	Metrics     prometheus.Registerer
}

// Plane is safe for concurrent use.
type Plane struct {
	options Options
	xds     *xds.Server
	metrics *metrics
	wake    chan struct{}
	inputs  sync.WaitGroup

	mu sync.Mutex
	// stored and discovered are the inputs. They are nil until they are known.
	stored     *store.State
	discovered *discovery.Topology
	services   map[string]*service
	// holds counts callers that are in the middle of changing both.
	holds    int
	profiles map[memberName]spec.Profile
	// dismissed says since when each address has been left out.
	dismissed map[string]time.Time
	roster    roster
	// complaints says when each peer was last turned away.
	complaints map[string]time.Time

	// newest is the last release that can be served. If that is not the one last considered, refused says why.
	considered *store.Release
	newest     *release
	refused    string
	// release becomes the newest once the services that it names are known.
	release *release
	// topology is what the inputs and the roster come to.
	topology discovery.Topology
	// stepped is the stored state that went into it.
	stepped *store.State
	target  *generation
	rollout rollout

	// canAllocate says that we have seen enough of the load. allocated is our last round, while we lead.
	canAllocate bool
	allocated   *allocate.Result

	// verdicts are on the invariants of the target.
	verdicts []proof.Result

	// orders fires when members may have new orders, news when peers should hear from us, and progress after each step.
	orders, news, progress signal
}

// New returns a control plane that does nothing until it is run.
func New(options Options) *Plane {
	p := &Plane{
		options:    options,
		wake:       make(chan struct{}, 1),
		roster:     newRoster(),
		rollout:    newRollout(),
		complaints: map[string]time.Time{},
		dismissed:  map[string]time.Time{},
		services:   map[string]*service{},
	}
	p.metrics = newMetrics(p.Status)
	options.Metrics.MustRegister(p.metrics)
	p.xds = xds.NewServer(xds.Hooks{
		Log: options.Log, Authorize: p.authorizeProxy, Outranked: p.outranked, Failed: p.metrics.failed,
		Changed: func() { p.change(p.news.fire) },
	})
	if options.Source == nil {
		p.discovered = &discovery.Topology{}
		if options.Cache != nil {
			p.roster.recall(options.Cache.Topology)
		}
	}
	return p
}

// change records something under the lock, and has the loop look at it.
func (p *Plane) change(record func()) {
	p.mu.Lock()
	record()
	p.mu.Unlock()
	notify(p.wake)
}

func notify(wake chan<- struct{}) {
	select {
	case wake <- struct{}{}:
	default:
	}
}

// run is the loop. It returns when ctx ends and every input has stopped.
func (p *Plane) run(ctx context.Context) {
	inputs := &p.inputs
	defer inputs.Wait()
	inputs.Go(func() { p.options.Store.Watch(ctx, func(s store.State) { p.change(func() { p.stored = &s }) }) })
	if p.options.Source != nil {
		inputs.Go(func() {
			p.options.Source.Watch(ctx, func(t discovery.Topology) { p.change(func() { p.discovered = &t }) })
		})
	}
	if p.options.Peers != nil {
		inputs.Go(func() { p.followPeers(ctx) })
	}
	inputs.Go(func() { p.keepRecords(ctx) })
	inputs.Go(func() { p.allocate(ctx) })

	// Absences are counted in ticks, not read off the clock, so that a pause of this process makes nobody look gone.
	ticker := time.NewTicker(tick)
	defer ticker.Stop()
	for {
		ticked := false
		select {
		case <-p.wake:
		case <-ticker.C:
			ticked = true
		case <-ctx.Done():
			return
		}
		// A step looks at every member. Among thousands, a rest lets news gather, and others have the lock.
		if members := p.step(ctx, ticked); members > 500 {
			time.Sleep(time.Duration(members) * 5 * time.Microsecond)
		}
	}
}

const tick = 250 * time.Millisecond

// step returns the size of the roster.
func (p *Plane) step(ctx context.Context, ticked bool) int {
	p.mu.Lock()
	defer p.mu.Unlock()
	defer p.progress.fire()
	p.roster.refresh(p.xds.Proxies(), ticked)
	size := len(p.roster.members) + len(p.roster.proxies)
	if p.stored == nil || p.discovered == nil {
		return size
	}
	if p.holds == 0 {
		p.adopt(p.stored.Release)
		if p.followServices(ctx, p.release, p.newest) {
			p.release = p.newest
		}
	}
	p.topology, p.stepped = p.compose(), p.stored
	p.xds.SetHealth(p.health())
	if p.holds == 0 {
		p.retarget()
	}
	p.advance(time.Now())
	return size
}

// Hold keeps changes from being rolled out until resume is called, so that several go out as one.
func (p *Plane) Hold() (resume func()) {
	p.change(func() { p.holds++ })
	return sync.OnceFunc(func() { p.change(func() { p.holds-- }) })
}

// SetProfiles replaces what members with these labels say of themselves.
func (p *Plane) SetProfiles(workers, controllers []spec.Profile) {
	profiles := map[memberName]spec.Profile{}
	for role, list := range map[spec.Role][]spec.Profile{spec.RoleWorker: workers, spec.RoleController: controllers} {
		for _, profile := range list {
			profiles[memberName{role, profile.Label}] = profile
		}
	}
	p.change(func() {
		p.profiles = profiles
		p.orders.fire()
	})
}

// Dismiss leaves the members at these addresses out of the topology,
// although discovery may list them until they have stopped.
func (p *Plane) Dismiss(addresses []string) {
	p.change(func() {
		for _, address := range addresses {
			p.dismissed[address] = time.Now()
		}
	})
}

// signal wakes any number of waiters. The plane's mutex guards it.
type signal struct{ next chan struct{} }

func (s *signal) wait() <-chan struct{} {
	if s.next == nil {
		s.next = make(chan struct{})
	}
	return s.next
}

func (s *signal) fire() {
	if s.next != nil {
		close(s.next)
		s.next = nil
	}
}
