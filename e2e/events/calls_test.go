package events

import (
	"bytes"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"tappet/internal/protocol/queued"
	"tappet/internal/protocol/wire"
	"tappet/internal/testbed"
)

func TestAsynchronousCalls(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.AllowRepeats = true
	s.apply(`
max_body: 4MiB
gateway: {callbacks: ["$URL/record/callback"]}
functions:
  f: {url: "$URL/record/f"}
  pinned: {url: "$URL/record/pinned", tag: b}
  ordered: {url: "$URL/record/ordered"}
  both: {chain: [f, pinned]}
  once: {url: "$URL/record/once"}
  again: {url: "$URL/record/again", idempotent: true, async: {retries: 1}}
  led: {url: "$URL/record/led", async: {on_success: won, on_failure: lost}}
  won: {url: "$URL/record/won"}
  lost: {url: "$URL/record/lost"}
`)
	s.gateway.MustCall("f", "")
	if _, err := os.Stat(filepath.Join(s.gateway.StateDir, "queue")); err == nil ||
		s.control.Member("gateway").Queue != nil {
		t.Fatal("the queue has started before it was needed")
	}
	for name, test := range map[string]func(*testing.T, caller){
		"result": s.testResult, "refusals": s.testRefusals, "repeat": s.testRepeat, "delay": s.testDelay,
		"order": s.testOrder, "failures": s.testFailures, "follow-ups": s.testFollowUps, "callback": s.testCallback,
		"OpenWhisk": s.testOpenWhisk, "commands": s.testCommands,
	} {
		t.Run(name, func(t *testing.T) { test(t, caller{t: t, gateway: s.gateway.Gateway}) })
	}
}

func (s *site) testResult(t *testing.T, c caller) {
	for _, size := range []int{0, 1, 64 << 10, 64<<10 + 1, 4 << 20} {
		body := make([]byte, size)
		_, _ = rand.Read(body)
		id := c.queue(call{
			Target: "f/a%20b?status=201", Tag: "b", Method: http.MethodPut, Body: body,
			Header: headers("X-Mine", "kept", "Authorization", "Basic c2VjcmV0", "Cookie", "secret"),
		})
		ended, result := c.await(id, queued.Succeeded), c.ask(http.MethodGet, id+"/result")
		if ended.Worker != "b" || ended.Attempts != 1 || result.Status != 201 || !bytes.Equal([]byte(result.Body), body) ||
			result.Header.Get("Content-Type") != "text/x-echo" {
			t.Errorf("%d bytes: %+v, %d, %d bytes", size, ended, result.Status, len(result.Body))
		}
		runs := s.runsOf("f")
		got := runs[len(runs)-1]
		if got.Method != http.MethodPut || got.RequestURI != "/record/f/a%20b?status=201" ||
			got.Header.Get("X-Mine") != "kept" ||
			got.Header.Get(wire.CallIDHeader) != id ||
			got.Header.Get("Authorization")+got.Header.Get("Cookie") != "" {
			t.Error(got.Method, got.RequestURI, got.Header)
		}
	}
	id := c.queue(call{Target: "both", Tag: "a", Body: []byte("through")})
	if ended := c.await(id, queued.Succeeded); ended.Worker != "b" ||
		c.ask(http.MethodGet, id+"/result").Body != "through" {
		t.Errorf("a chain: %+v", ended)
	}
}

func (s *site) testRefusals(t *testing.T, c caller) {
	before := s.control.Tappet("calls", "list").Must(t)
	for failure, calls := range map[wire.Failure][]call{
		wire.UnknownFunction: {{Target: "absent"}, {Target: "F"}, {Target: ""}},
		wire.UnknownTag:      {{Target: "f", Tag: "absent"}},
		wire.TagConflict:     {{Target: "pinned", Tag: "a"}},
		wire.TooLarge:        {{Target: "f", Body: make([]byte, 4<<20+1)}},
		wire.BadRequest:      {{Target: "f", Header: headers(wire.DelayHeader, "soon")}, {Target: "f", Header: headers(wire.DelayHeader, "-1s")}},
		wire.Forbidden: {
			{Target: "f", Header: headers(wire.CallbackHeader, s.URL+"/record/other")},
			{Target: "f", Header: headers(wire.CallbackHeader, s.URL+"/record/callback/../other")},
		},
	} {
		for _, made := range calls {
			mustFailWith(t, c.offer(made), failure)
		}
	}
	if reply := c.offer(call{Target: "f", Method: http.MethodGet}); reply.Status != http.StatusMethodNotAllowed {
		t.Error(reply)
	}
	// Only the gateway can say that a call has passed its checks.
	forged := headers(wire.QueuedTagHeader, "a", wire.MaxBodyHeader, "100")
	for _, path := range []string{"/calls/pinned", "/calls/../function/pinned", "/function/absent"} {
		if reply := c.send(call{Target: path, Header: forged}); reply.Status == http.StatusAccepted {
			t.Error(path, reply)
		}
	}
	for _, id := range []string{"", "x", "*", ">", strings.Repeat("0", queued.KeyLength) + ".gateway"} {
		mustFailWith(t, c.ask(http.MethodGet, id), wire.UnknownCall)
	}
	if after := s.control.Tappet("calls", "list").Must(t); strings.Count(after, "\n") != strings.Count(before, "\n") {
		t.Errorf("a call that was refused has been stored:\n%s", after)
	}
}

