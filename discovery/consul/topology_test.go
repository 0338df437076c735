package consul

import (
	"context"
	"errors"
	"net/netip"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/hashicorp/consul/api"

	"tappet/discovery"
	"tappet/internal/spec"
	"tappet/internal/testbed/consultest"
)

func TestHealthAndMaintenance(t *testing.T) {
	t.Parallel()
	agent := consultest.Start(t)
	seen := watchTopology(t, clientOf(t, agent, Options{}), discovery.Topology{})
	seen.await("")
	b, a := add(t, agent, spec.RoleWorker, "b", 2), add(t, agent, spec.RoleWorker, "a", 1)
	add(t, agent, spec.RoleController, "a", 3)
	seen.await("a:1 b:2 a:3")
	setHealth(t, agent, a, api.HealthWarning)
	for range 2 {
		setHealth(t, agent, b, api.HealthCritical)
		seen.await("a:1 b:2(down) a:3")
		setHealth(t, agent, b, api.HealthPassing)
		seen.await("a:1 b:2 a:3")
	}
	must(t, agent.Client.Agent().EnableServiceMaintenance(a, ""))
	seen.await("a:1(draining) b:2 a:3")
	must(t, agent.Client.Agent().EnableNodeMaintenance(""))
	seen.await("a:1(draining) b:2(draining) a:3(draining)")
	for i, all := 1, seen.all(); i < len(all); i++ {
		if reflect.DeepEqual(all[i-1], all[i]) {
			t.Errorf("published %q twice in a row", consultest.DescribeTopology(all[i]))
		}
	}
}

func TestBadRegistrationsAreReported(t *testing.T) {
	t.Parallel()
	agent := consultest.Start(t)
	type service = api.AgentServiceRegistration
	bad := map[string]func(*service){
		"its Meta has no label":        func(s *service) { s.Meta = nil },
		`found "heavy"`:                func(s *service) { s.Meta["weight"] = "heavy" },
		`found "0"`:                    func(s *service) { s.Meta["slots"] = "0" },
		`found "fair"`:                 func(s *service) { s.Meta["distribution"] = "fair" },
		`the set "" is empty`:          func(s *service) { s.Meta["sets"] = "a,,b" },
		"it has no port":               func(s *service) { s.Port = 0 },
		`"lost.test" does not resolve`: func(s *service) { s.Address = "lost.test" },
	}
	port := 10
	for _, edit := range bad {
		port++
		add(t, agent, spec.RoleWorker, "bad", port, edit)
	}
	add(t, agent, spec.RoleWorker, "named", 1, func(s *service) { s.Address = "found.test" })
	client := clientOf(t, agent, Options{})
	client.catalog.Lookup = func(_ context.Context, host string) ([]netip.Addr, error) {
		if host != "found.test" {
			return nil, errors.New("no such host")
		}
		return []netip.Addr{netip.IPv6Loopback(), netip.MustParseAddr("::ffff:127.0.0.2")}, nil
	}
	got := watchTopology(t, client, discovery.Topology{}).await("named:1 problems=7")
	if got.Workers[0].Address != "127.0.0.2:1" {
		t.Errorf("the name resolved to %s", got.Workers[0].Address)
	}
	for want := range bad {
		if !strings.Contains(strings.Join(got.Problems, "\n"), want) {
			t.Errorf("no problem says %s: %q", want, got.Problems)
		}
	}
}

func TestFirstToRegisterKeepsALabel(t *testing.T) {
	t.Parallel()
	agent := consultest.Start(t)
	seen := watchTopology(t, clientOf(t, agent, Options{}), discovery.Topology{})
	first := add(t, agent, spec.RoleWorker, "a", 2)
	seen.await("a:2")
	add(t, agent, spec.RoleWorker, "a", 1)
	if problem := seen.await("a:2 problems=1").Problems[0]; !strings.Contains(problem, "127.0.0.1:2 has the same label") {
		t.Errorf("the problem is %q", problem)
	}
	setHealth(t, agent, first, api.HealthCritical)
	seen.await("a:1")
}

func TestMembersOutlastAWipe(t *testing.T) {
	t.Parallel()
	agent := consultest.Start(t)
	client := clientOf(t, agent, Options{})
	keepRegistered(t, client, spec.RoleWorker, "a", 1)
	add(t, agent, spec.RoleWorker, "b", 2)
	await(t, "passing passing", healthInConsul(agent, spec.RoleWorker))
	seen := watchTopology(t, client, discovery.Topology{})
	seen.await("a:1 b:2")
	agent.Kill()
	seen.await("a:1 b:2 stale")
	agent.Restart()
	add(t, agent, spec.RoleWorker, "c", 3)
	seen.await("a:1 b:2 c:3 stale")
	add(t, agent, spec.RoleWorker, "b", 2)
	seen.await("a:1 b:2 c:3")
	seen.wantAlways("a:1 b:2")
}

func TestEmptyAnswerIsBelievedInTheEnd(t *testing.T) {
	t.Parallel()
	agent := consultest.Start(t)
	id := add(t, agent, spec.RoleWorker, "a", 1)
	seen := watchTopology(t, clientOf(t, agent, Options{Grace: 300 * time.Millisecond}), discovery.Topology{})
	seen.await("a:1")
	must(t, agent.Client.Agent().ServiceDeregister(id))
	seen.await("")
	if all := seen.all(); consultest.DescribeTopology(all[len(all)-2]) != "a:1 stale" {
		t.Errorf("the answer was not held: %v", all)
	}
}

func TestTopologyStartsWithoutConsul(t *testing.T) {
	t.Parallel()
	agent := consultest.Start(t)
	client := clientOf(t, agent, Options{})
	add(t, agent, spec.RoleWorker, "a", 1)
	last := watchTopology(t, client, discovery.Topology{}).await("a:1")
	agent.Kill()
	fresh, restarted := watchTopology(t, client, discovery.Topology{}), watchTopology(t, client, last)
	restarted.await("a:1 stale")
	if published := fresh.all(); len(published) > 0 {
		t.Errorf("with nothing to go on, published %v", published)
	}
	agent.Restart()
	add(t, agent, spec.RoleWorker, "a", 1)
	fresh.await("a:1")
	restarted.await("a:1")
	restarted.wantAlways("a:1")
}
