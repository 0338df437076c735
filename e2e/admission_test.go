package e2e

import (
	"flag"
	"fmt"
	"net"
	"os/exec"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/shirou/gopsutil/v4/cpu"
	"github.com/shirou/gopsutil/v4/process"

	"tappet/internal/protocol/wire"
	"tappet/internal/spec"
	"tappet/internal/testbed"
)

func TestThresholdHoldsUnder200Callers(t *testing.T) {
	t.Parallel()
	s, w := upWithWitness(t, `{version: 1, workers: {small: {}, large: {slots: 300}}, functions: {f: {url: "%s"}}}`, `
- default:
    - workers: [small]
      invalidate: max_concurrent_invocations 5
    - workers: [large]
`)
	for range 5 {
		testbed.MustAllSucceed(t, s.Burst(200, call{Target: "f?sleep=200ms"}))
	}
	if _, peak := w.Running("small"); peak != 5 {
		t.Errorf("the worker ran %d calls at once, want 5", peak)
	}
	calls := s.Metric("tappet_calls_total", `worker="large"`, `tag="default"`, `outcome="ok"`)
	spilled := s.Metric("tappet_spilled_calls_total")
	refused := s.Metric("tappet_refusals_total", `reason="max_concurrent_invocations"`)
	if calls == 0 || spilled != calls || refused != calls {
		t.Errorf("%v calls ran in the second block, %v count as spilled, %v as refused", calls, spilled, refused)
	}
}

func TestBurstIsAbsorbed(t *testing.T) {
	s, w := upWithWitness(t, `{version: 1, workers: {w: {slots: 8}}, functions: {f: {url: "%s"}}}`, "")
	testbed.MustAllSucceed(t, s.Burst(500, call{Target: "f?sleep=20ms"}))
	if _, peak := w.Running("w"); peak != 8 {
		t.Errorf("the worker ran %d calls at once, want 8", peak)
	}
}

func TestWaitingIsBounded(t *testing.T) {
	t.Parallel()
	const config = `{version: 1, wait: %s, queue: 2, workers: {a: {slots: 1}, b: {slots: 1}}, functions: {f: {url: "%%s"}}}`
	s, w := upWithWitness(t, fmt.Sprintf(config, "1m"), only("a", "a")+only("b", "b"))
	w.Hold(s.Gateway, "f", "a")
	queued := make(chan []testbed.Reply)
	go func() { queued <- s.Burst(2, call{Target: "f", Tag: "a"}) }()
	testbed.Await(t, "two calls to queue", func() bool { return s.Metric("tappet_room_calls") == 2 })
	reply := s.MustFailWith(call{Target: "f", Tag: "a"}, wire.NoWorker)
	if reply.Header.Get("Retry-After") == "" || !strings.Contains(reply.Body, `\"a\"`) {
		t.Errorf("a 503 should say when to try again, and which tag had no worker: %s %v", reply, reply.Header)
	}
	w.Release()
	testbed.MustAllSucceed(t, <-queued)

	// The deadline is the call's, however many workers it waits for.
	s.Save(files{"tappet.yaml": fmt.Sprintf(fmt.Sprintf(config, "300ms"), w.URL)})
	w.Hold(s.Gateway, "f", "a")
	w.Hold(s.Gateway, "f", "b")
	s.MustFailWith(call{Target: "f"}, wire.NoWorker)
	if waits := s.Metric("tappet_room_wait_seconds_count", `outcome="waited_out"`); waits != 1 {
		t.Errorf("the call waited %v times, want once", waits)
	}
	testbed.Await(t, "the gateway's errors to be counted", func() bool {
		return s.Metric("tappet_gateway_errors_total", `code="no_worker"`, `tag="a"`) == 1
	})
}

func TestEjectAfter(t *testing.T) {
	t.Parallel()
	s, w := upWithWitness(
		t,
		`{version: 1, workers: {a: {}, b: {}}, functions: {f: {url: "%[1]s", eject_after: 3, eject_for: 2s}, other: {url: "%[1]s"}}}`,
		"- default: [{workers: [a, b], strategy: best_first}]",
	)
	w.HandleFunc("/fail", failWith(500))
	for _, target := range []string{"f/fail", "f/fail", "f", "f/fail", "f/fail", "f/fail"} {
		if reply := s.Do(call{Target: target}); reply.Worker != "a" {
			t.Fatalf("ejected before three failures in a row: %s", reply)
		}
	}
	s.MustRunOn("f", "", "b")
	s.MustRunOn("other", "", "a")
	testbed.Await(t, "the worker to be used again", func() bool { return s.MustCall("f", "").Worker == "a" })
}

