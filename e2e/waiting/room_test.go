package waiting

import (
	"bytes"
	"context"
	"crypto/sha256"
	"fmt"
	"net"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"tappet/internal/protocol/wire"
	"tappet/internal/spec"
	"tappet/internal/testbed"
)

// fillAll keeps every worker full, and the last one only until the witness is released.
func (s *site) fillAll() (last string) {
	last = s.workers[len(s.workers)-1].Label
	for _, w := range s.workers[:len(s.workers)-1] {
		s.long.Hold(s.gateway.Gateway, "long", w.Label)
	}
	s.witness.Hold(s.gateway.Gateway, "f", last)
	return last
}

func TestWaitingCallsTakeTheWorkerThatComesFree(t *testing.T) {
	t.Parallel()
	s := newSite(t, testbed.NewCluster(t).Secured(), 1, 1, 1, 1)
	s.witness.AllowRepeats = true
	try := func(name, script, settings, functions, target string) {
		t.Log(name)
		s.apply(script, settings, functions)
		free := s.fillAll()
		replies := start(s.gateway, 12, call{Target: target})
		s.awaitWaiting(12)
		s.witness.Release()
		mustAllRunOn(t, free, replies())
		s.long.Release()
	}
	for _, strategy := range []string{"random", "platform", "best_first", "min_latency"} {
		try(strategy, "- default: [{workers: [{set: s, strategy: "+strategy+"}]}]\n", "", "", "f")
	}
	try("blocks", "- default: [{workers: [w0, w1]}, {workers: [w2]}, {workers: [w3]}]\n", "", "", "f")
	try("a chain", anyWorker, "", "twice: {chain: [f, f]}", "twice")
	try("warm placement", "- default: [{workers: [{set: s, strategy: platform}]}]\n", "",
		"warm: {url: URL, placement: warm}", "warm")

	s.cluster.Controller("c0", "z")
	s.cluster.Controller("c1", "z")
	s.control.AwaitHealthy("c0", "c1")
	try("any controller", anyWorker, "", "", "f")
	try("one controller", "- default: [{controller: c1, workers: [set: s]}]\n", "", "", "f")
	try("min_latency through controllers", "- default: [{workers: [{set: s, strategy: min_latency}]}]\n", "", "", "f")
}

func TestWaitingCallsOutliveTheirWayToTheWorker(t *testing.T) {
	t.Parallel()
	s := newSite(t, testbed.NewCluster(t), 1)
	named := s.cluster.Controller("c0", "z")
	s.cluster.Controller("c1", "z")
	s.control.AwaitHealthy("c0", "c1")
	s.apply("- default: [{controller: c0, workers: [w0]}]\n- other: [{controller: c1, workers: [w0]}]\n", "", "")
	s.long.Hold(s.gateway.Gateway, "long", "other")
	replies := start(s.gateway, 5, call{Target: "f"})
	s.awaitInRoom(5)
	named.KillAndAwaitClosed()
	s.long.Release()
	mustAllRunOn(t, "w0", replies())
}

func TestRoomNeedsNoControlPlane(t *testing.T) {
	t.Parallel()
	s := newSite(t, testbed.NewCluster(t), 1, 1, 1)
	s.apply(anyWorker, "", "")
	s.control.Kill()
	free := s.fillAll()
	replies := start(s.gateway, 12, call{Target: "f"})
	s.awaitInRoom(12)
	s.witness.Release()
	mustAllRunOn(t, free, replies())
}

