package consul

import (
	"testing"
	"time"

	"github.com/hashicorp/consul/api"

	"tappet/discovery"
	"tappet/internal/spec"
	"tappet/internal/store"
	"tappet/internal/store/storetest"
	"tappet/internal/testbed/consultest"
)

func twoDatacenters(t *testing.T) (dc1, dc2 *consultest.Agent) {
	dc1 = consultest.Start(t)
	return dc1, consultest.Start(t, consultest.Datacenter("dc2"), consultest.JoinWAN(dc1))
}

func TestDeadDatacenterKeepsItsMembers(t *testing.T) {
	t.Parallel()
	dc1, dc2 := twoDatacenters(t)
	add(t, dc1, spec.RoleWorker, "a", 1)
	add(t, dc2, spec.RoleWorker, "b", 2)
	watchTopology(t, clientOf(t, dc1, Options{}), discovery.Topology{}).await("a:1")
	all := watchTopology(t, clientOf(t, dc1, Options{Datacenters: []string{"*"}}), discovery.Topology{})
	last := all.await("a:1 b:2")

	dc2.Kill()
	add(t, dc1, spec.RoleWorker, "c", 3)
	restarted := watchTopology(t, clientOf(t, dc1, Options{Datacenters: []string{"dc1", "dc2"}}), last)
	all.await("a:1 b:2 c:3 stale")
	restarted.await("a:1 b:2 c:3 stale")

	dc2.Restart()
	add(t, dc2, spec.RoleWorker, "b", 4)
	all.await("a:1 b:4 c:3")
	restarted.await("a:1 b:4 c:3")
}

func TestStarFollowsConsulsList(t *testing.T) {
	t.Parallel()
	dc1 := consultest.Start(t)
	seen := watchTopology(t, clientOf(t, dc1, Options{Datacenters: []string{"*"}, Grace: 300 * time.Millisecond}),
		discovery.Topology{})
	seen.await("")
	dc2 := consultest.Start(t, consultest.Datacenter("dc2"), consultest.JoinWAN(dc1))
	add(t, dc2, spec.RoleWorker, "b", 2)
	seen.await("b:2")
	dc2.Kill()
	dc1.Restart()
	seen.await("")
}

func TestControlPlanesComeBestFirst(t *testing.T) {
	t.Parallel()
	dc1, dc2 := twoDatacenters(t)
	seen := watchControlPlanes(t, clientOf(t, dc1, Options{Datacenters: []string{"*"}}))
	far, near := add(t, dc2, spec.RoleControl, "far", 1), add(t, dc1, spec.RoleControl, "near", 2)
	seen.await("127.0.0.1:2 127.0.0.1:1")
	setHealth(t, dc1, near, api.HealthCritical)
	seen.await("127.0.0.1:1 127.0.0.1:2")
	must(t, dc2.Client.Agent().ServiceDeregister(far))
	seen.await("127.0.0.1:2")
	dc1.Restart()
	add(t, dc1, spec.RoleControl, "new", 3)
	seen.await("127.0.0.1:3")
	seen.wantAlways("127.0.0.1")
}

func TestPolicyLivesInItsHome(t *testing.T) {
	t.Parallel()
	dc1, dc2 := twoDatacenters(t)
	away := clientOf(t, dc2, Options{Home: "dc1"}).Store(store.State{})
	storetest.MustCommit(t, away, "a")
	storetest.MustDrain(t, away, "w")
	watchStore(t, storeOf(t, dc1, store.State{})).await("1 a [w]")
	watchStore(t, clientOf(t, dc2, Options{Home: "dc1"}).Store(store.State{})).await("1 a [w]")
	if keys := keysUnder(t, dc2, "tappet/"); len(keys) > 0 {
		t.Errorf("dc2 holds %q", keys)
	}
}

func TestUnclearDatacentersAreRefused(t *testing.T) {
	for _, options := range []Options{
		{Datacenters: []string{"*", "dc1"}}, {Datacenters: []string{"dc1", ""}}, {Home: "*"},
	} {
		if _, err := New(options); err == nil {
			t.Errorf("accepted %+v", options)
		}
	}
}