func (s *site) testRepeat(t *testing.T, c caller) {
	made := call{Target: "pinned", Body: []byte("keyed"), Header: headers(wire.IdempotencyHeader, "order 1")}
	replies := make(chan testbed.Reply)
	for range 16 {
		go func() { replies <- c.offer(made) }()
	}
	id := c.queue(made)
	for range 16 {
		if reply := <-replies; reply.Header.Get(wire.CallIDHeader) != id {
			t.Error(reply)
		}
	}
	c.await(id, queued.Succeeded)
	if c.queue(made) != id || strings.Count(fmt.Sprint(bodiesOf(s.runsOf("pinned"))), "keyed") != 1 {
		t.Error(bodiesOf(s.runsOf("pinned")))
	}
}

func (s *site) testDelay(t *testing.T, c caller) {
	ended := c.await(c.queue(call{Target: "f", Header: headers(wire.DelayHeader, "700ms")}), queued.Succeeded)
	if ended.Started.Sub(ended.Accepted) < 700*time.Millisecond {
		t.Errorf("it started early: %+v", ended)
	}
	mustFailWith(t, c.ask(http.MethodDelete, ended.ID), wire.WrongState)

	id := c.queue(call{Target: "f", Header: headers(wire.DelayHeader, "1h")})
	mustFailWith(t, c.ask(http.MethodGet, id+"/result"), wire.WrongState)
	testbed.MustAllSucceed(t, []testbed.Reply{c.ask(http.MethodDelete, id), c.ask(http.MethodDelete, id)})
	c.await(id, queued.Cancelled)
	mustFailWith(t, c.ask(http.MethodGet, id+"/result"), wire.NoResult)
}

func (s *site) testOrder(t *testing.T, c caller) {
	var want []string
	for i := range 40 {
		header := headers(wire.OrderHeader, "line 1")
		if i == 0 {
			header.Set(wire.DelayHeader, "300ms")
		}
		want = append(want, fmt.Sprint(i))
		c.queue(call{Target: "ordered", Body: []byte(want[i]), Header: header})
	}
	if got := bodiesOf(s.awaitRuns(t, "ordered", len(want))); !slices.Equal(got, want) {
		t.Error(got)
	}
}

func (s *site) testFailures(t *testing.T, c caller) {
	once := c.await(c.queue(call{Target: "once?status=500", Body: []byte("why")}), queued.Failed)
	if result := c.ask(http.MethodGet, once.ID+"/result"); result.Status != 500 || result.Body != "why" ||
		len(s.runsOf("once")) != 1 {
		t.Errorf("one that is not idempotent: %+v, %s", once, result)
	}
	// The first attempt goes to both workers. The last stays on one, so that its reply is kept.
	again := c.await(c.queue(call{Target: "again?status=500", Body: []byte("why")}), queued.Failed)
	if again.Attempts != 2 || len(s.runsOf("again")) != 3 || c.ask(http.MethodGet, again.ID+"/result").Body != "why" {
		t.Errorf("an idempotent one ran %d times: %+v", len(s.runsOf("again")), again)
	}
	if refused := c.await(c.queue(call{Target: "again?status=400"}), queued.Failed); refused.Attempts != 1 {
		t.Errorf("one that the function refuses: %+v", refused)
	}

	listed := s.control.Tappet("calls", "list", "--state", "failed", "--function", "once").Must(t)
	testbed.MustHave(t, listed, once.ID, "answered 500")
	s.control.Tappet("calls", "retry", once.ID).Must(t)
	if got := bodiesOf(s.awaitRuns(t, "once", 2)); got[1] != "why" || c.await(once.ID, queued.Failed).Attempts != 2 {
		t.Error("after a retry: ", got)
	}

	waiting := c.queue(call{Target: "once", Header: headers(wire.DelayHeader, "1h")})
	testbed.MustHave(
		t,
		s.control.Tappet("calls", "purge", "--state", "failed,queued").Stderr,
		"only calls that have ended",
	)
	testbed.MustHave(
		t,
		s.control.Tappet("calls", "purge", "--state", "failed", "--function", "once").Must(t),
		"removed: 1\n",
	)
	mustFailWith(t, c.ask(http.MethodGet, once.ID), wire.UnknownCall)
	c.await(again.ID, queued.Failed)
	testbed.MustAllSucceed(t, []testbed.Reply{c.ask(http.MethodDelete, waiting)})
}

