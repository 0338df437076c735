package rollout

import (
	"slices"
	"testing"
	"time"

	"tappet/internal/control/roster"
	"tappet/internal/protocol/link"
)

// rollOut takes a new version through every phase, with acks from these members.
func (w *world) rollOut(version int, keys ...roster.Key) *Generation {
	g := w.generation(version)
	w.ack(g, false, keys...)
	for !w.progress.Done() || w.progress.Generation != g {
		w.now = w.now.Add(time.Second)
		w.Advance(g, w.fleet, w.now)
	}
	return g
}

func (w *world) wantReachable(when string, want ...int64) {
	w.t.Helper()
	var got []int64
	for _, g := range w.Advance(w.progress.Generation, w.fleet, w.now).Reachable {
		got = append(got, g.Release.Version)
	}
	if slices.Sort(got); !slices.Equal(got, want) {
		w.t.Fatalf("%s: versions %v are kept, want %v", when, got, want)
	}
}

func TestFrozenGatewayKeepsItsGeneration(t *testing.T) {
	w, _ := newWorld(t)
	w.rollOut(2, workerKey, controllerKey, gatewayKey)
	w.wantReachable("once it has moved", 2)
	for version := 3; version < 10; version++ {
		w.rollOut(version, workerKey, controllerKey)
	}
	w.wantReachable("while it is frozen", 2, 3, 8, 9)
	w.rollOut(10, workerKey, controllerKey, gatewayKey)
	w.wantReachable("once it has thawed", 10)
}

func TestGatewayThatIsCutOffKeepsItsGeneration(t *testing.T) {
	w, _ := newWorld(t)
	delete(w.fleet.Roster.Proxies, gatewayKey)
	w.rollOut(2, workerKey, controllerKey)
	w.rollOut(3, workerKey, controllerKey)
	w.wantReachable("while it is cut off", 1, 3)
	w.now = w.now.Add(lostGatewayRetention)
	w.fleet.Roster.Members[gatewayKey] = roster.Sighting{Report: &link.Report{}}
	w.wantReachable("while it is listed", 1, 3)
	delete(w.fleet.Roster.Members, gatewayKey)
	w.wantReachable("once it is forgotten", 3)
}

func TestGatewayThatLeftKeepsNothing(t *testing.T) {
	w, _ := newWorld(t)
	delete(w.fleet.Roster.Proxies, gatewayKey)
	w.fleet.Roster.Members[gatewayKey] = roster.Sighting{Report: &link.Report{Leaving: true}}
	w.rollOut(2, workerKey, controllerKey)
	w.wantReachable("after it left", 2)
}
