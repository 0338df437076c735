package control

import (
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"tappet/internal/control/rollout"
	"tappet/internal/protocol/admin"
	"tappet/internal/protocol/link"
	"tappet/internal/source"
	"tappet/internal/spec"
	"tappet/internal/spec/features"
)

// pinnedTo has the function "secret", whose tag is the block given, and "open", which may run anywhere.
func pinnedTo(block string, invariants ...spec.Invariant) spec.Content {
	content := contentWith("open", "secret")
	content.Script = []source.File{{Name: "policy.yaml", Text: "- t:\n    - " + block + "\n  followup: fail\n"}}
	secret := content.Functions["secret"]
	secret.Tag = "t"
	content.Functions["secret"] = secret
	content.Invariants = invariants
	return content
}

func onlyIn(zones ...string) spec.Invariant {
	return spec.Invariant{Name: "stays", Tag: "t", OnlyIn: &spec.Places{Zones: zones}}
}

func inZone(zone string) func(*link.Report) { return func(r *link.Report) { r.Profile.Zone = zone } }

func (m *testMember) wantFunctions(t *testing.T, when, want string) {
	t.Helper()
	got := strings.Join(slices.Sorted(maps.Keys(m.catalog.Load().Catalog.Functions)), " ")
	if got != want {
		t.Fatalf("%s: the worker has %q, want %q", when, got, want)
	}
}

func TestFunctionMovesWithItsPlan(t *testing.T) {
	inProcess(t, func(t *testing.T, s *system) {
		p := s.plane("p:1")
		a, b, gateway := s.worker("a", p), s.worker("b", p), s.gateway("gateway", p)
		p.apply(pinnedTo("workers: [a]"))
		a.wantFunctions(t, "at first", "open secret")
		b.wantFunctions(t, "at first", "open")

		freeWorker := b.hang()
		moved := pinnedTo("workers: [b]")
		secret := moved.Functions["secret"]
		secret.Command = []string{"./new"}
		moved.Functions["secret"] = secret
		p.apply(moved)
		p.wantVersions("before b has the function", "gateway=1")
		freeGateway := gateway.hang()
		freeWorker()
		b.wantFunctions(t, "after the change", "open secret")

		pass(10 * time.Second)
		a.wantFunctions(t, "while the gateway lags", "open secret")
		if command := a.catalog.Load().Catalog.Functions["secret"].Command; command[0] != "./secret" {
			t.Errorf("a worker that is no longer permitted was sent %q", command)
		}
		freeGateway()
		pass(5 * time.Second)
		a.wantFunctions(t, "once the gateway has moved", "open")
	})
}

func TestGatewaysWaitForAMovedImage(t *testing.T) {
	inProcess(t, func(t *testing.T, s *system) {
		p := s.plane("p:1")
		s.worker("a", p)
		s.gateway("gateway", p)
		s.join(spec.RoleWorker, "b", func(r *link.Report) {
			r.Load = &spec.Load{Progress: map[string]string{"secret": "pulling"}}
		}, p)
		p.apply(pinnedTo("workers: [a]"))
		p.apply(pinnedTo("workers: [b]"))
		pass(rollout.PullTimeout / 2)
		p.wantVersions("while b pulls", "gateway=1")
		p.apply(pinnedTo("workers: [a]"))
		p.wantVersions("when the change is undone", "gateway=3")
		p.apply(pinnedTo("workers: [b]"))
		pass(rollout.PullTimeout + time.Second)
		p.wantVersions("when the pull takes too long", "gateway=4")
	})
}

func TestControllerThatJoinsBringsAFunction(t *testing.T) {
	inProcess(t, func(t *testing.T, s *system) {
		p := s.plane("p:1")
		worker := s.worker("a", p)
		p.apply(pinnedTo("{controller: k, topology_tolerance: none, workers: [a]}"))
		worker.wantFunctions(t, "with no way there", "open")
		s.controller("k", p)
		worker.wantFunctions(t, "at once", "open secret")
	})
}

func TestOnlyInvariantsThatHeldAreEnforced(t *testing.T) {
	inProcess(t, func(t *testing.T, s *system) {
		p := s.plane("p:1")
		s.join(spec.RoleWorker, "a", inZone("plant"), p)
		p.apply(pinnedTo("workers: [set: ]", onlyIn("plant")))
		stray := s.join(spec.RoleWorker, "stray", inZone("cloud"), p)
		stray.wantFunctions(t, "when it joins", "open")
		p.wantProblem(`the worker "stray" gets no calls tagged "t"`)
		p.apply(pinnedTo("workers: [set: ]", onlyIn("plant")))
		stray.wantFunctions(t, "after the next apply", "open")
		if needed := features.Needed(p.loop.Snapshot().Stored.Release); len(needed) > 0 {
			t.Errorf("a release with no new key needs %q", needed)
		}

		force := func(content spec.Content) {
			_, err := p.Apply(s.ctx, admin.Apply{Content: content, Force: "a flood"})
			must(t, err)
			pass(time.Second)
		}
		// The history names "stays" as broken, but what now has that name holds.
		force(pinnedTo("workers: [set: ]", onlyIn("plant", "cloud")))
		stray.wantFunctions(t, "once its zone is allowed", "open secret")
		far := s.join(spec.RoleWorker, "far", inZone("abroad"), p)
		far.wantFunctions(t, "when it joins", "open")

		force(pinnedTo("workers: [set: ]", onlyIn("plant")))
		far.wantFunctions(t, "once the invariant was stored broken", "open secret")
		p.apply(pinnedTo("workers: [set: ]", onlyIn("plant")))
		far.wantFunctions(t, "after the next apply", "open secret")
	})
}
