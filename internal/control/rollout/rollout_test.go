package rollout

import (
	"fmt"
	"testing"
	"time"

	"tappet/discovery"
	"tappet/internal/control/release"
	"tappet/internal/control/roster"
	"tappet/internal/protocol/link"
	"tappet/internal/spec"
	"tappet/internal/store"
	"tappet/xds"
)

// world is a worker, a controller and a gateway, whose acks the test makes.
type world struct {
	t *testing.T
	Rollout
	fleet    Fleet
	now      time.Time
	preparer release.Preparer
}

var (
	workerKey     = roster.Key{Name: roster.Name{Role: spec.RoleWorker, Label: "w"}, Address: "10.0.0.1:1"}
	controllerKey = roster.Key{Name: roster.Name{Role: spec.RoleController, Label: "c"}, Address: "10.0.0.1:2"}
	gatewayKey    = roster.Key{Name: roster.Name{Role: spec.RoleGateway, Label: "g"}, Address: "10.0.0.1:3"}
)

// newWorld returns a world in which the first generation has been rolled out.
func newWorld(t *testing.T) (*world, *Generation) {
	member := func(key roster.Key) []discovery.Member {
		return []discovery.Member{{Profile: spec.Profile{Label: key.Label}, Address: key.Address, Healthy: true}}
	}
	w := &world{t: t, now: time.Unix(1000, 0)}
	w.fleet.Topology = discovery.Topology{Workers: member(workerKey), Controllers: member(controllerKey)}
	w.fleet.Roster.Members = map[roster.Key]roster.Sighting{}
	w.fleet.Roster.Proxies = map[roster.Key][]roster.ProxySighting{}
	first := w.generation(1)
	w.ack(first, false, workerKey, controllerKey, gatewayKey)
	w.want("at first", first, 0, "controllers 1, gateways 1, completed 1, settled 1")
	return w, first
}

// generation has a catalog of its own for each version.
func (w *world) generation(version int) *Generation {
	stored := &store.Release{Entry: store.Entry{Version: int64(version)}, Content: release.Empty.Content}
	stored.Settings.Queue = version
	prepared, err := w.preparer.Prepare(stored, nil)
	if err != nil {
		w.t.Fatal(err)
	}
	g, err := NextGeneration(nil, prepared, w.fleet.Topology)
	if err != nil {
		w.t.Fatal(err)
	}
	return g
}

func (w *world) ack(g *Generation, remote bool, keys ...roster.Key) {
	for _, key := range keys {
		if key.Role != spec.RoleWorker {
			w.fleet.Roster.Proxies[key] = []roster.ProxySighting{
				{ProxyStatus: xds.ProxyStatus{Generation: g.ID}, Remote: remote},
			}
			continue
		}
		report := &link.Report{Role: key.Role, Generation: g.ID}
		report.CatalogID = g.catalogFor(report).ID
		w.fleet.Roster.Members[key] = roster.Sighting{Report: report, Linked: true, Remote: remote}
	}
}

// want advances the clock and the rollout, and compares the versions that each part of the progress is at.
func (w *world) want(when string, target *Generation, after time.Duration, want string) Progress {
	w.t.Helper()
	w.now = w.now.Add(after)
	p := w.Advance(target, w.fleet, w.now)
	got := fmt.Sprintf("controllers %d, gateways %d, completed %d, settled %d", p.ForControllers.Release.Version,
		p.ForGateways.Release.Version, p.Completed.Release.Version, p.Settled.Release.Version)
	if got != want {
		w.t.Fatalf("%s:\n got %s\nwant %s", when, got, want)
	}
	return p
}

func TestEachPhaseWaitsForItsAcks(t *testing.T) {
	w, _ := newWorld(t)
	next := w.generation(2)
	w.want("with no ack", next, 0, "controllers 1, gateways 1, completed 1, settled 1")
	w.ack(next, false, workerKey)
	w.want("with the worker's", next, 0, "controllers 2, gateways 1, completed 1, settled 1")
	w.ack(next, false, controllerKey)
	w.want("with the controller's", next, 0, "controllers 2, gateways 2, completed 1, settled 1")
	w.ack(next, false, gatewayKey)
	w.want("with all", next, 0, "controllers 2, gateways 2, completed 2, settled 2")
}

