package e2e

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"
	"time"

	"tappet/internal/protocol/wire"
	"tappet/internal/spec"
	"tappet/internal/testbed"
)

// vaultAndCloud starts a worker in each of those zones, and in a set of the same name.
func vaultAndCloud(t *testing.T) (*testbed.Cluster, *testbed.ControlRole) {
	cluster := testbed.NewCluster(t)
	control := cluster.Control("control")
	for _, place := range []string{"vault", "cloud"} {
		cluster.Worker(spec.Profile{Label: place + "-1", Zone: place, Sets: []string{place}})
	}
	control.AwaitHealthy("vault-1", "cloud-1")
	return cluster, control
}

func vaultScript(tag string) string {
	return fmt.Sprintf(
		"- %s:\n    - workers: [set: vault]\n  followup: fail\n- default:\n    - workers: [set: cloud]\n",
		tag,
	)
}

func readyGateway(cluster *testbed.Cluster, zone string) *testbed.GatewayRole {
	gateway := cluster.Gateway("gateway-"+zone, zone)
	gateway.AwaitLine(0, "ready: ")
	return gateway
}

// upload is a call that has sent its head, and none of its body.
type upload struct {
	net.Conn
	t       *testing.T
	replies *bufio.Reader
}

// startUpload returns once the gateway has routed the call, which it shows by asking for the body.
func startUpload(t *testing.T, gateway *testbed.GatewayRole, target, tag string) upload {
	t.Helper()
	conn, err := net.Dial("tcp", gateway.Role.Address)
	testbed.Must(t, err)
	t.Cleanup(func() { _ = conn.Close() })
	testbed.Must(t, conn.SetDeadline(time.Now().Add(testbed.Patience)))
	head := "POST /function/" + target + " HTTP/1.1\r\nhost: x\r\nexpect: 100-continue\r\ncontent-length: 2\r\n"
	head += "content-type: application/json\r\n"
	if tag != "" {
		head += wire.TagHeader + ": " + tag + "\r\n"
	}
	_, err = io.WriteString(conn, head+"\r\n")
	testbed.Must(t, err)
	u := upload{conn, t, bufio.NewReader(conn)}
	u.outcome()
	return u
}

// outcome reads a reply, and returns the code of its error, or else its worker.
func (u upload) outcome() string {
	u.t.Helper()
	response, err := http.ReadResponse(u.replies, nil)
	testbed.Must(u.t, err)
	defer response.Body.Close()
	return response.Header.Get(wire.ErrorHeader) + response.Header.Get(wire.WorkerHeader)
}

func (u upload) finish() string {
	u.t.Helper()
	_, err := io.WriteString(u, "{}")
	testbed.Must(u.t, err)
	return u.outcome()
}

func TestStrayWorkerIsLeftOut(t *testing.T) {
	t.Parallel()
	cluster, control := vaultAndCloud(t)
	project := files{
		"tappet.yaml": fmt.Sprintf(`{version: 1, functions: {f: {url: %q}}}`, testbed.NewWitness(t).URL),
		"policy.yaml": "- private:\n    - workers: [{set: vault, strategy: random}]\n  followup: fail\n",
		"tests.yaml":  "{version: 1, invariants: [{name: stays, tag: private, only_in: {zones: [vault]}}]}",
	}
	control.Apply(project)
	// In either worker's zone, the gateway would prefer that worker.
	gateway := readyGateway(cluster, "office")
	cluster.Worker(spec.Profile{Label: "stray", Zone: "cloud", Sets: []string{"vault"}})
	control.AwaitHealthy("stray")
	// This waits for the gateway, and must not let the stray in either.
	control.Apply(project)
	for range 30 {
		gateway.MustRunOn("f", "private", "vault-1")
	}
	testbed.Await(t, "status to say why", func() bool {
		return strings.Contains(strings.Join(control.Status().Problems, "\n"),
			`the worker "stray" gets no calls tagged "private", since that would break the invariant "stays"`)
	})
}

func TestMinStartsOnlyWherePermitted(t *testing.T) {
	t.Parallel()
	_, control := vaultAndCloud(t)
	// The program need not work. A worker that tries to start it reports a problem.
	control.Apply(files{"policy.yaml": vaultScript("private"), "tappet.yaml": `{version: 1, functions: {
  pinned: {command: [./missing], min: 1, tag: private}, free: {command: [./missing], min: 1}}}`})
	tried := func(worker, function string) bool {
		load := control.Member(worker).Load
		return load != nil && load.Problems[function] != ""
	}
	testbed.Await(t, "the starts", func() bool { return tried("vault-1", "pinned") && tried("cloud-1", "free") })
	if tried("cloud-1", "pinned") {
		t.Error("a worker that the pin forbids tried to start the function")
	}
}

func TestGatewayOutsideTheZonesReadsNoBody(t *testing.T) {
	t.Parallel()
	cluster, control := vaultAndCloud(t)
	witness := testbed.NewWitness(t)
	witness.AllowRepeats = true
	apply := func(sources string) {
		control.Apply(files{
			"policy.yaml": vaultScript("private"),
			"tappet.yaml": fmt.Sprintf(`{version: 1, tag_from: [%s], functions: {
  f: {url: %[2]q}, pinned: {url: %[2]q, tag: private}, public: {url: %[2]q, tag: default}, local: {url: %[2]q},
  open: {chain: [f]}, mixed: {chain: [f, pinned]}}}`, sources, witness.URL),
			"tests.yaml": `{version: 1, invariants: [
  {name: 100% stays, tag: private, only_in: {zones: [vault]}, gateways: true},
  {name: at home, function: local, never_on: {zones: [abroad]}, gateways: true}]}`,
		})
	}
	apply("header")
	inside, outside := readyGateway(cluster, "vault"), readyGateway(cluster, "abroad")
	refusesUnread := func(target, tag, code string) {
		t.Helper()
		if got := startUpload(t, outside, target, tag).outcome(); got != code {
			t.Errorf("%s with the tag %q got %q, want %s", target, tag, got, code)
		}
	}
	for _, sources := range []string{"header", "header, query, body"} {
		apply(sources)
		for target, tag := range map[string]string{"f": "private", "open": "private", "pinned": "", "mixed": "", "local": ""} {
			refusesUnread(target, tag, wire.Forbidden.Code)
			inside.MustCall(target, tag)
		}
		refusesUnread("public", "private", wire.TagConflict.Code)
		outside.MustRunOn("f", "", "cloud-1")
		outside.MustRunOn("open", "", "cloud-1")
	}
	refusesUnread("f?tag=private", "", wire.Forbidden.Code)
	reply := outside.MustFailWith(call{Target: "f", Body: []byte(`{"tag": "private"}`)}, wire.Forbidden)
	testbed.MustHave(t, reply.Body, "100% stays")
}
