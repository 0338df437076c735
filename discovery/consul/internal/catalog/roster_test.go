package catalog

import (
	"fmt"
	"strconv"
	"strings"
	"testing"
	"time"

	"tappet/discovery"
	"tappet/internal/spec"
	"tappet/internal/testbed/consultest"
)

// answerFrom reads members written as consultest.DescribeTopology writes them. A lower port registered earlier.
func answerFrom(datacenter, text string) answer {
	a := answer{instances: map[instanceID]instance{}}
	for _, word := range strings.Fields(text) {
		name, down := strings.CutSuffix(word, "(down)")
		label, port, _ := strings.Cut(name, ":")
		created, _ := strconv.ParseUint(port, 10, 64)
		id := instanceID{datacenter, "node", name}
		a.instances[id] = instance{
			id:      id,
			created: created,
			Member:  discovery.Member{Profile: spec.Profile{Label: label}, Address: "127.0.0.1:" + port, Healthy: !down},
		}
	}
	return a
}

// player plays events to a roster on a fake clock.
type player struct {
	*roster
	now time.Time
}

func newPlayer(last string, datacenters ...string) *player {
	var topology discovery.Topology
	for _, found := range answerFrom("", last).instances {
		topology.Workers = append(topology.Workers, found.Member)
	}
	s := &player{newRoster(topology, 15*time.Second), time.Unix(1e9, 0)}
	s.setDatacenters(datacenters)
	for _, name := range datacenters {
		s.take(report{feed: feed{name, spec.RoleController}}, s.now)
	}
	return s
}

// play takes "+5s", "dc1 fails" or "dc1 a:1 b:2(down)", and describes the topology after it.
func (s *player) play(event string) string {
	if wait, err := time.ParseDuration(event); err == nil {
		s.now = s.now.Add(wait)
	} else {
		datacenter, text, _ := strings.Cut(event, " ")
		s.take(report{feed{datacenter, spec.RoleWorker}, answerFrom(datacenter, text), text == "fails"}, s.now)
	}
	topology, _ := s.topology(s.now)
	return consultest.DescribeTopology(topology)
}

