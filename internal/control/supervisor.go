package control

import (
	"context"
	"sync"
	"time"

	"tappet/internal/analysis/proof"
	"tappet/internal/control/release"
	"tappet/internal/control/roster"
	"tappet/internal/protocol/admin"
	"tappet/internal/protocol/wire"
	"tappet/internal/spec"
	"tappet/internal/store"
)

// Supervisor is what "tappet up" may do to its control plane, beyond the admin API.
// Each change shows in the status by the time that its method returns, unless ctx has ended.
type Supervisor struct{ plane *Plane }

// supervision is the part of the state that only a Supervisor changes.
type supervision struct {
	// holds counts the changes that are half made.
	holds int
	// profiles is replaced, never changed, since snapshots share it.
	profiles map[roster.Name]spec.Profile
	// dismissed says since when each address has been left out.
	dismissed map[string]time.Time
}

// Supervisor returns the handle for "tappet up".
func (p *Plane) Supervisor() Supervisor { return Supervisor{p} }

// change drops the error, which only says that ctx has ended. The event is run all the same.
func (s Supervisor) change(ctx context.Context, event func(*state)) {
	_ = s.plane.loop.postAndWait(ctx, event)
}

// Hold keeps changes from being rolled out until resume is called, so that several go out as one.
func (s Supervisor) Hold(ctx context.Context) (resume func()) {
	s.change(ctx, func(s *state) { s.holds++ })
	return sync.OnceFunc(func() { s.change(ctx, func(s *state) { s.holds-- }) })
}

// SetProfiles replaces what members with these labels say of themselves.
func (s Supervisor) SetProfiles(ctx context.Context, workers, controllers []spec.Profile) {
	profiles := map[roster.Name]spec.Profile{}
	for _, w := range workers {
		w.Protocol = wire.Protocol
		profiles[roster.Name{Role: spec.RoleWorker, Label: w.Label}] = w
	}
	for _, c := range controllers {
		c.Protocol = wire.Protocol
		profiles[roster.Name{Role: spec.RoleController, Label: c.Label}] = c
	}
	s.change(ctx, func(s *state) { s.profiles = profiles })
}

// Dismiss leaves the members at these addresses out of the topology, although discovery may list them until they stop.
func (s Supervisor) Dismiss(ctx context.Context, addresses []string) {
	now := time.Now()
	s.change(ctx, func(s *state) {
		for _, address := range addresses {
			s.dismissed[address] = now
		}
		s.inputsChanged = true
	})
}

// Apply is Plane.Apply for a change that alters the topology too, so that the caller has looked for breaches itself.
func (s Supervisor) Apply(
	ctx context.Context, request admin.Apply, breaches proof.Breaches, unenforced []string,
) (store.Entry, error) {
	d := &deployment{Plane: s.plane, request: request, former: release.Empty, local: true}
	if stored := s.plane.loop.Snapshot().Stored; stored != nil && stored.Release != nil {
		d.former = stored.Release
	}
	// A team's project that runs alone brings its own stand-in for the main one.
	if request.Project != "" {
		alone := &store.Release{Entry: d.former.Entry, Content: request.Content}
		alone.Functions = d.former.FunctionsOf(request.Project)
		d.former = alone
	}
	next, err := d.prepare(ctx)
	if err != nil {
		return store.Entry{}, err
	}
	return d.store(ctx, next, breaches, unenforced, store.AnyVersion)
}
