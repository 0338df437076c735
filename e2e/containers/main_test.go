// Package containers tests image functions as their users meet them:
// real containers, under runc and under Podman's service.
// Those that count what is on the machine, measure CPU, change the network or load large images are not parallel.
package containers

import (
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"strings"
	"testing"
	"time"

	"tappet/internal/protocol/wire"
	"tappet/internal/testbed"
	"tappet/internal/testbed/containerbed"
	"tappet/internal/testbed/imagebed"
)

func TestMain(m *testing.M) { containerbed.Main(m) }

type (
	call  = testbed.Call
	files = testbed.Files
)

// site is a test on one runtime.
type site struct {
	*testing.T
	runtime, cache string
	env            []string
}

func on(t *testing.T, runtime string) *site {
	env, cache := containerbed.Use(t, runtime)
	return &site{t, runtime, cache, env}
}

func onBoth(t *testing.T, test func(*site)) {
	for _, runtime := range []string{containerbed.Runc, containerbed.Docker} {
		t.Run(runtime, func(t *testing.T) { test(on(t, runtime)) })
	}
}

// probe returns the name of the probe's image.
func (t *site) probe() string { return imagebed.Layout(t, containerbed.Probe(t)) }

// project is a tappet.yaml whose functions are given one to a line. It may go on with other keys after a blank line.
func project(functions string, args ...any) files {
	functions, rest, _ := strings.Cut(fmt.Sprintf(functions, args...), "\n\n")
	return files{"tappet.yaml": "version: 1\n" + rest + "\nfunctions:\n  " + strings.ReplaceAll(functions, "\n", "\n  ")}
}

func (t *site) up(project files) *testbed.System { return testbed.UpWith(t, project.Dir(t), t.env...) }

// killedForMemory is certain under runc. Podman may not tell why it was killed.
func (t *site) killedForMemory(limit string) string {
	if t.runtime == containerbed.Runc {
		return "killed for using more than its memory of " + limit
	}
	return "for using more than its memory of " + limit
}

// report is what the probe says of itself.
type report struct {
	Instance  string
	AtOnce    int
	Repeated  bool
	Age       time.Duration
	Args, Env []string
	Dir       string
	UID, GID  int
	Groups    []int
}

func (t *site) report(reply testbed.Reply) (r report) {
	t.Helper()
	if err := json.Unmarshal([]byte(reply.Body), &r); err != nil || !reply.OK() {
		t.Fatal(reply)
	}
	return r
}

// mustBeRefused wants both the caller and the status to learn why.
func (t *site) mustBeRefused(s *testbed.System, function, why string) {
	t.Helper()
	var failure wire.ErrorBody
	testbed.Must(t, json.Unmarshal([]byte(s.MustFailWith(call{Target: function}, wire.NoWorker).Body), &failure))
	testbed.MustHave(t, failure.Message, why)
	if !t.Failed() {
		testbed.Await(t, "the status to say "+why, func() bool {
			return strings.Contains(s.Member("local").Load.Problems[function], why)
		})
	}
}

func awaitMetric(t testing.TB, s *testbed.System, want float64, name string, labels ...string) {
	t.Helper()
	testbed.Await(t, fmt.Sprint(name, labels, " to be ", want), func() bool { return s.Metric(name, labels...) == want })
}

// serve returns the port of a server on the address. Containers can reach containerbed.OutsideIP.
func serve(t testing.TB, ip string, handler http.HandlerFunc) int {
	listener, err := net.Listen("tcp", ip+":0")
	testbed.Must(t, err)
	server := &http.Server{Handler: handler}
	t.Cleanup(func() { _ = server.Close() })
	go func() { _ = server.Serve(listener) }()
	return listener.Addr().(*net.TCPAddr).Port
}