func TestRoster(t *testing.T) {
	for _, test := range []struct {
		name, last string
		events     []string // "event => topology"
	}{
		{name: "one loss of several is prompt", events: []string{
			"dc1 a:1 b:2 c:3 => a:1 b:2 c:3", "dc1 a:1 b:2(down) c:3 => a:1 b:2(down) c:3",
			"dc1 a:1 c:3 => a:1 c:3", "dc1 a:1 => a:1"}},
		{name: "an empty answer is held, and additions pass", events: []string{
			"dc1 a:1 => a:1", "dc1 => a:1 stale", "+14s => a:1 stale", "dc1 b:2 => a:1 b:2 stale", "+1s => b:2"}},
		{name: "a hold lasts until the last member is back", events: []string{
			"dc1 a:1 b:2 c:3 d:4 => a:1 b:2 c:3 d:4", "dc1 a:1 => a:1 b:2 c:3 d:4 stale",
			"dc1 a:1 b:2 c:3(down) => a:1 b:2 c:3 d:4 stale", "dc1 a:1 b:2 c:3 d:4 => a:1 b:2 c:3 d:4"}},
		{name: "all critical is held, and recoveries pass", events: []string{
			"dc1 a:1 b:2 c:3(down) => a:1 b:2 c:3(down)", "dc1 a:1(down) b:2(down) c:3(down) => a:1 b:2 c:3(down) stale",
			"dc1 a:1(down) b:2(down) c:3 => a:1 b:2 c:3 stale", "+15s => a:1(down) b:2(down) c:3"}},
		{name: "any loss after an outage is held", events: []string{
			"dc1 a:1 b:2 c:3 => a:1 b:2 c:3", "dc1 fails => a:1 b:2 c:3 stale",
			"dc1 a:1 b:2 => a:1 b:2 c:3 stale", "+15s => a:1 b:2"}},
		{name: "a hold does not run out during an outage", events: []string{
			"dc1 a:1 => a:1", "dc1 => a:1 stale", "dc1 fails => a:1 stale",
			"+1h => a:1 stale", "dc1 => a:1 stale", "+15s => "}},
		{name: "a held member does not shadow its successor", events: []string{
			"dc1 a:1 b:2 => a:1 b:2", "dc1 => a:1 b:2 stale", "dc1 a:3 => a:3 b:2 stale", "dc1 a:3 c:2 => a:3 c:2 stale"}},
		{name: "the oldest live namesake wins", events: []string{
			"dc1 a:1 a:2 => a:1 problems=1", "dc1 a:1(down) a:2 => a:2", "dc1 a:1(down) a:2(down) b:3 => a:2(down) b:3"}},
		{name: "one address has one label", events: []string{"dc1 a:1 b:1 => a:1 problems=1", "dc1 a:1(down) b:1 => b:1"}},
		{name: "members from disk get a grace period", last: "a:1 b:2 c:3", events: []string{
			"dc1 fails => a:1 b:2 c:3 stale", "+1h => a:1 b:2 c:3 stale",
			"dc1 a:4 b:2(down) => a:4 b:2(down) c:3 stale", "+15s => a:4 b:2(down)"}},
		{name: "all critical at a restart is held", last: "a:1 b:2", events: []string{
			"dc1 a:1(down) b:2(down) => a:1 b:2 stale", "+15s => a:1(down) b:2(down)"}},
		{name: "a dead datacenter keeps its members from disk", last: "a:1 b:2", events: []string{
			"dc2 fails => a:1 b:2 stale", "dc1 a:1 c:3 => a:1 b:2 c:3 stale",
			"+1h => a:1 b:2 c:3 stale", "dc1 c:3 => b:2 c:3 stale", "dc2 b:2 => b:2 c:3"}},
	} {
		t.Run(test.name, func(t *testing.T) {
			datacenters := []string{"dc1"}
			if strings.Contains(fmt.Sprint(test.events), "dc2") {
				datacenters = append(datacenters, "dc2")
			}
			s := newPlayer(test.last, datacenters...)
			for _, line := range test.events {
				event, want, _ := strings.Cut(line, " => ")
				if got := s.play(event); got != want {
					t.Fatalf("after %q: got %q, want %q", event, got, want)
				}
			}
		})
	}
}

func TestFlappingCausesFewChanges(t *testing.T) {
	for _, others := range []string{"", "b:2", "a:2"} {
		for _, period := range []time.Duration{200 * time.Millisecond, 3 * time.Second, 20 * time.Second} {
			s := newPlayer("", "dc1")
			changes, previous := 0, ""
			for range time.Hour / period {
				half := (period / 2).String()
				for _, event := range []string{"dc1 a:1 " + others, half, "dc1 a:1(down) " + others, half} {
					if got := s.play(event); got != previous {
						changes, previous = changes+1, got
					}
				}
			}
			if changes > 14 {
				t.Errorf("beside %q, an hour of flapping every %v made %d changes", others, period, changes)
			}
			s.play("dc1 a:1 " + others)
			got := s.play(maxHoldDown.String())
			if !strings.HasPrefix(got, "a:1") || strings.Contains(got, "down") || strings.Contains(got, "stale") {
				t.Errorf("beside %q, it settled at %q", others, got)
			}
		}
	}
}

func TestOldFlapsAreForgiven(t *testing.T) {
	var d damper
	now := time.Unix(1e9, 0)
	for range 10 {
		d.filter(true, now)
		now = now.Add(maxHoldDown)
		d.filter(true, now)
		d.filter(false, now)
	}
	if d.filter(true, now) {
		t.Error("a flapping signal recovered at once")
	}
	now = now.Add(resetAfter)
	d.filter(true, now)
	if d.filter(false, now) || !d.filter(true, now) {
		t.Error("a steady signal was not followed at once")
	}
}
