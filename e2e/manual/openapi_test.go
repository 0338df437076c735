package manual

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"tappet/internal/protocol/wire"
	"tappet/internal/spec"
	"tappet/internal/testbed"
)

// inspector stands between clients and a running system, and holds what passes to the description.
type inspector struct {
	t      *testing.T
	routes *http.ServeMux

	mu       sync.Mutex
	compiler *jsonschema.Compiler
	// unused has the operations that have not succeeded yet.
	unused map[string]bool
}

type describedBody struct{ Content map[string]json.RawMessage }

type describedOperation struct {
	Tags        []string
	Parameters  []struct{ Name, In string }
	RequestBody describedBody
	Responses   map[string]describedBody
}

// forbidUnlistedFields tightens the description, which itself leaves room for later releases.
func forbidUnlistedFields(node any) {
	if fields, isObject := node.(map[string]any); isObject {
		if fields["type"] == "object" && fields["properties"] != nil {
			fields["additionalProperties"] = false
		}
		for _, child := range fields {
			forbidUnlistedFields(child)
		}
	}
}

// inspect returns an address for both APIs, whose servers are given by their tags.
func inspect(t *testing.T, servers map[string]string) (*inspector, string) {
	text := read(t, filepath.Join(testbed.Root(), "docs", "reference", "openapi.json"))
	document, err := jsonschema.UnmarshalJSON(strings.NewReader(text))
	testbed.Must(t, err)
	forbidUnlistedFields(document)
	i := &inspector{t: t, routes: http.NewServeMux(), compiler: jsonschema.NewCompiler(), unused: map[string]bool{}}
	testbed.Must(t, i.compiler.AddResource("openapi.json", document))
	var described struct {
		Paths map[string]map[string]describedOperation
	}
	testbed.Must(t, json.Unmarshal([]byte(text), &described))
	for path, methods := range described.Paths {
		for method, operation := range methods {
			pattern := strings.ToUpper(method) + " " + path
			i.unused[pattern] = true
			pointer := "openapi.json#/paths/" + url.PathEscape(strings.ReplaceAll(path, "/", "~1")) + "/" + method
			i.routes.Handle(pattern, i.relay(pointer, operation, servers[operation.Tags[0]]))
		}
	}
	i.routes.HandleFunc("/",
		func(_ http.ResponseWriter, r *http.Request) { t.Errorf("%s %s is not described", r.Method, r.URL) })
	server := httptest.NewServer(i.routes)
	t.Cleanup(server.Close)
	return i, server.Listener.Addr().String()
}

func (i *inspector) relay(pointer string, operation describedOperation, server string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		for name := range r.URL.Query() {
			if !slices.Contains(operation.Parameters, struct{ Name, In string }{name, "query"}) {
				i.t.Errorf("%s has no parameter %s", r.Pattern, name)
			}
		}
		r.Body = i.check(pointer+"/requestBody", operation.RequestBody, r.Body)
		proxy := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: server})
		proxy.ModifyResponse = func(reply *http.Response) error {
			status := fmt.Sprint(reply.StatusCode)
			if _, isListed := operation.Responses[status]; isListed {
				i.mu.Lock()
				delete(i.unused, r.Pattern)
				i.mu.Unlock()
			} else {
				status = "default"
			}
			reply.Body = i.check(pointer+"/responses/"+status, operation.Responses[status], reply.Body)
			return nil
		}
		proxy.ServeHTTP(w, r)
	}
}

func (i *inspector) check(pointer string, described describedBody, body io.ReadCloser) io.ReadCloser {
	text, err := io.ReadAll(body)
	i.mu.Lock()
	defer i.mu.Unlock()
	if described.Content["application/json"] != nil {
		value, readErr := jsonschema.UnmarshalJSON(bytes.NewReader(text))
		err = cmp.Or(err, readErr, i.compiler.MustCompile(pointer+"/content/application~1json/schema").Validate(value))
	} else if described.Content == nil && len(text) > 0 {
		err = fmt.Errorf("it has a body: %.100s", text)
	}
	if err != nil {
		i.t.Errorf("%s: %v", pointer, err)
	}
	return io.NopCloser(bytes.NewReader(text))
}

