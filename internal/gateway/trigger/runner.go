// Package trigger makes asynchronous calls from schedules and from brokers' messages, in one gateway of each zone.
package trigger

import (
	"context"
	"log/slog"
	"maps"
	"net"
	"net/netip"
	"reflect"
	"slices"
	"sync"
	"time"

	"tappet/internal/gateway/queue"
	"tappet/internal/protocol/queued"
	"tappet/internal/spec"
)

// Queue is where the calls go.
type Queue interface {
	Await(context.Context) error
	Accept(context.Context, queue.Request) (call queued.Call, isNew bool, err error)
	IsBusy(queue.Request) bool
}

// Runner runs a gateway's triggers while it has that duty. It is safe for concurrent use.
type Runner struct {
	queue Queue
	log   *slog.Logger
	// changed says that Report would give another answer.
	changed func()
	wake    chan struct{}

	mu       sync.Mutex
	triggers map[string]spec.Trigger
	secrets  map[string]spec.Secret
	duty     *spec.Duty
	maxBody  int64
	// running is nil unless it has taken the duty up. stoppedAt is when Run gave it up for good.
	running   map[string]*running
	stoppedAt time.Time
}

// New returns a runner that does nothing until it is run.
func New(queue Queue, changed func(), log *slog.Logger) *Runner {
	return &Runner{
		queue: queue, changed: changed, log: log, wake: make(chan struct{}, 1), secrets: map[string]spec.Secret{},
	}
}

// Update takes what a control plane has sent. Config is nil if it has not changed.
// Without a control plane nothing is sent, so a zone that is cut off carries on as it was.
func (r *Runner) Update(config *spec.QueueConfig, maxBody int64, secrets []spec.Secret, duty *spec.Duty) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if config != nil {
		r.triggers = config.Triggers
		r.maxBody = maxBody
	}
	for _, secret := range secrets {
		if secret.Version > r.secrets[secret.ID].Version {
			r.secrets[secret.ID] = secret
		}
	}
	r.duty = duty
	if duty != nil || r.running != nil {
		select {
		case r.wake <- struct{}{}:
		default:
		}
	}
}

// Run returns when ctx has ended and every trigger has stopped.
func (r *Runner) Run(ctx context.Context) {
	for {
		select {
		case <-r.wake:
			r.reconcile()
		case <-ctx.Done():
			until := time.Now()
			if r.stop(nil) {
				r.mu.Lock()
				r.stoppedAt, r.running = until, nil
				r.mu.Unlock()
				r.changed()
			}
			return
		}
	}
}

// reconcile leaves the triggers that have not changed as they are.
func (r *Runner) reconcile() {
	r.mu.Lock()
	duty, hasDuty := r.duty, r.running != nil
	wanted := map[string]definition{}
	for name, trigger := range r.triggers {
		wanted[name] = r.define(name, trigger)
	}
	r.mu.Unlock()
	if duty == nil || !hasDuty && slices.ContainsFunc(duty.Unless, answers) {
		wanted = nil
	}
	// A schedule that is changed goes on from here, so that no run falls between the two.
	since := time.Now()
	r.stop(wanted)
	if wanted != nil && !hasDuty && time.Since(duty.Since) < lateAfter {
		since = duty.Since
	}

	r.mu.Lock()
	defer r.mu.Unlock()
	switch {
	case wanted == nil:
		r.running = nil
	case !hasDuty:
		r.running = map[string]*running{}
	}
	for name, d := range wanted {
		if r.running[name] == nil {
			r.running[name] = start(d, since, r.queue, r.log.With("trigger", name))
			defer r.changed()
		}
	}
	if hasDuty != (wanted != nil) {
		r.log.Info("the duty to run the zone's triggers has moved", "here", wanted != nil)
		defer r.changed()
	}
}

// answers reports whether a gateway that has lost its link is still there.
func answers(address string) bool {
	if parsed, err := netip.ParseAddrPort(address); err != nil || parsed.Addr().IsUnspecified() {
		return false
	}
	conn, err := net.DialTimeout("tcp", address, time.Second)
	if err == nil {
		_ = conn.Close()
	}
	return err == nil
}

// stop ends the triggers that are not wanted as they are, and reports whether the runner has the duty.
func (r *Runner) stop(wanted map[string]definition) (hasDuty bool) {
	r.mu.Lock()
	var ending []*running
	for name, t := range r.running {
		if !reflect.DeepEqual(t.definition, wanted[name]) {
			t.cancel()
			ending = append(ending, t)
			delete(r.running, name)
		}
	}
	hasDuty = r.running != nil
	r.mu.Unlock()
	for _, t := range ending {
		<-t.done
	}
	return hasDuty
}

// define needs mu to be held.
func (r *Runner) define(name string, trigger spec.Trigger) definition {
	d := definition{name: name, Trigger: trigger, secrets: map[string][]byte{}}
	for _, stored := range trigger.StoredSecrets() {
		d.secrets[stored] = r.secrets[spec.SecretID(trigger.Owner(), stored)].Value
	}
	if trigger.Schedule == "" {
		d.maxBody = r.maxBody
	}
	return d
}

// Report says whether the gateway runs the triggers, until when it did, and how each stands.
func (r *Runner) Report() (runs bool, until time.Time, all []spec.TriggerStatus) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, name := range slices.Sorted(maps.Keys(r.running)) {
		all = append(all, r.running[name].snapshot())
	}
	return r.running != nil, r.stoppedAt.UTC(), all
}