func TestHowLongAWorkerIsWaitedFor(t *testing.T) {
	for name, c := range map[string]struct {
		prepare func(*world, *Generation)
		timeout time.Duration
	}{
		"linked":    {func(*world, *Generation) {}, 5 * time.Second},
		"unlinked":  {func(w *world, _ *Generation) { clear(w.fleet.Roster.Members) }, 3 * time.Second},
		"on a peer": {func(w *world, g *Generation) { w.ack(g, true, workerKey) }, 12 * time.Second},
		"down":      {func(w *world, _ *Generation) { w.fleet.Topology.Workers[0].Healthy = false }, 0},
	} {
		w, first := newWorld(t)
		c.prepare(w, first)
		next := w.generation(2)
		if c.timeout > 0 {
			w.want(name, next, 0, "controllers 1, gateways 1, completed 1, settled 1")
			w.want(name, next, c.timeout-1, "controllers 1, gateways 1, completed 1, settled 1")
		}
		w.want(name, next, 1, "controllers 2, gateways 1, completed 1, settled 1")
	}
}

func TestAGatewayThatTimedOutKeepsOldWalksOnControllers(t *testing.T) {
	w, _ := newWorld(t)
	next := w.generation(2)
	w.ack(next, false, workerKey, controllerKey)
	w.want("at first", next, 0, "controllers 2, gateways 2, completed 1, settled 1")
	w.want("after the timeout", next, LinkedTimeout, "controllers 2, gateways 2, completed 2, settled 1")
	w.ack(next, false, gatewayKey)
	w.want("after its ack", next, 0, "controllers 2, gateways 2, completed 2, settled 2")

	// It has caught up, so it is waited for again.
	third := w.generation(3)
	w.ack(third, false, workerKey, controllerKey)
	w.want("at the next change", third, 0, "controllers 3, gateways 3, completed 2, settled 2")
}

func TestANewerTargetTakesOverOnlyWhileAPeerIsWaitedFor(t *testing.T) {
	for remote, want := range map[bool]int64{false: 2, true: 3} {
		w, first := newWorld(t)
		w.ack(first, remote, workerKey)
		w.Advance(w.generation(2), w.fleet, w.now)
		if got := w.Advance(w.generation(3), w.fleet, w.now).Generation.Release.Version; got != want {
			t.Errorf("remote %t: version %d is being rolled out", remote, got)
		}
	}
}

func TestAWorkerIsDrainedOnlyAfterTheGatewaysPhase(t *testing.T) {
	w, _ := newWorld(t)
	w.fleet.Topology.Workers[0].Draining = true
	next := w.generation(2)
	w.ack(next, false, controllerKey)
	before := w.want("before the gateway's ack", next, 0, "controllers 2, gateways 2, completed 1, settled 1")
	w.ack(next, false, gatewayKey)
	after := w.want("after it", next, 0, "controllers 2, gateways 2, completed 2, settled 2")
	if before.Drained(workerKey, true) || !after.Drained(workerKey, false) {
		t.Errorf("drained before: %t, after: %t", before.Drained(workerKey, true), after.Drained(workerKey, false))
	}
	if unlisted := (roster.Key{Address: "10.0.0.9:1"}); after.Drained(unlisted, false) || !after.Drained(unlisted, true) {
		t.Error("a member that is not listed is drained only if it is leaving")
	}
}

func TestAWorkerThatNeedsNothingIsNotWaitedFor(t *testing.T) {
	w, first := newWorld(t)
	w.fleet.Topology.Controllers[0].Zone = "another"
	next, err := NextGeneration(first, first.Release, w.fleet.Topology)
	if p := w.Advance(next, w.fleet, w.now); err != nil || next == first || p.ForControllers != next {
		t.Errorf("the controllers wait: %v", err)
	}
}

func TestHealthIsNoPartOfAGeneration(t *testing.T) {
	w, first := newWorld(t)
	w.fleet.Topology.Workers[0].Healthy = false
	if w.generation(1).ID != first.ID {
		t.Error("the id changed")
	}
}
