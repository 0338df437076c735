package events

import (
	"bytes"
	"flag"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"tappet/internal/protocol/admin"
	"tappet/internal/protocol/queued"
	"tappet/internal/protocol/wire"
	"tappet/internal/testbed"
)

func (s *site) awaitRunning(worker string, n int) {
	s.Helper()
	testbed.Await(s, "calls to run on "+worker, func() bool {
		running, _ := s.Running(worker)
		return running == n
	})
}

func TestGatewayThatIsKilled(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.AllowRepeats = true
	s.apply(`functions:
  once: {url: "$URL", async: {on_failure: told}}
  again: {url: "$URL", idempotent: true}
  told: {url: "$URL/record/told"}`)
	done := s.await(s.queue(call{Target: "once"}), queued.Succeeded)
	once, again := s.queue(call{Target: "once?hold", Tag: "a"}), s.queue(call{Target: "again?hold", Tag: "a"})
	s.awaitRunning("a", 2)
	s.control.Tappet("drain", "--worker", "b").Must(t)
	waiting := s.queue(call{Target: "told", Tag: "b", Body: make([]byte, 1<<20), Header: headers(wire.DelayHeader, "1s")})

	s.restart(s.gateway)
	if unknown := s.await(once, queued.Unknown); unknown.Attempts != 1 {
		t.Errorf("%+v", unknown)
	}
	testbed.MustHave(t, s.awaitRuns(t, "told", 1)[0].body, `"state":"unknown"`)
	testbed.Await(t, "the idempotent call to run again", func() bool {
		s.Release()
		return s.describe(again).State == queued.Succeeded
	})
	s.control.Tappet("undrain", "--worker", "b").Must(t)
	s.await(waiting, queued.Succeeded)
	if s.describe(done.ID) != done || s.describe(again).Attempts != 2 ||
		len(s.ask(http.MethodGet, waiting+"/result").Body) != 1<<20 {
		t.Errorf("%+v, %+v", s.describe(done.ID), s.describe(again))
	}
	if problems := s.control.Member("gateway").Queue.Problems; len(problems) > 0 {
		t.Error(problems)
	}
}

func TestGatewayThatStopsLeavesNoCallUnknown(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.apply(`functions: {f: {url: "$URL"}}`)
	ids := []string{s.queue(call{Target: "f?hold", Tag: "b"})}
	s.awaitRunning("b", 1)
	for range 60 {
		ids = append(ids, s.queue(call{Target: "f?sleep=100ms", Tag: "a"}))
	}
	s.gateway.Signal(syscall.SIGTERM)
	s.gateway.AwaitLine(0, "waiting for asynchronous calls to end")
	ids = append(ids, s.queue(call{Target: "f"}))
	s.Release()
	testbed.Await(t, "the gateway to end", s.gateway.Ended)
	s.restart(s.gateway)
	for _, id := range ids {
		s.await(id, queued.Succeeded)
	}
}

var jobLength = flag.Duration("job", 20*time.Second, "how long the long job takes")

// The default is beyond a gateway's timeouts for a request's head and for a wait.
func TestLongJobOutlivesItsCallerAndAReload(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	program := testbed.Build(t, "e2e/testdata/function")
	config := `functions: {job: {command: ["` + program + `"], timeout: 15m, env: {GREETING: old}}}`
	s.apply(config)
	id := s.queue(call{Target: "job?sleep=" + jobLength.String(), Tag: "a"})
	s.gateway.Transport.CloseIdleConnections()
	testbed.Await(t, "the job to start", func() bool { return s.control.Member("a").Load.Running == 1 })

	changed := s.project("max_body: 1MiB\n" + strings.Replace(config, "old", "new", 1))
	changed["policy.yaml"] = strings.Replace(script, "[set: a]", "[set: b]", 1)
	s.control.Apply(changed)
	testbed.MustHave(t, s.gateway.MustRunOn("job", "a", "b").Body, "new")
	time.Sleep(time.Until(s.describe(id).Started.Add(*jobLength)))
	ended := s.await(id, queued.Succeeded)
	testbed.MustHave(t, s.ask(http.MethodGet, id+"/result").Body, "old")
	t.Logf("it ran for %s on %s, in %d attempt", ended.Ended.Sub(ended.Started), ended.Worker, ended.Attempts)
}