func TestWaitingCallsFollowAChange(t *testing.T) {
	t.Parallel()
	s := newSite(t, testbed.NewCluster(t), 1, 20)
	const (
		toFull = "- default: [{workers: [w0]}]\n"
		toIdle = "- default: [{workers: [w1]}]\n"
	)
	for _, c := range []struct{ name, script, before, after string }{
		{"of the script", toIdle, "", ""},
		{"of the function's pin", toFull, ", tag: w0", ", tag: w1"},
		{"that pins the function", toFull, "", ", tag: w1"},
	} {
		t.Log("a change", c.name)
		s.apply(toFull, "", "g: {url: URL"+c.before+"}")
		s.long.Hold(s.gateway.Gateway, "long", "w0")
		replies := start(s.gateway, 10, call{Target: "g"})
		s.awaitWaiting(10)
		s.apply(c.script, "", "g: {url: URL"+c.after+"}")
		s.long.Release()
		mustAllRunOn(t, "w1", replies())
	}

	t.Log("a worker joins")
	s.apply("- default: [{workers: [w0, w2]}]\n", "", "")
	s.long.Hold(s.gateway.Gateway, "long", "w0")
	replies := start(s.gateway, 10, call{Target: "f"})
	s.awaitWaiting(10)
	s.addWorker(s.cluster, 1)
	mustAllRunOn(t, "w2", replies())
}

func TestWaitingCallRunsOnceItsAffinityHolds(t *testing.T) {
	t.Parallel()
	s := newSite(t, testbed.NewCluster(t), 1, 5)
	s.apply("- default: [{workers: [w0, w1], affinity: \"!w1\"}]\n", "", "")
	s.long.Hold(s.gateway.Gateway, "long", "w0")
	s.witness.Hold(s.gateway.Gateway, "f", "w1")
	replies := start(s.gateway, 5, call{Target: "f"})
	s.awaitWaiting(5)
	s.witness.Release()
	mustAllRunOn(t, "w1", replies())
}

func TestWaitingCallsTakeTheWorkerThatComesFreeWithAnSLO(t *testing.T) {
	t.Parallel()
	s := newSite(t, testbed.NewCluster(t), 1, 1, 1)
	program := testbed.Build(t, "e2e/testdata/function")
	s.apply(anyWorker, "", fmt.Sprintf("g: {command: [%q], slo: {wait: 100ms}}", program))
	free := s.fillAll()
	replies := start(s.gateway, 10, call{Target: "g"})
	s.awaitWaiting(10)
	s.witness.Release()
	mustAllRunOn(t, free, replies())
}

func TestCallThatNeedsAllTheMemoryDoesNotStarve(t *testing.T) {
	t.Parallel()
	s := newSite(t, testbed.NewCluster(t))
	s.workers = append(s.workers,
		s.cluster.Worker(spec.Profile{Label: "w0", Sets: []string{"s"}, Slots: 10, Memory: 100 << 20}))
	s.apply(anyWorker, "scheduling: {overdue_after: 1s}", fmt.Sprintf(
		"small: {command: [%[1]q], memory: 30MiB, concurrency: 1}, large: {command: [%[1]q], memory: 90MiB}",
		testbed.Build(t, "e2e/testdata/function")))
	// The longest of these outlasts a ticket.
	load := s.gateway.StartLoad(call{Target: "small?sleep=200ms"}, call{Target: "small?sleep=310ms"},
		call{Target: "small?sleep=2700ms"}, call{Target: "small?sleep=170ms"})
	load.AwaitMore(5)
	s.gateway.MustCall("large", "")
	testbed.MustAllSucceed(t, load.Stop())
}

func TestWaitingCallIsRefusedOnceItsGatewayIsBarred(t *testing.T) {
	t.Parallel()
	s := newSite(t, testbed.NewCluster(t), 1)
	outside := s.cluster.Gateway("outside", "elsewhere")
	s.apply(anyWorker, "", "")
	s.control.AwaitHealthy("outside")
	s.long.Hold(s.gateway.Gateway, "long", "")
	replies := start(outside, 1, call{Target: "f"})
	s.awaitWaiting(1)
	s.tests = "{version: 1, invariants: [{name: inside, function: f, only_in: {zones: [z]}, gateways: true}]}"
	s.apply(anyWorker, "", "")
	if reply := replies()[0]; reply.Code != wire.Forbidden.Code {
		t.Error(reply)
	}
}

