package roster

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"
	"time"

	"tappet/discovery"
	"tappet/internal/protocol/link"
	"tappet/internal/spec"
	"tappet/xds"
)

var start = time.Unix(1000, 0)

func worker(label, address string) *link.Report {
	return &link.Report{
		Role: spec.RoleWorker, Profile: spec.Profile{Label: label}, Address: address, Started: start, Ready: true,
	}
}

func with(report *link.Report, change func(*link.Report)) *link.Report {
	changed := *report
	change(&changed)
	return &changed
}

// refreshFor refreshes as the loop does, and returns the last view.
func refreshFor(r *Roster, d time.Duration) View {
	view := r.Refresh(cmp.Or(r.last.Time, start))
	for range d / RefreshEvery {
		view = r.Refresh(view.Time.Add(RefreshEvery))
	}
	return view
}

// outline writes the workers as "label@address", with "!" after one that is down and "-" after one that is draining.
func outline(view View, in Inputs) string {
	in.NoSource = true
	var parts []string
	for _, w := range view.Compose(in).Workers {
		part := w.Label + "@" + w.Address
		if !w.Healthy {
			part += "!"
		}
		if w.Draining {
			part += "-"
		}
		parts = append(parts, part)
	}
	return strings.Join(parts, " ")
}

func TestAMemberThatVanishesIsDownAndThenForgotten(t *testing.T) {
	r := New(discovery.Topology{})
	r.Connect(1, worker("w", "10.0.0.1:1"))
	refreshFor(r, 0)
	r.Disconnect(1)
	r.Report(1, worker("late", "10.0.0.1:2"))
	for _, c := range []struct {
		after time.Duration
		want  string
	}{{RelinkGrace, "w@10.0.0.1:1"}, {RefreshEvery, "w@10.0.0.1:1!"}, {rememberOthers, ""}} {
		if got := outline(refreshFor(r, c.after), Inputs{}); got != c.want {
			t.Errorf("after %s more: got %q, want %q", c.after, got, c.want)
		}
	}
}

func TestAPauseOfOursMakesNobodyLookGone(t *testing.T) {
	r := New(discovery.Topology{Workers: []discovery.Member{
		{Profile: spec.Profile{Label: "w"}, Address: "10.0.0.1:1", Healthy: true},
	}})
	r.Refresh(start)
	if got := outline(r.Refresh(start.Add(time.Hour)), Inputs{}); got != "w@10.0.0.1:1" {
		t.Errorf("got %q", got)
	}
}

func TestWhoKeepsALabel(t *testing.T) {
	first, second := worker("w", "10.0.0.2:1"), worker("w", "10.0.0.1:1")
	for name, c := range map[string]struct {
		event func(*Roster)
		want  *link.Report
	}{
		"the first that was seen": {func(*Roster) {}, first},
		"whatever the other claims": {func(r *Roster) {
			r.Report(2, with(second, func(r *link.Report) { r.Started = start.Add(-time.Hour) }))
		}, first},
		"also on another stream": {func(r *Roster) {
			r.Disconnect(1)
			r.Refresh(start)
			r.SetPeer("peer", &Peer{Members: []*link.Report{first}})
		}, first},
		"unless it has gone": {func(r *Roster) { r.Disconnect(1) }, second},
		"or is leaving": {
			func(r *Roster) { r.Report(1, with(first, func(r *link.Report) { r.Leaving = true })) }, second,
		},
		"or has restarted": {func(r *Roster) {
			r.Connect(3, with(first, func(r *link.Report) { r.Started = start.Add(time.Second) }))
		}, second},
	} {
		r := New(discovery.Topology{})
		r.Connect(1, first)
		r.Connect(2, second)
		r.Refresh(start)
		c.event(r)
		if got := outline(r.Refresh(start), Inputs{}); got != "w@"+c.want.Address {
			t.Errorf("%s: got %q", name, got)
		}
	}
}