func TestCallersCreateNoLabels(t *testing.T) {
	t.Parallel()
	s, _ := upWithWitness(t, `{version: 1, unknown_tag: default, functions: {f: {url: "%s"}}}`, "")
	s.Do(call{Target: "f/mine?mine", Tag: "mine"})
	s.Do(call{Target: "F", Tag: "mine"})
	s.Do(call{Target: "mine", Tag: "mine", Header: map[string][]string{wire.ChosenTagHeader: {"mine"}}})
	testbed.Await(t, "the gateway's error to be counted", func() bool {
		return s.Metric("tappet_gateway_errors_total") > 0
	})
	metrics := s.Metrics()
	if strings.Contains(metrics, `"mine`) || strings.Contains(metrics, `"F"`) ||
		s.Metric("tappet_calls_total", `tag="default"`) != 1 {
		t.Error(metrics)
	}
}

var silence = flag.Duration("silence", 17*time.Second,
	"how long the silent call lasts; Envoy's own limits are 15s and 5m")

func TestSilentCallOutlastsEnvoysDefaults(t *testing.T) {
	t.Parallel()
	s, _ := upWithWitness(t, `{version: 1, controllers: {c: {}}, functions: {f: {url: "%s", timeout: 10m}}}`, "")
	if reply := s.Send(s.Request(t.Context(), call{Target: "f?sleep=" + silence.String()})); !reply.OK() {
		t.Error(reply)
	}
}

func TestBusyCPUMovesCallsOn(t *testing.T) {
	s, _ := upWithWitness(t, `{version: 1, workers: {a: {}, b: {}}, functions: {f: {url: "%s"}}}`,
		"- default: [{workers: [a], invalidate: capacity_used 60%}, {workers: [b]}]")
	testbed.Await(t, "a call to stay on a, unless something else keeps the machine busy", func() bool {
		busy, err := cpu.Percent(time.Second, false)
		return s.MustCall("f", "").Worker == "a" || err == nil && busy[0] > 50
	})
	for range runtime.NumCPU() {
		testbed.Start(t, exec.Command("sh", "-c", "while :; do :; done"))
	}
	testbed.Await(t, "calls to move on", func() bool { return s.MustCall("f", "").Worker == "b" })
	if s.Metric("tappet_refusals_total", `reason="capacity_used"`) == 0 {
		t.Error("the refusals were not counted")
	}
}

// Uploads that never end would take 3 GiB, if nothing stopped them.
func TestBufferedRequestsAreBounded(t *testing.T) {
	t.Parallel()
	const limit, uploads, size = 256 << 20, 200, 15 << 20
	cluster, w := testbed.NewCluster(t), testbed.NewWitness(t)
	control, gateway := cluster.Control("control"), cluster.Gateway("gateway", "", "--memory", fmt.Sprint(limit))
	cluster.Worker(spec.Profile{Label: "a"})
	control.AwaitHealthy("gateway", "a")
	control.Apply(files{"tappet.yaml": fmt.Sprintf("{version: 1, functions: {f: {url: %q}}}", w.URL)})
	envoy, body := &process.Process{Pid: int32(testbed.EnvoyOf(t, gateway.Pid()))}, make([]byte, size)
	var conns []net.Conn
	var sending sync.WaitGroup
	for range uploads {
		conn, err := net.Dial("tcp", gateway.Role.Address)
		testbed.Must(t, err)
		conns = append(conns, conn)
		sending.Go(func() {
			_ = conn.SetDeadline(time.Now().Add(testbed.Patience))
			fmt.Fprintf(conn, "POST /function/f HTTP/1.1\r\nHost: x\r\nContent-Length: %d\r\n\r\n", size+1)
			_, _ = conn.Write(body)
		})
	}
	var peak uint64
	sent := make(chan struct{})
	go func() { sending.Wait(); close(sent) }()
	for running := true; running; {
		select {
		case <-sent:
			running = false
		case <-time.After(5 * time.Millisecond):
		}
		memory, err := envoy.MemoryInfo()
		testbed.Must(t, err)
		peak = max(peak, memory.RSS)
	}
	t.Logf("Envoy took at most %d MiB", peak>>20)
	if peak > uploads*size/3 {
		t.Error("that is not bounded")
	}
	for _, conn := range conns {
		_ = conn.Close()
	}
	testbed.Await(t, "calls to be taken again", func() bool { return gateway.Do(call{Target: "f"}).OK() })
}