// order records the ?n of the calls to /order as they start.
type order struct {
	mu   sync.Mutex
	seen []int
}

func (o *order) ServeHTTP(_ http.ResponseWriter, r *http.Request) {
	n, _ := strconv.Atoi(r.URL.Query().Get("n"))
	o.mu.Lock()
	o.seen = append(o.seen, n)
	o.mu.Unlock()
	// This is time enough for the next ticket to get there.
	time.Sleep(200 * time.Millisecond)
}

func (o *order) take() []int {
	o.mu.Lock()
	defer o.mu.Unlock()
	seen := o.seen
	o.seen = nil
	return seen
}

func TestGatewaysShareAWorkerByTheAgeOfTheirCalls(t *testing.T) {
	t.Parallel()
	s := newSite(t, testbed.NewCluster(t), 1)
	other := s.cluster.Gateway("other", "z")
	var ran order
	s.witness.Handle("/order", &ran)
	s.apply(anyWorker, "", "")
	s.control.AwaitHealthy("other")
	s.long.Hold(s.gateway.Gateway, "long", "")
	// Taking turns would be unfair here, and so would serving one gateway first.
	var all []func() []testbed.Reply
	for n, gateway := range []*testbed.GatewayRole{s.gateway, s.gateway, s.gateway, other, other, s.gateway, other} {
		all = append(all, start(gateway, 1, call{Target: fmt.Sprint("f/order?n=", n)}))
		s.awaitWaiting(n + 1)
	}
	s.long.Release()
	for _, replies := range all {
		testbed.MustAllSucceed(t, replies())
	}
	if got := ran.take(); !slices.IsSorted(got) {
		t.Errorf("the calls ran in the order %v", got)
	}
}

func TestOrderingAppliesToWaitingCalls(t *testing.T) {
	t.Parallel()
	s := newSite(t, testbed.NewCluster(t), 1)
	var ran order
	s.witness.Handle("/order", &ran)
	for ordering, want := range map[string][]int{
		"fifo": {0, 1}, "release_time": {0, 1}, "existing_first": {0, 1}, "shortest_job": {1, 0}, "smallest_work": {1, 0},
	} {
		s.apply(anyWorker, "scheduling: {overdue_after: 1h, ordering: "+ordering+"}", "slow: {url: URL}")
		s.gateway.MustCall("slow?sleep=1s", "")
		s.gateway.MustCall("f", "")
		s.long.Hold(s.gateway.Gateway, "long", "")
		first := start(s.gateway, 1, call{Target: "slow/order?n=0"})
		s.awaitWaiting(1)
		second := start(s.gateway, 1, call{Target: "f/order?n=1"})
		s.awaitWaiting(2)
		s.long.Release()
		testbed.MustAllSucceed(t, append(first(), second()...))
		if got := ran.take(); !slices.Equal(got, want) {
			t.Errorf("with %s the calls ran in the order %v", ordering, got)
		}
	}
}

func TestRoomIsBoundedInBytes(t *testing.T) {
	t.Parallel()
	s := newSite(t, testbed.NewCluster(t), 1)
	s.apply(anyWorker, "", "")
	s.long.Hold(s.gateway.Gateway, "long", "")
	large := call{Target: "f", Body: bytes.Repeat([]byte("body"), 15<<20/4)}
	var all []func() []testbed.Reply
	// Each takes twice its size, and the room has half of 256 MiB.
	for n := range 4 {
		all = append(all, start(s.gateway, 1, large))
		s.awaitInRoom(n + 1)
	}
	if reply := s.gateway.MustFailWith(large, wire.NoWorker); !strings.Contains(reply.Body, "memory") {
		t.Errorf("the error does not name the limit: %s", reply)
	}
	s.long.Release()
	for _, replies := range all {
		if reply := replies()[0]; reply.Body != fmt.Sprintf("%x", sha256.Sum256(large.Body)) {
			t.Errorf("the body did not arrive whole: %s", reply)
		}
	}
}

