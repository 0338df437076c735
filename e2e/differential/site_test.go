package differential

import (
	"fmt"
	"sync"
	"sync/atomic"
	"testing"

	"tappet/internal/spec"
	"tappet/internal/testbed"
)

// way is how a call gets from the gateway to its worker.
type way string

const (
	direct        way = "direct"
	viaController way = "controller"
	viaRoom       way = "room"
)

var ways = []way{direct, viaController, viaRoom}

// batchSize is how many calls are made at once.
const batchSize = 16

// site is a gateway and one worker. It has a function for each server, and "held" on the witness.
type site struct {
	t       *testing.T
	way     way
	gateway *testbed.GatewayRole
	metrics *testbed.Admin
	witness *testbed.Witness
}

func newSite(t *testing.T, w way, servers ...server) *site {
	s := &site{t: t, way: w, witness: testbed.NewWitness(t)}
	cluster := testbed.NewCluster(t)
	control := cluster.Control("control")
	metrics := testbed.FreeAddress(t)
	s.gateway = cluster.Gateway("gateway", "z", "--metrics", metrics)
	s.metrics = testbed.NewAdmin(t, metrics)
	worker := spec.Profile{Label: "worker", Zone: "z", Slots: 4 * batchSize}
	members := []string{"gateway", "worker"}
	switch w {
	case viaRoom:
		worker.Slots = 1
	case viaController:
		members = append(members, cluster.Controller("controller", "z").Label)
	}
	cluster.Worker(worker)
	config := fmt.Sprintf("version: 1\nwait: 2m\nfunctions:\n  held: {url: %q, timeout: 5m}\n", s.witness.URL)
	for _, one := range servers {
		config += fmt.Sprintf("  %s: {url: \"http://%s\"}\n", one.name(), one.address())
	}
	control.Apply(testbed.Files{"tappet.yaml": config, "policy.yaml": "- default: [{workers: [set: ]}]\n"})
	control.AwaitHealthy(members...)
	if reply := s.gateway.MustCall("held", ""); (reply.Controller != "") != (w == viaController) {
		t.Fatalf("the way should be %q: %s", w, reply)
	}
	return s
}

// together runs functions that each make one call. By way of the room, no call can run until all have had to wait.
func (s *site) together(calls ...func()) {
	if s.way == viaRoom {
		held := s.witness.Hold(s.gateway.Gateway, "held", "")
		defer func() { <-held }()
	}
	var group sync.WaitGroup
	var ended atomic.Int64
	for _, call := range calls {
		group.Go(func() {
			call()
			ended.Add(1)
		})
	}
	if s.way == viaRoom {
		testbed.Await(s.t, "every call to wait or to end", func() bool {
			return int(ended.Load())+int(s.metrics.Metric("tappet_room_calls")) >= len(calls)
		})
		s.witness.Release()
	}
	group.Wait()
}