func TestTheAPIsAreAsDescribed(t *testing.T) {
	t.Parallel()
	cluster := testbed.NewCluster(t).Secured()
	control := cluster.Control("control")
	_, err := cluster.Authority.NewIssuer(control.Certs, time.Hour)
	testbed.Must(t, err)
	gateway := cluster.Gateway("gateway", "")
	cluster.Worker(spec.Profile{Label: "worker", Zone: "z"})
	doomed := []*testbed.Role{
		cluster.Worker(spec.Profile{Label: "w"}), cluster.Gateway("g", "other").Role, cluster.Controller("c", "z"),
	}
	control.AwaitHealthy("gateway", "worker", "w", "g", "c")
	inspector, address := inspect(t, map[string]string{"admin": control.AdminAddress, "calls": gateway.Role.Address})
	tappet := func(line string, more ...string) string {
		cmd := testbed.Command(t, slices.Concat(strings.Fields(line), more, []string{"--admin", address})...)
		cmd.Stdin = strings.NewReader("text")
		return strings.TrimSpace(testbed.Run(t, cmd).Must(t))
	}
	const key = "a-key-of-twenty-characters"
	send := func(line, body string, header ...string) testbed.Reply {
		method, path, _ := strings.Cut(line, " ")
		request, err := http.NewRequestWithContext(t.Context(), method, "http://"+address+path, strings.NewReader(body))
		testbed.Must(t, err)
		request.Header.Set("x-api-key", key)
		for pair := range slices.Chunk(header, 2) {
			request.Header.Set(pair[0], pair[1])
		}
		return gateway.Send(request)
	}

	tappet("audit --since 1h")
	for _, role := range doomed {
		role.Kill()
	}
	for _, role := range doomed {
		testbed.Await(t, role.Label+" to be forgotten", func() bool {
			return testbed.Run(t, testbed.Command(t, "forget", role.Label, "--admin", address)).Status == 0
		})
	}
	tappet("secret set s")
	tappet("token create t --role read")
	for _, greeting := range []string{"old", "new"} {
		tappet("apply", testbed.Files{
			"key":         key,
			"code/file":   greeting,
			"policy.yaml": "- default: [{workers: [worker]}]",
			"tests.yaml":  "{version: 1, invariants: [{name: i, tag: default, only_in: {zones: [z]}}]}",
			"tappet.yaml": fmt.Sprintf(
				`{version: 1, gateway: {keys: {k: {file: key}}}, triggers: {t: {function: c, schedule: "@daily"}},
  functions: {c: {chain: [f]}, f: {command: [%q], source: code, slo: {wait: 1s}, rollout: {steps: [{percent: 50}]}}}}`,
				testbed.Build(t, "e2e/testdata/function"),
			),
		}.Dir(t))
		send("POST /function/c", "")
	}
	send("POST /function/absent", "")
	done := send("POST /async-function/f", "").Header.Get(wire.CallIDHeader)
	testbed.Await(t, "the result", func() bool { return send("GET /calls/"+done+"/result", "").OK() })
	later := func() string {
		return send("POST /async-function/f", "", wire.DelayHeader, "1h").Header.Get(wire.CallIDHeader)
	}
	cancelled, backup := later(), filepath.Join(t.TempDir(), "backup.zip")
	for _, line := range []string{
		"GET /calls/" + done, "DELETE /calls/" + later(), "DELETE /calls/" + done, "GET /healthz", "GET /readyz", "GET /metrics",
		"GET /v1/calls", "GET /v1/traffic", "GET /v1/releases/99", "GET /debug/pprof/", "GET /debug/pprof/profile?seconds=1",
		"GET /v1/dashboard/release", "GET /v1/dashboard/plan?tag=default", "GET /v1/dashboard/version?version=2&against=1",
	} {
		send(line, "")
	}
	send("POST /v1/dashboard/what-if", "{}")
	send("POST /v1/dashboard/verdicts", "{}")
	for _, line := range []string{
		"status", "history", "logs f", "rollout promote f", "restart f", "drain worker", "undrain worker",
		"calls list", "calls show " + done, "calls show --result " + done, "calls cancel " + cancelled, "calls retry " + cancelled,
		"calls purge --state succeeded",
		"member invite --role worker --label new", "member revoke new", "member list", "audit --actions",
		"token list", "secret list", "backup " + backup, "restore --replace " + backup,
		"token revoke t", "secret delete s", "key revoke k",
	} {
		tappet(line)
	}
	if len(inspector.unused) > 0 {
		t.Errorf("these have not been seen to succeed: %v", inspector.unused)
	}
}