func TestFullQueueDropsNothing(t *testing.T) {
	t.Parallel()
	s := newSite(t, "--queue-size", "1MiB")
	s.apply(`functions: {f: {url: "$URL"}}`)
	s.control.Tappet("drain", "--worker", "b").Must(t)
	first := call{Target: "f", Tag: "b", Header: headers(wire.IdempotencyHeader, "first")}
	ids := []string{s.queue(first)}
	for {
		reply := s.offer(call{Target: "f", Tag: "b", Body: make([]byte, 100<<10)})
		if reply.Status != http.StatusAccepted {
			mustFailWith(t, reply, wire.FullQueue)
			break
		}
		if ids = append(ids, reply.Header.Get(wire.CallIDHeader)); len(ids) > 20 {
			t.Fatal("it takes calls beyond its size")
		}
	}
	s.awaitProblem(admin.ProblemQueue, "the queue is full")
	if s.queue(first) != ids[0] {
		t.Error("a repeat got another id")
	}
	s.gateway.MustCall("f", "a")
	s.control.Tappet("undrain", "--worker", "b").Must(t)
	for _, id := range ids {
		s.await(id, queued.Succeeded)
	}
	testbed.Await(t, "room", func() bool { return s.offer(call{Target: "f"}).Status == http.StatusAccepted })
}

func TestPurgeMakesRoomInAQueueFullOfFailures(t *testing.T) {
	t.Parallel()
	s := newSite(t, "--queue-size", "1MiB")
	s.apply(`functions: {f: {url: "$URL/record/f"}}`)
	later := s.queue(call{Target: "f", Header: headers(wire.DelayHeader, "1h")})
	failing := call{Target: "f?status=500", Body: make([]byte, 100<<10)}
	failures := 0
	for reply := s.offer(failing); reply.Status == http.StatusAccepted; reply = s.offer(failing) {
		s.await(reply.Header.Get(wire.CallIDHeader), queued.Failed)
		if failures++; failures > 20 {
			t.Fatal("it takes calls beyond its size")
		}
	}
	s.awaitProblem(admin.ProblemQueue, "tappet calls purge")
	testbed.MustHave(
		t,
		s.control.Tappet("calls", "purge", "--state", "failed").Must(t),
		fmt.Sprintf("removed: %d\n", failures),
	)
	s.await(s.queue(call{Target: "f"}), queued.Succeeded)
	s.await(later, queued.Queued)
}

// One changed byte makes JetStream drop the claim, or everything after it, without a word.
func TestDamagedStoreCausesNoSecondRun(t *testing.T) {
	t.Parallel()
	for name, damage := range map[string]func(before, after []byte) []byte{
		"flipped": func(_, after []byte) []byte {
			after[bytes.LastIndex(after, []byte(`"state":"running"`))+10] ^= 1
			return after
		},
		"claim lost": func(before, _ []byte) []byte { return before },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newSite(t)
			s.apply(`functions: {f: {url: "$URL"}}`)
			id := s.queue(call{Target: "f?hold", Tag: "a", Header: headers(wire.DelayHeader, "3s")})
			blocks, _ := filepath.Glob(filepath.Join(s.gateway.StateDir, "queue/jetstream/*/streams/tappet/msgs/*.blk"))
			before, err := os.ReadFile(blocks[0])
			testbed.Must(t, err)
			s.awaitRunning("a", 1)
			s.gateway.KillAndAwaitClosed()
			after, err := os.ReadFile(blocks[0])
			testbed.Must(t, err)
			testbed.Must(t, os.WriteFile(blocks[0], damage(before, after), 0o600))

			s.restart(s.gateway)
			s.awaitProblem(admin.ProblemQueue, "lost")
			s.await(s.queue(call{Target: "f"}), queued.Succeeded)
			// The witness fails the test for a second run.
			if reply := s.ask(http.MethodGet, id); reply.Code != wire.UnknownCall.Code {
				s.await(id, queued.Unknown)
			}
		})
	}
}

func TestAnotherGatewaySaysWhichHoldsACall(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	other := s.through(s.addGateway("other"))
	s.apply(`functions: {f: {url: "$URL"}}`)
	id := s.queue(call{Target: "f"})
	for range 2 {
		reply := other.ask(http.MethodGet, id)
		mustFailWith(t, reply, wire.HeldElsewhere)
		testbed.MustHave(t, reply.Body, `"gateway":"gateway"`)
		testbed.MustHave(t, s.control.Tappet("calls", "show", other.queue(call{Target: "f"})).Must(t), ".other")
	}
	s.gateway.Kill()
	s.control.Tappet("calls", "list").MustFail(t, 1, "did not answer: gateway")
}
