package e2e

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"tappet/internal/protocol/wire"
	"tappet/internal/spec"
	"tappet/internal/testbed"
	"tappet/internal/testbed/fakefaas"
)

// logLine waits for the access log's line about a call.
func logLine(t *testing.T, path string, reply testbed.Reply) (line map[string]any) {
	t.Helper()
	testbed.Await(t, "the call to be logged", func() bool {
		text, _ := os.ReadFile(path)
		for entry := range strings.Lines(string(text)) {
			if strings.Contains(entry, reply.Header.Get(wire.RequestIDHeader)) {
				return json.Unmarshal([]byte(entry), &line) == nil
			}
		}
		return false
	})
	return line
}

// A function that is idempotent takes no shortcut, so "slow" shows what a call to "f" should be like.
const shortcutProject = `version: 1
tag_from: [query, header]
gateway: {keys: {team: {file: team.key}}, routes: [{path: /api, function: f}]}
workers:
  native: {}
  up: {direct: true, zone: z, platform: {kind: http, url: %[2]q, credentials: {file: up.auth}}}
  down: {direct: true, platform: {kind: knative, url: "http://%[3]s", credentials: {file: down.auth, header: X-Secret}}}
  gone: {direct: true, platform: {kind: knative, url: "http://%[3]s"}}
  busy: {direct: true, platform: {kind: openwhisk, url: %[4]q, credentials: {file: down.auth}}}
functions:
  f: {url: %[1]q, platform: true}
  slow: {url: %[1]q, names: {up: f}, idempotent: true}
  pinned: {platform: true, tag: up}
`

func TestShortcutsCannotBeToldFromOtherOffers(t *testing.T) {
	t.Parallel()
	witness := testbed.NewWitness(t)
	witness.HandleFunc("/echo/", echo)
	up, busy := &fakefaas.Platform{Kind: spec.PlainHTTP, Secret: "s3cret"}, &fakefaas.Platform{Kind: spec.OpenWhisk}
	deploy(up, witness, "f", "pinned")
	deploy(busy, witness, "f")
	busy.Throttled.Store(true)
	upServer, busyServer := httptest.NewServer(up), httptest.NewServer(busy)
	t.Cleanup(upServer.Close)
	t.Cleanup(busyServer.Close)
	const key = "a-key-that-is-long-enough"
	log := filepath.Join(t.TempDir(), "calls.log")
	s := testbed.Up(t, files{
		"tappet.yaml": fmt.Sprintf(shortcutProject, witness.URL, upServer.URL, testbed.FreeAddress(t), busyServer.URL),
		"policy.yaml": only("up", "up") + only("native", "native") +
			"- down: [{workers: [down, gone, native], strategy: best_first}]\n" +
			"- busy: [{workers: [busy, gone, native], strategy: best_first}]\n",
		"team.key": key, "up.auth": "s3cret", "down.auth": "user:must-not-leak",
	}.Dir(t), "--access-log", log)

	// send returns what the function saw, less what differs from call to call.
	send := func(path, tag string, header http.Header) (seen, testbed.Reply) {
		header = header.Clone()
		header.Set("X-Api-Key", key)
		header.Set("X-Path", "/echo/")
		reply := raw(t, s.Gateway, path+"?q=%26&tag="+tag, call{Method: "PUT", Body: []byte("body"), Header: header})
		saw := seenBy(t, reply)
		saw.URI = strings.TrimSuffix(saw.URI, tag)
		saw.Header.Del(testbed.IDHeader)
		saw.Header.Del(wire.RequestIDHeader)
		return saw, reply
	}
	for _, header := range []http.Header{{}, {
		"Authorization": {"Digest mine"}, "X-Secret": {"mine"}, "Content-Type": {"text/plain"}, "Referer": {"odd #ref"},
		"X-Forwarded-Host": {"outer.example"}, "X-Forwarded-Prefix": {"/forged"},
	}, {"X-Secret": {"one", "two"}}, {"X-Forwarded-Host": {"a.example", "b.example"}, "Referer": {""}}} {
		want, _ := send("/function/slow/echo/a%20b", "up", header)
		want.Header.Set(wire.ForwardedPrefixHeader, "/function/f")
		if got, reply := send("/function/f/echo/a%20b", "up", header); !cmp.Equal(got, want) || reply.Zone != "z" {
			t.Errorf("in the zone %q, the platform saw (-want +got):\n%s", reply.Zone, cmp.Diff(want, got))
		}
		for _, path := range []string{"/function/f/echo/a%20b", "/api/echo/"} {
			want, _ := send(path, "native", header)
			for _, tag := range []string{"down", "busy"} {
				if got, _ := send(path, tag, header); !cmp.Equal(got, want) {
					t.Errorf("%s after %s, the function saw (-want +got):\n%s", path, tag, cmp.Diff(want, got))
				}
			}
		}
	}

	// A shortcut and the rest of the walk count as two attempts, where the walk alone would take three.
	for tag, want := range map[string]string{"up": "up 1", "down": "native 2", "busy": "native 2"} {
		_, reply := send("/function/f/echo/", tag, http.Header{})
		line := logLine(t, log, reply)
		got := fmt.Sprintln(line["method"], line["path"], line["tag"], line["key"], line["client"],
			line["worker"], line["attempts"])
		if want = fmt.Sprintln("PUT /function/f/echo/", tag, "team 127.0.0.1", want); got != want {
			t.Errorf("the log has %q, want %q", got, want)
		}
		var offers string
		testbed.Await(t, "the gateway's report", func() bool {
			offers = s.Tappet("logs", "--call", reply.Header.Get(wire.RequestIDHeader)).Stdout
			return strings.Contains(offers, "ran: 200")
		})
		if strings.Count(offers, "ran: 200") != 1 || !strings.Contains(offers, reply.Worker) {
			t.Errorf("the offers for %s are:\n%s", tag, offers)
		}
	}

	withKey := http.Header{"X-Api-Key": {key}}
	for _, reply := range []testbed.Reply{
		s.MustFailWith(call{Target: "pinned", Tag: "native", Header: withKey}, wire.TagConflict),
		s.MustFailWith(call{Target: "f", Tag: "up"}, wire.Unauthenticated),
	} {
		if runs := witness.Runs(reply.ID); len(runs) > 0 {
			t.Errorf("%s ran on %v", reply, runs)
		}
	}
}

