package chaos

import (
	"context"
	"math/rand/v2"
	"time"

	"tappet/e2e/chaos/history"
	"tappet/internal/project"
	"tappet/internal/protocol/admin"
	"tappet/internal/testbed"
)

var (
	tags        = []string{"default", "zonal", "pair", "named", "follows", "limited"}
	firstScript = randomScript(rand.New(rand.NewPCG(0, 0)))
)

func pick[T any](random *rand.Rand, from ...T) T { return from[random.IntN(len(from))] }

// randomScript gives each tag one shape, and draws the rest.
func randomScript(random *rand.Rand) history.Script {
	strategy := func() string { return pick(random, "best_first", "random", "platform") }
	workers := regulars(layout.Workers)
	random.Shuffle(len(workers), func(i, j int) { workers[i], workers[j] = workers[j], workers[i] })
	set := func(names ...string) history.Block {
		return history.Block{Set: pick(random, names...), Strategy: strategy()}
	}
	list := func(labels ...string) history.Block { return history.Block{Workers: labels, Strategy: strategy()} }
	tag := func(blocks ...history.Block) history.Tag { return history.Tag{Blocks: blocks, Strategy: "best_first"} }

	named, limited, follows := set("all", "odd", "even"), list(workers[2]), tag(list(workers[5]))
	named.Controller, named.Tolerance = pick(random, regulars(layout.Controllers)...), pick(random, "all", "same", "none")
	limited.Limit, follows.Follows = 2, true
	return history.Script{
		"default": {Blocks: []history.Block{set("odd"), set("even")}, Strategy: pick(random, "best_first", "random")},
		"zonal":   tag(set("in-a", "in-b", "in-c")),
		"pair":    tag(list(workers[0], workers[1])),
		"named":   tag(named),
		"follows": follows,
		"limited": tag(limited, list(workers[3], workers[4])),
	}
}

// apply returns when both control planes and every gateway have the script.
func (s *system) apply(script history.Script) { s.applyAs(script, script) }

// applyAs stores one script and records another, which differ only to plant a fault.
// It asks for the version before, so that a request that comes to life after a pause can store nothing.
func (s *system) applyAs(script, recorded history.Script) {
	loaded, diagnostics := project.Load(testbed.Files{"tappet.yaml": s.config, "policy.yaml": script.String()}.Dir(s.t))
	if diagnostics.HasErrors() {
		s.t.Fatal(diagnostics)
	}
	s.record.write(func() {
		s.record.Releases = append(s.record.Releases, history.Release{
			Script: recorded, Offered: s.record.now(), Replaced: map[string]history.Time{},
		})
	})
	before := s.version
	s.version++
	s.askUntil("the release to be stored", func(status admin.Status) bool {
		return status.Version > before
	}, func(ctx context.Context, api *admin.Client) {
		_, _ = api.Apply(ctx, admin.Apply{Content: loaded.Content(), Author: "campaign", IfVersion: &before})
	})
	s.await("the release to be served", func() (served bool) {
		s.record.write(func() { served = before == 0 || len(s.record.Releases[before-1].Replaced) == len(layout.Gateways) })
		return served
	})
}

// askUntil asks the control planes in turn until one of them shows the result, as an operator would while some fail.
func (s *system) askUntil(what string, done func(admin.Status) bool, ask func(context.Context, *admin.Client)) {
	var asked time.Time
	turn := rand.IntN(len(planes))
	s.await(what, func() bool {
		for _, status := range s.views.current() {
			if done(status) {
				return true
			}
		}
		if time.Since(asked) > time.Second {
			turn++
			ask(s.t.Context(), s.admins[planes[turn%len(planes)].Label])
			asked = time.Now()
		}
		return false
	})
}