// The loop composes the topology again only when the revision changes.
func TestTheRevisionChangesWheneverTheTopologyDoes(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	coin := func() bool { return random.IntN(2) == 0 }
	r := New(discovery.Topology{})
	in := Inputs{Mode: Mode{NoSource: true}, Features: []string{"new"}}
	last := r.Refresh(start)
	for range 5000 {
		stream := StreamID(random.IntN(4))
		report := worker(fmt.Sprint("w", stream%3), fmt.Sprint("10.0.0.1:", 1+stream))
		if current := r.local[stream]; current != nil {
			report = with(current, func(*link.Report) {})
		}
		changes := []func(){
			func() { report.Ready = coin() },
			func() { report.Leaving = coin() },
			func() { report.Profile.Weight = random.IntN(3) },
			func() { report.Started = last.Time },
			func() { report.Features = []string{"new"}[:random.IntN(2)] },
			func() { report.Generation = fmt.Sprint(random.Int()) },
		}
		switch n := random.IntN(40); {
		case n < len(changes):
			changes[n]()
			r.Connect(stream, report)
		case n < 10:
			r.Disconnect(stream)
		}
		view := r.Refresh(last.Time.Add(2 * RefreshEvery))
		if view.Revision == last.Revision && !reflect.DeepEqual(view.Compose(in), last.Compose(in)) {
			t.Fatalf("from %+v\nto %+v", last.Compose(in), view.Compose(in))
		}
		last = view
	}
}

func TestAnAckLeavesTheRevisionAsItIs(t *testing.T) {
	r := New(discovery.Topology{})
	r.Connect(1, worker("w", "10.0.0.1:1"))
	before := r.Refresh(start)
	r.Report(1, with(r.local[1], func(r *link.Report) { r.Generation = "new" }))
	if r.Refresh(start).Revision != before.Revision {
		t.Error("it changed")
	}
}

func TestAWorkerThatLacksAFeatureIsLeftOutOfThePlan(t *testing.T) {
	r := New(discovery.Topology{})
	r.Connect(1, worker("old", "10.0.0.1:1"))
	r.Connect(2, with(worker("new", "10.0.0.1:2"), func(r *link.Report) { r.Features = []string{"sticky"} }))
	if got := outline(r.Refresh(start), Inputs{Features: []string{"sticky"}}); got != "new@10.0.0.1:2 old@10.0.0.1:1-" {
		t.Errorf("got %q", got)
	}
}

func TestAViewThatSharesPartsOfTheLastEqualsANewOne(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	sharing, fresh := New(discovery.Topology{}), New(discovery.Topology{})
	now := start
	for range 3000 {
		stream := StreamID(random.IntN(3))
		report := with(worker(fmt.Sprint("w", stream%2), "10.0.0.1:1"), func(r *link.Report) {
			r.Leaving = random.IntN(8) == 0
			r.Version = random.Int64N(100)
		})
		proxies := []xds.ProxyStatus{{Version: random.Int64N(3)}}
		peer := []*Peer{nil, {Members: []*link.Report{report}, Proxies: proxies}}[random.IntN(2)]
		events := []func(*Roster){
			func(r *Roster) { r.Connect(stream, report) },
			func(r *Roster) { r.Report(stream, report) },
			func(r *Roster) { r.Report(stream, report) },
			func(r *Roster) { r.Disconnect(stream) },
			func(r *Roster) { r.SetProxies(proxies) },
			func(r *Roster) { r.SetPeer("peer", peer) },
			func(r *Roster) { r.Forget([]Key{KeyOfReport(report)}) },
			func(*Roster) {},
		}
		event := events[random.IntN(len(events))]
		event(sharing)
		event(fresh)
		if random.IntN(3) == 0 {
			continue
		}
		fresh.membersCurrent, fresh.proxiesCurrent = false, false
		now = now.Add(RefreshEvery)
		if got, want := sharing.Refresh(now), fresh.Refresh(now); !reflect.DeepEqual(got, want) {
			t.Fatalf("got %+v, want %+v", got, want)
		}
	}
}