func TestShortcutKeepsTheTagAndDropsForgedTrailers(t *testing.T) {
	t.Parallel()
	witness := testbed.NewWitness(t)
	witness.HandleFunc("/f/", func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		_, _ = fmt.Fprint(w, r.Trailer.Get("X-Mine"), r.Trailer.Get(wire.WorkerHeader))
	})
	log := filepath.Join(t.TempDir(), "calls.log")
	s := testbed.Up(t, files{
		"tappet.yaml": fmt.Sprintf(`{version: 1, tag_from: [query],
workers: {native: {}, faas: {direct: true, platform: {kind: http, url: %[1]q}}},
functions: {f: {url: %[1]q, platform: true}, slow: {url: %[1]q, names: {faas: f}, idempotent: true}}}`, witness.URL),
		"policy.yaml": only("faas", "faas") + only("native", "native"),
	}.Dir(t), "--access-log", log)
	for _, function := range []string{"f", "slow"} {
		for _, tag := range []string{"faas", "native"} {
			request := s.Request(t.Context(), call{Target: function + "/f/?tag=" + tag, Body: []byte("body")})
			request.ContentLength = -1
			request.Trailer = http.Header{"X-Mine": {"mine"}, http.CanonicalHeaderKey(wire.WorkerHeader): {"forged"}}
			reply := s.Send(request)
			if logged := logLine(t, log, reply)["tag"]; logged != tag || reply.Body != "mine" {
				t.Errorf("%s with the tag %s is logged with %q: %s", function, tag, logged, reply)
			}
		}
	}
}

func TestShortcutsFollowTheStrategyAndItsChanges(t *testing.T) {
	t.Parallel()
	witness := testbed.NewWitness(t)
	cluster := testbed.NewCluster(t)
	control := cluster.Control("control")
	apply := func(script string) {
		control.Apply(files{"policy.yaml": script, "tappet.yaml": fmt.Sprintf(`{version: 1, functions: {"*": {}}, workers: {
a: {direct: true, sets: [s], weight: 3, platform: {kind: http, url: %[1]q}},
b: {direct: true, sets: [s], platform: {kind: http, url: %[1]q, path: "/b/{name}"}}}}`, witness.URL)})
	}
	apply(only("moved", "b") + "- random: [{workers: [{set: s, strategy: random}]}]\n- default: [{workers: [{set: s}]}]\n")
	gateway := readyGateway(cluster, "")

	const calls = 400
	onB := map[string]int{}
	for i := range calls {
		name := fmt.Sprint("f", i)
		first := gateway.MustCall(name, "").Worker
		gateway.MustRunOn(name, "", first)
		for strategy, worker := range map[string]string{"platform": first, "random": gateway.MustCall("f", "random").Worker} {
			onB[strategy] += strings.Count(worker, "b")
		}
	}
	// A quarter is 100, and this allows five standard deviations.
	if onB["platform"] < 57 || onB["platform"] > 143 || onB["random"] < 57 || onB["random"] > 143 {
		t.Errorf("of %d calls, the lighter worker got %v", calls, onB)
	}

	witness.HandleFunc("/b/", func(http.ResponseWriter, *http.Request) { t.Error("an upload followed the old script") })
	upload := startUpload(t, gateway, "f", "moved")
	apply(only("moved", "a"))
	if outcome := upload.finish(); outcome != "a" {
		t.Errorf("the upload ended with %q", outcome)
	}
}
