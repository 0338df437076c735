package invoker

import (
	"context"
	"crypto/rand"
	"time"

	"tappet/internal/spec"
	"tappet/internal/util/backoff"
	"tappet/invoker/internal/revision"
)

// SetSecrets gives the invoker stored secrets. It keeps each for as long as a function uses it.
func (inv *Invoker) SetSecrets(secrets []Secret) { inv.vault.Put(secrets) }

// rotation is a restart for a changed secret. It is tried again if the new instance does not start.
type rotation struct {
	job     revision.Job
	retryAt time.Time
}

// followSecrets replaces the instances whose secrets have changed, each once a new one has started.
// It returns when ctx ends.
func (inv *Invoker) followSecrets(ctx context.Context) {
	const lookEvery, retryAfter = 500 * time.Millisecond, 30 * time.Second
	rotations := map[string]*rotation{}
	begin := func(name string) {
		rotations[name] = &rotation{job: inv.keeper.Restart(rand.Text(), name, func() { inv.pool.Restart(name) })}
	}
	for backoff.Sleep(ctx, lookEvery) {
		for _, name := range inv.vault.Changed(inv.pool.Definitions) {
			inv.log.Info("a secret has changed, so the instances are replaced", "function", name)
			begin(name)
		}
		problems := map[string]string{}
		for name, r := range rotations {
			switch result := r.job.Result(); {
			case result.State == spec.TaskPending:
			case result.State == spec.TaskDone || !inv.pool.Runs(name):
				delete(rotations, name)
			case r.retryAt.IsZero():
				r.retryAt = time.Now().Add(retryAfter)
				fallthrough
			default:
				problems[name] = "its instances keep an old secret, since a new one cannot start: " + result.Detail
				if time.Now().After(r.retryAt) {
					begin(name)
				}
			}
		}
		inv.unrotated.Store(&problems)
	}
}
