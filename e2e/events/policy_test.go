package events

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"tappet/internal/protocol/queued"
	"tappet/internal/protocol/wire"
	"tappet/internal/testbed"
)

func TestCallersAreCheckedWhenTheCallIsAccepted(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	project := s.project(`
gateway:
  keys: {ann: {file: ann.key, tags: [a]}, bob: {file: bob.key}}
  rate_limits: [{rate: 1/h, tag: default}]
functions: {f: {url: "$URL/record/f"}, scarce: {url: "$URL"}}
`)
	project["ann.key"], project["bob.key"] = "the-long-secret-key-of-ann-0001", "the-long-secret-key-of-bob-0002"
	s.control.Apply(project)
	ann, bob, stranger := s.caller, s.caller, s.caller
	ann.key, bob.key, stranger.key = project["ann.key"], project["bob.key"], "a-key-that-only-ends-alike-0001"

	for _, unknown := range []caller{s.caller, stranger} {
		mustFailWith(t, unknown.offer(call{Target: "f", Tag: "a"}), wire.Unauthenticated)
	}
	mustFailWith(t, ann.offer(call{Target: "f", Tag: "b"}), wire.Forbidden)
	// The limit is spent when the call is accepted, and not again when it runs.
	bob.await(bob.queue(call{Target: "scarce"}), queued.Succeeded)
	mustFailWith(t, bob.offer(call{Target: "scarce"}), wire.RateLimited)

	made := call{
		Target: "f",
		Tag:    "a",
		Header: headers(wire.IdempotencyHeader, "1", wire.DelayHeader, "200ms", "X-Mine", "on-disk"),
	}
	id := ann.queue(made)
	if disk := testbed.OnDisk(t, filepath.Join(s.gateway.StateDir, "queue")); !strings.Contains(disk, "on-disk") ||
		strings.Contains(disk, ann.key) {
		t.Error("the queue has the key, or lacks the call")
	}
	if bob.queue(made) == id {
		t.Error("two callers share an Idempotency-Key")
	}
	ann.await(id, queued.Succeeded)
	for _, path := range []string{id, id + "/result"} {
		mustFailWith(t, bob.ask(http.MethodGet, path), wire.UnknownCall)
		mustFailWith(t,
			bob.send(call{Method: "GET", Target: wire.CallsPrefix + path, Header: headers(wire.CallerHeader, "key ann")}),
			wire.UnknownCall)
		mustFailWith(t, stranger.ask(http.MethodGet, path), wire.Unauthenticated)
		mustFailWith(t, s.ask(http.MethodGet, path), wire.Unauthenticated)
	}
	mustFailWith(t, bob.ask(http.MethodDelete, id), wire.UnknownCall)
}

func TestInvariantKeepsACallOutOfTheQueue(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	project := s.project(`functions: {f: {url: "$URL"}, pinned: {url: "$URL", tag: b}}`)
	project["tests.yaml"] = "version: 1\ninvariants: [{name: b stays in b, tag: b, only_in: {zones: [b]}, gateways: true}]\n"
	s.control.Apply(project)
	for _, made := range []call{{Target: "f", Tag: "b"}, {Target: "pinned"}} {
		mustFailWith(t, s.offer(made), wire.Forbidden)
	}
	if _, err := os.Stat(filepath.Join(s.gateway.StateDir, "queue")); err == nil {
		t.Error("the call has reached the queue")
	}
}

func TestCallWaitsForAPermittedWorker(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	const functions = `functions:
  f: {url: "$URL/record/f"}
  hasty: {url: "$URL/record/hasty", async: {max_age: 1s, on_failure: told}}
  told: {url: "$URL/record/told", tag: a}
`
	s.apply(functions + `  gone: {url: "$URL/record/gone"}`)
	s.control.Tappet("drain", "--worker", "b").Must(t)
	var waiting []string
	for range 50 {
		waiting = append(waiting, s.queue(call{Target: "f", Tag: "b"}))
	}
	gone := s.queue(call{Target: "gone", Tag: "b"})
	s.await(s.queue(call{Target: "f", Tag: "a"}), queued.Succeeded)
	expired := s.await(s.queue(call{Target: "hasty", Tag: "b"}), queued.Expired)
	testbed.MustHave(t, expired.Message, "max_age", `no worker that the tag "b" permits`)
	testbed.MustHave(t, s.awaitRuns(t, "told", 1)[0].body, `"state":"expired"`)
	awaitStatus := func(text string) {
		testbed.Await(t, text, func() bool { return strings.Contains(s.control.Tappet("status").Stdout, text) })
	}
	awaitStatus("calls to f wait in gateway: no worker")

	// The default tag and the wildcard would both take them.
	project := s.project("unknown_tag: default\n" + functions)
	project["policy.yaml"] = strings.Replace(script, "- b:", "- renamed:", 1)
	s.control.Apply(project)
	s.control.Tappet("undrain", "--worker", "b").Must(t)
	awaitStatus(`calls to f wait in gateway: the script has no tag "b"`)
	awaitStatus("calls to gone wait in gateway: its function has been removed")
	if n := len(s.runsOf("f")); n != 1 {
		t.Fatalf("%d calls ran with their tag gone", n-1)
	}

	s.apply(functions + `  gone: {url: "$URL/record/gone"}`)
	for _, id := range append(waiting, gone) {
		if ended := s.await(id, queued.Succeeded); ended.Worker != "b" || ended.Attempts != 1 {
			t.Errorf("%+v", ended)
		}
	}
}

func TestBacklogLeavesRoomForOtherCalls(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.apply("wait: 0s\n" + `functions: {f: {url: "$URL"}, narrow: {url: "$URL", async: {concurrency: 2}}}`)
	var ids []string
	for range 3 * slots {
		ids = append(ids, s.queue(call{Target: "f?hold", Tag: "a"}), s.queue(call{Target: "narrow?sleep=20ms", Tag: "b"}))
	}
	testbed.Await(t, "the backlog to take its share", func() bool {
		running, _ := s.Running("a")
		return running == slots*3/4
	})
	for range 50 {
		s.gateway.MustRunOn("f", "a", "a")
	}
	testbed.Await(t, "every call to end", func() bool {
		s.Release()
		running, _ := s.Running("a")
		return running == 0 && s.describe(ids[len(ids)-2]).State.IsFinal()
	})
	for _, id := range ids {
		testbed.Await(t, "a call to end", func() bool {
			s.Release()
			return s.describe(id).State == queued.Succeeded
		})
	}
	if _, peak := s.Running("b"); peak > 2 {
		t.Errorf("%d calls ran at once with a concurrency of 2", peak)
	}
}
