// Package events tests asynchronous calls, and the triggers that make them.
package events

import (
	"cmp"
	"encoding/json"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"

	"tappet/internal/protocol/admin"
	"tappet/internal/protocol/queued"
	"tappet/internal/protocol/wire"
	"tappet/internal/spec"
	"tappet/internal/testbed"
)

type (
	call  = testbed.Call
	files = testbed.Files
)

const script = `
- a:
    - workers: [set: a]
  followup: fail
- b:
    - workers: [set: b]
  followup: fail
- default: [{workers: [set: ], strategy: random}]
`

// site has the workers a and b, each in a zone and a set of its name, and a gateway in the zone a.
type site struct {
	*testing.T
	caller
	cluster *testbed.Cluster
	control *testbed.ControlRole
	gateway *testbed.GatewayRole
	workers map[string]*testbed.Role
	*recorder
}

const slots = 8

func newSite(t *testing.T, gatewayArgs ...string) *site {
	s := &site{T: t, cluster: testbed.NewCluster(t), workers: map[string]*testbed.Role{}, recorder: newRecorder(t)}
	s.control = s.cluster.Control("control")
	for _, label := range []string{"a", "b"} {
		s.workers[label] = s.cluster.Worker(spec.Profile{Label: label, Zone: label, Sets: []string{label}, Slots: slots})
	}
	s.gateway = s.addGateway("gateway", gatewayArgs...)
	s.caller = caller{t: t, gateway: s.gateway.Gateway}
	s.control.AwaitHealthy("a", "b")
	return s
}

func (s *site) addGateway(label string, args ...string) *testbed.GatewayRole {
	gateway := s.cluster.Gateway(label, "a", args...)
	s.control.AwaitHealthy(label)
	return gateway
}

func (s *site) through(gateway *testbed.GatewayRole) caller {
	return caller{t: s.T, gateway: gateway.Gateway}
}

// project puts the recorder's address in the place of $URL.
func (s *site) project(config string) files {
	return files{"tappet.yaml": "version: 1\n" + strings.ReplaceAll(config, "$URL", s.URL), "policy.yaml": script}
}

func (s *site) apply(config string) { s.control.Apply(s.project(config)) }

func (s *site) restart(gateway *testbed.GatewayRole) {
	gateway.KillAndAwaitClosed()
	gateway.Restart()
	gateway.AwaitLine(0, "ready: ")
}

func (s *site) awaitProblem(kind admin.ProblemKind, text string) {
	s.Helper()
	testbed.Await(s, "a problem with "+text, func() bool {
		return slices.ContainsFunc(s.control.Status().ProblemDetails, func(p admin.Problem) bool {
			return p.Kind == kind && strings.Contains(p.Text, text)
		})
	})
}

// caller makes asynchronous calls, and asks about them.
type caller struct {
	t       testing.TB
	gateway *testbed.Gateway
	// key is empty for one who has none.
	key string
}

// send takes a whole path in the call's Target.
func (c caller) send(made call) testbed.Reply {
	path := made.Target
	made.Target = ""
	request := c.gateway.Request(c.t.Context(), made)
	request.URL, _ = request.URL.Parse(path)
	if c.key != "" {
		request.Header.Set("Authorization", "Bearer "+c.key)
	}
	return c.gateway.Send(request)
}

func (c caller) offer(made call) testbed.Reply {
	made.Target = wire.AsyncPrefix + made.Target
	return c.send(made)
}

// queue returns the id of a call that must be accepted.
func (c caller) queue(made call) string {
	c.t.Helper()
	reply := c.offer(made)
	var answer struct{ ID string }
	if json.Unmarshal([]byte(reply.Body), &answer) != nil || reply.Status != http.StatusAccepted ||
		reply.Header.Get("Location") != wire.CallsPrefix+answer.ID {
		c.t.Fatal(reply, reply.Header)
	}
	return answer.ID
}

func (c caller) ask(method, id string) testbed.Reply {
	return c.send(call{Method: method, Target: wire.CallsPrefix + id})
}

func (c caller) describe(id string) (described queued.Call) {
	c.t.Helper()
	reply := c.ask(http.MethodGet, id)
	if !reply.OK() || json.Unmarshal([]byte(reply.Body), &described) != nil {
		c.t.Fatal(reply)
	}
	return described
}

// await fails the test if the call ends in another state.
func (c caller) await(id string, want queued.State) (described queued.Call) {
	c.t.Helper()
	testbed.Await(c.t, "the call to be "+string(want), func() bool {
		described = c.describe(id)
		return described.State == want || described.State.IsFinal()
	})
	if described.State != want {
		c.t.Fatalf("want %s: %+v", want, described)
	}
	return described
}

func mustFailWith(t testing.TB, reply testbed.Reply, failure wire.Failure) {
	t.Helper()
	if reply.Code != failure.Code || reply.Status != failure.Status {
		t.Fatalf("want %s: %s", failure.Code, reply)
	}
}

func headers(pairs ...string) http.Header {
	header := http.Header{}
	for pair := range slices.Chunk(pairs, 2) {
		header.Set(pair[0], pair[1])
	}
	return header
}

// recorder is a Witness whose path /record/NAME keeps each request, and answers with the status in ?status.
// It echoes the body, unless that is an event.
type recorder struct {
	*testbed.Witness
	mu   sync.Mutex
	runs map[string][]run
}

type run struct {
	*http.Request
	body string
}

func newRecorder(t testing.TB) *recorder {
	r := &recorder{Witness: testbed.NewWitness(t), runs: map[string][]run{}}
	r.HandleFunc("/record/{name}/", r.record)
	r.HandleFunc("/record/{name}", r.record)
	return r
}

func (r *recorder) record(w http.ResponseWriter, request *http.Request) {
	body, _ := io.ReadAll(request.Body)
	r.mu.Lock()
	name := request.PathValue("name")
	r.runs[name] = append(r.runs[name], run{request, string(body)})
	r.mu.Unlock()
	w.Header().Set("Content-Type", "text/x-echo")
	w.WriteHeader(int(wire.Number(cmp.Or(request.URL.Query().Get("status"), "200"))))
	if request.Header.Get("Ce-Id") == "" {
		_, _ = w.Write(body)
	}
}

func (r *recorder) runsOf(name string) []run {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.runs[name])
}

// awaitRuns returns when there are at least n.
func (r *recorder) awaitRuns(t testing.TB, name string, n int) []run {
	t.Helper()
	testbed.Await(t, "runs of "+name, func() bool { return len(r.runsOf(name)) >= n })
	return r.runsOf(name)
}

func bodiesOf(runs []run) (bodies []string) {
	for _, r := range runs {
		bodies = append(bodies, r.body)
	}
	return bodies
}