func (s *site) testFollowUps(t *testing.T, c caller) {
	id := c.queue(call{Target: "led", Tag: "b", Body: []byte("result")})
	won := s.awaitRuns(t, "won", 1)[0]
	if won.body != "result" || won.Header.Get(wire.WorkerHeader) != "b" || won.Header.Get("X-Previous-Call-Id") != id {
		t.Error(won.body, won.Header)
	}
	testbed.Await(t, "the follow-up's id", func() bool { return c.describe(id).Next != "" })
	c.await(c.describe(id).Next, queued.Succeeded)

	id = c.queue(call{Target: "led?status=503", Body: []byte("private")})
	lost := s.awaitRuns(t, "lost", 1)[0]
	testbed.MustHave(t, lost.body, id, `"state":"failed"`, `"status":503`)
	if strings.Contains(lost.body, "private") || len(s.runsOf("won")) != 1 {
		t.Error(lost.body)
	}
}

// The headers are those that OpenFaaS's queue worker sends.
func (s *site) testCallback(t *testing.T, c caller) {
	id := c.queue(
		call{
			Target: "f?status=418",
			Body:   []byte("tea"),
			Header: headers(wire.CallbackHeader, s.URL+"/record/callback/1?x=y"),
		},
	)
	got := s.awaitRuns(t, "callback", 1)[0]
	if got.body != "tea" || got.RequestURI != "/record/callback/1?x=y" || got.Header.Get("X-Call-Id") != id ||
		got.Header.Get("X-Function-Status") != "418" || got.Header.Get("X-Function-Name") != "f" ||
		got.Header.Get("X-Duration-Seconds") == "" {
		t.Error(got.body, got.RequestURI, got.Header)
	}
	testbed.Await(t, "the callback to be noted", func() bool { return c.describe(id).Callback == "delivered" })

	id = c.queue(call{Target: "f", Header: headers(wire.CallbackHeader, s.URL+"/record/callback?status=500")})
	s.awaitRuns(t, "callback", 3)
	if ended := c.await(id, queued.Succeeded); ended.Callback != "pending" || ended.Attempts != 1 {
		t.Errorf("while its callback fails: %+v", ended)
	}
}

func (s *site) testOpenWhisk(t *testing.T, c caller) {
	reply := c.send(call{Target: "/api/v1/namespaces/_/actions/f?blocking=false", Body: []byte(`{"n":1}`)})
	var accepted struct{ ActivationID string }
	if json.Unmarshal([]byte(reply.Body), &accepted) != nil || reply.Status != 202 || len(accepted.ActivationID) != 32 {
		t.Fatal(reply)
	}
	c.await(accepted.ActivationID, queued.Succeeded)
	for part, want := range map[string]string{
		"": `"activationId":"` + accepted.ActivationID, "/result": `"success":true,"result":{"n":1}`, "/logs": `"logs":[]`,
	} {
		testbed.MustHave(t,
			c.send(call{Method: "GET", Target: "/api/v1/namespaces/_/activations/" + accepted.ActivationID + part}).Body,
			want)
	}
}

func (s *site) testCommands(t *testing.T, c caller) {
	tappet := s.control.Tappet
	id := strings.TrimSpace(tappet("invoke", "--async", "f", "--tag", "a", "--data", "by command").Must(t))
	c.await(id, queued.Succeeded)
	testbed.MustHave(t, tappet("calls", "show", id).Must(t), "succeeded", "worker")
	if result := tappet("calls", "show", id, "--result").Must(t); result != "by command" {
		t.Error(result)
	}
	tappet("calls", "retry", id).MustFail(t, 1, "only one that has ended badly")
	tappet("calls", "show", "nonsense").MustFail(t, 1, "id")
	tappet("calls", "list", "--state", "lost").MustFail(t, 1, "state")
	tappet("invoke", "--async", "absent").MustFail(t, 1, "unknown_function")

	id = c.queue(call{Target: "f", Header: headers(wire.DelayHeader, "1h")})
	testbed.MustHave(t, tappet("calls", "cancel", id).Must(t), "is cancelled")
	testbed.Await(t, "the metrics", func() bool {
		return s.control.Metric("tappet_queue_ended_total", `state="cancelled"`) > 0 &&
			s.control.Metric("tappet_queue_bytes") > 0
	})
	testbed.MustHave(t, tappet("status").Stdout, "QUEUE OF", "of 1.0 GiB")
	testbed.MustHave(t, tappet("backup", filepath.Join(t.TempDir(), "backup.zip")).Stderr, "not in the backup")
}
