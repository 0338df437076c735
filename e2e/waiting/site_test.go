// Package waiting tests what becomes of a call that cannot run at once: its workers are full, or one is frozen.
package waiting

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"testing"

	"tappet/internal/spec"
	"tappet/internal/testbed"
)

type (
	call  = testbed.Call
	files = testbed.Files
)

// site is a control plane, a gateway and workers w0, w1 and so on, all in the zone z and the set s.
// Each worker has a tag of its own name, by which a test fills it.
type site struct {
	t       *testing.T
	cluster *testbed.Cluster
	control *testbed.ControlRole
	gateway *testbed.GatewayRole
	// metrics are the gateway's own.
	metrics *testbed.Admin
	workers []*testbed.Role
	// f runs on the witness, and the function "long" on long.
	witness, long *testbed.Witness
	// tests is the text of tests.yaml.
	tests string
}

func newSite(t *testing.T, cluster *testbed.Cluster, slots ...int) *site {
	s := &site{t: t, cluster: cluster, witness: testbed.NewWitness(t), long: testbed.NewWitness(t)}
	s.control = cluster.Control("control")
	for _, n := range slots {
		s.addWorker(cluster, n)
	}
	metrics := testbed.FreeAddress(t)
	s.gateway = cluster.Gateway("gateway", "z", "--metrics", metrics, "--memory", "256MiB")
	s.metrics = testbed.NewAdmin(t, metrics)
	return s
}

func (s *site) addWorker(cluster *testbed.Cluster, slots int) {
	label := fmt.Sprint("w", len(s.workers))
	s.workers = append(s.workers,
		cluster.Worker(spec.Profile{Label: label, Zone: "z", Sets: []string{"s"}, Slots: slots}))
}

const anyWorker = "- default: [{workers: [set: s], strategy: random}]\n"

// apply takes more settings and functions, in which URL stands for the witness's.
func (s *site) apply(script, settings, functions string) {
	s.t.Helper()
	for _, w := range s.workers {
		s.control.AwaitHealthy(w.Label)
		script += fmt.Sprintf("- %[1]s:\n    - workers: [%[1]s]\n  followup: fail\n", w.Label)
	}
	if !strings.HasPrefix(settings, "wait:") {
		settings = "wait: 30s, " + settings
	}
	config := fmt.Sprintf(`{version: 1, functions: {f: {url: URL, cost: "1"}, long: {url: %q, timeout: 5m}, %s}, %s}`,
		s.long.URL, functions, settings)
	config = strings.ReplaceAll(config, "URL", strconv.Quote(s.witness.URL))
	s.control.Apply(files{"tappet.yaml": config, "policy.yaml": script, "tests.yaml": cmp.Or(s.tests, "version: 1")})
	s.control.AwaitHealthy("gateway")
}

// start makes calls, and returns what waits for their replies.
func start(gateway *testbed.GatewayRole, n int, c call) (replies func() []testbed.Reply) {
	done := make(chan []testbed.Reply, 1)
	go func() { done <- gateway.Burst(n, c) }()
	return func() []testbed.Reply { return <-done }
}

// awaitWaiting goes by the status. It counts calls that are queued on workers too, as the last release has them.
func (s *site) awaitWaiting(want int) {
	s.t.Helper()
	testbed.Await(s.t, fmt.Sprint(want, " calls to wait"), func() bool {
		waiting := 0
		for _, m := range s.control.Status().Members() {
			waiting += m.Waiting
			if m.Load != nil {
				waiting += m.Load.Queued
			}
		}
		return waiting == want
	})
}

// awaitInRoom asks the gateway itself.
func (s *site) awaitInRoom(want int) {
	s.t.Helper()
	testbed.Await(s.t, fmt.Sprint(want, " calls in the room"), func() bool {
		return s.metrics.Metric("tappet_room_calls") == float64(want)
	})
}

func mustAllRunOn(t *testing.T, worker string, replies []testbed.Reply) {
	t.Helper()
	for _, reply := range replies {
		if !reply.OK() || reply.Worker != worker {
			t.Errorf("want the call to run on %s: %s", worker, reply)
		}
	}
}