func TestCallerThatHangsUpLeavesTheRoom(t *testing.T) {
	t.Parallel()
	s := newSite(t, testbed.NewCluster(t), 1)
	s.apply(anyWorker, "", "")
	s.long.Hold(s.gateway.Gateway, "long", "")
	ctx, hangUp := context.WithCancel(t.Context())
	done := make(chan testbed.Reply)
	go func() { done <- s.gateway.Send(s.gateway.Request(ctx, call{Target: "f"})) }()
	s.awaitInRoom(1)
	hangUp()
	gone := <-done
	s.awaitInRoom(0)
	s.long.Release()
	s.gateway.MustCall("f", "")
	if runs := s.witness.Runs(gone.ID); len(runs) > 0 {
		t.Errorf("the call ran on %v", runs)
	}
	if n := s.metrics.Metric("tappet_room_wait_seconds_count", `outcome="hung_up"`); n != 1 {
		t.Errorf("%v calls count as hung up", n)
	}
}

func TestOperatorsSeeWaitingCalls(t *testing.T) {
	t.Parallel()
	s := newSite(t, testbed.NewCluster(t), 1)
	s.apply(anyWorker, "", "")
	s.long.Hold(s.gateway.Gateway, "long", "")
	invoked := make(chan testbed.Result, 1)
	go func() { invoked <- s.control.Tappet("invoke", "f", "-v") }()
	s.awaitWaiting(1)
	if status := s.control.Tappet("status").Must(t); !strings.Contains(status, "waiting for a worker: 1 in gateway") {
		t.Errorf("the status does not show the call:\n%s", status)
	}
	if n := s.control.Metric("tappet_waiting_calls", `label="gateway"`); n != 1 {
		t.Errorf("the control plane's metrics show %v calls", n)
	}
	s.long.Release()
	if result := <-invoked; !strings.Contains(result.Stderr, "in the waiting room") {
		t.Errorf("invoke -v does not show the wait:\n%s", result.Stderr)
	}
}

func TestStoppingGatewayServesItsWaitingCalls(t *testing.T) {
	t.Parallel()
	s := newSite(t, testbed.NewCluster(t), 1)
	s.apply(anyWorker, "", "")
	s.long.Hold(s.gateway.Gateway, "long", "")
	replies := start(s.gateway, 5, call{Target: "f"})
	s.awaitInRoom(5)
	s.gateway.Signal(syscall.SIGTERM)
	testbed.Await(t, "the gateway to stop listening", func() bool {
		conn, err := net.Dial("tcp", s.gateway.Role.Address)
		return err != nil || conn.Close() != nil
	})
	s.long.Release()
	testbed.MustAllSucceed(t, replies())
}

func TestReleasedInvokerGetsWaitingCalls(t *testing.T) {
	t.Parallel()
	s := newSite(t, testbed.NewCluster(t), 1)
	released := *s.cluster
	released.Program = testbed.Released(t)
	s.addWorker(&released, 1)
	s.apply("- default: [{workers: [w1]}, {workers: [w0]}]\n", "", "")
	free := s.fillAll()
	replies := start(s.gateway, 5, call{Target: "f"})
	s.awaitWaiting(5)
	s.witness.Release()
	mustAllRunOn(t, free, replies())

	t.Log("a call that has waited in vain on one worker is offered to every one again")
	s.apply("- default: [{workers: [w1]}, {workers: [w0]}]\n", "wait: 5s", "")
	s.witness.Hold(s.gateway.Gateway, "f", "w1")
	replies = start(s.gateway, 1, call{Target: "f"})
	s.awaitWaiting(1)
	s.long.Release()
	mustAllRunOn(t, "w0", replies())
}
