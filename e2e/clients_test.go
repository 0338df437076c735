package e2e

import (
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"tappet/internal/protocol/wire"
	"tappet/internal/testbed"
)

func awaitListening(t testing.TB, address string) {
	testbed.Await(t, "something to listen at "+address, func() bool {
		conn, err := net.Dial("tcp", address)
		return err == nil && conn.Close() == nil
	})
}

// upFederation returns functions that start each platform.
func upFederation(t *testing.T) (*testbed.System, map[string]func() *testbed.Process) {
	dir, starters := testbed.Example(t, "federation"), map[string]func() *testbed.Process{}
	for i, kind := range []string{"openfaas", "openwhisk", "knative"} {
		address := testbed.FreeAddress(t)
		edit(t, dir, fmt.Sprint("127.0.0.1:", 7301+i), address).WriteTo(t, dir)
		starters[kind] = func() *testbed.Process {
			defer awaitListening(t, address)
			return testbed.Start(t, exec.Command(testbed.Build(t, "examples/federation/platforms"), kind, address))
		}
	}
	return testbed.Up(t, dir), starters
}

func TestFederation(t *testing.T) {
	t.Parallel()
	s, start := upFederation(t)
	kinds := []string{"openfaas", "openwhisk", "knative", "tappet"}
	workers := []string{"edge-faas", "cloud-wsk", "cloud-knative", "spare"}
	running := make([]*testbed.Process, 3)
	s.MustRunOn("hello", "", "spare")
	for range 2 {
		load := s.StartLoad(call{Target: "hello"}, call{Target: "hello"})
		for i := 2; i >= 0; i-- {
			running[i] = start[kinds[i]]()
			testbed.Await(t, "calls to go to "+kinds[i], func() bool { return s.MustCall("hello", "").Worker == workers[i] })
		}
		testbed.MustAllSucceed(t, load.Stop())
		for _, kind := range kinds[:3] {
			if reply := s.MustCall("only-on-"+kind, ""); !strings.Contains(reply.Body, `"platform":"`+kind) {
				t.Error(reply)
			}
		}
		for i, process := range running {
			process.Kill()
			// Each platform's own client gets its reply from the next one, from the very first call.
			for _, c := range [][2]string{
				{"/function/hello", ""}, {"/", "hello.default.example.com"}, {
					"/api/v1/namespaces/_/actions/hello?blocking=true", "",
				},
			} {
				reply := raw(t, s.Gateway, c[0], call{Header: http.Header{"Host": {c[1]}}})
				if !reply.OK() || reply.Worker != workers[i+1] || !strings.Contains(reply.Body, kinds[i+1]) {
					t.Errorf("%s without %s: %s", c, kinds[i], reply)
				}
			}
		}
	}
}

func TestOpenWhisksOwnClient(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	testbed.Must(t, os.CopyFS(dir, os.DirFS("testdata/wsk")))
	install := exec.Command(testbed.Need(t, "npm"), "install",
		"--prefer-offline", "--ignore-scripts", "--no-audit", "--no-fund")
	install.Dir = dir
	if testbed.Run(t, install).Status != 0 {
		testbed.Missing(t, "npm cannot install the package openwhisk")
	}
	s, start := upFederation(t)
	for kind, starter := range start {
		starter()
		testbed.Await(t, kind, func() bool { return s.Do(call{Target: "only-on-" + kind}).OK() })
	}
	output := testbed.Run(t, exec.Command("node", filepath.Join(dir, "client.test.js"), "http://"+s.Address,
		"demo/greeting", "only-on-openwhisk", "only-on-knative", "pkg/missing")).Must(t)
	var results map[string]json.RawMessage
	testbed.Must(t, json.Unmarshal([]byte(output), &results))
	for key, want := range map[string]string{
		"demo/greeting":     `{"function":"hello","platform":"openfaas"}`,
		"only-on-openwhisk": `"platform":"openwhisk"`,
		"only-on-knative":   `"platform":"knative"`,
		"pkg/missing":       `{"status":503,"error":"no worker`,
		"activation":        `"success":true,"result":{"function":"hello"`,
		"later":             `"platform":"openwhisk"`,
		"list":              `[{"management":true}]`,
	} {
		if !strings.Contains(string(results[key]), want) {
			t.Errorf("%s gave %s, want %s", key, results[key], want)
		}
	}
}

func TestOpenWhiskRepliesFromAnyFunction(t *testing.T) {
	t.Parallel()
	s, w := upWithWitness(t, `{version: 1, tag_from: [body], workers: {a: {}, b: {}}, functions: {f: {url: "%s"}}}`,
		only("default", "a")+only("t", "b"))
	w.HandleFunc("/{$}", func(reply http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		if r.Header.Get("Authorization") != "" || r.URL.RawQuery != "" {
			t.Errorf("the function saw %s with %v", r.URL, r.Header)
		}
		if r.Header.Get("X-Fail") != "" {
			reply.WriteHeader(http.StatusInternalServerError)
		}
		_, _ = reply.Write(body)
	})
	const action = "/api/v1/namespaces/guest/actions/f?blocking=true"
	for _, c := range []struct{ body, fail, result string }{
		{`{"a": [1, -2.5e3, "\u00e9\"", {}, null]}`, "", `{"a": [1, -2.5e3, "\u00e9\"", {}, null]}`},
		{`[]`, "", `[]`},
		{``, "", `{"body":""}`},
		{`42`, "", `{"body":42}`},
		{"plain \"text\"\n", "", `{"body":"plain \u0022text\u0022\u000a"}`},
		{`{"a": 01}`, "", `{"body":"{\u0022a\u0022: 01}"}`},
		{`{}, "success": 1`, "", `{"body":"{}, \u0022success\u0022: 1"}`},
		{`{"error": "mine"}`, "1", `{"error": "mine"}`},
		{`{"a": {"error": 1}, "b": ["error"]}`, "", `{"a": {"error": 1}, "b": ["error"]}`},
		{`broken`, "1", `{"error":"broken"}`},
	} {
		request := call{Body: []byte(c.body), Header: http.Header{"X-Fail": {c.fail}, "Authorization": {"Basic dTpw"}}}
		status := map[string]int{"": 200, "1": 502}[c.fail]
		if reply := raw(t, s.Gateway, action+"&result=true", request); reply.Status != status || reply.Body != c.result {
			t.Errorf("%q, bare: %s", c.body, reply)
		}
		var activation struct {
			ActivationID, Name string
			Start, End         int64
			Response           struct {
				Success bool
				Result  json.RawMessage
			}
		}
		reply := raw(t, s.Gateway, action, request)
		err := json.Unmarshal([]byte(reply.Body), &activation)
		if err != nil || reply.Status != status || string(activation.Response.Result) != c.result ||
			activation.Response.Success != (c.fail == "") || len(activation.ActivationID) != 32 || activation.Name != "f" || activation.Start < 1e12 || activation.End < activation.Start {
			t.Errorf("%q: %v: %s", c.body, err, reply)
		}
	}
	reply := raw(t, s.Gateway, action, call{Body: []byte(`{"a": 1, "error": "with status 200"}`)})
	if reply.Status != 502 || !strings.Contains(reply.Body, `"status":"application error"`) {
		t.Error(reply)
	}
	reply = raw(t, s.Gateway, action, call{Body: []byte(`{"tag": "t", "pad": "` + strings.Repeat("x", 900<<10) + `"}`)})
	if reply.Worker != "b" || !json.Valid([]byte(reply.Body)) {
		t.Error(reply)
	}
	reply = raw(t, s.Gateway, action, call{Body: []byte(`{"tag": "nope"}`)})
	if reply.Status != 400 ||
		!strings.HasPrefix(reply.Body, `{"error":"the script has no tag \"nope\"","code":"unknown_tag"}`) {
		t.Error(reply)
	}
}

func TestRoutesOfOnesOwn(t *testing.T) {
	t.Parallel()
	s, w := upWithWitness(t, `
version: 1
workers: {a: {}, b: {}}
functions: {users: {url: "%[1]s/echo/users"}, admin: {url: "%[1]s/echo/admin", tag: b}}
gateway:
  routes:
    - {host: Admin.example.com, function: admin}
    - {host: "{name}.fn.example.com"}
    - {path: /api/v2.0/users/admin, function: admin}
    - {path: /api/v2.0/users, function: users}
    - {path: "/run/{name}"}
`, only("default", "a")+only("b", "b"))
	w.HandleFunc("/echo/", echo)
	for _, c := range []struct{ host, path, sees, worker string }{
		{"admin.example.com:80", "/function/users?q", "/echo/admin/function/users?q", "b"},
		{"USERS.fn.example.com", "/x", "/echo/users/x", "a"},
		{"", "/api/v2.0/users", "/echo/users/", "a"},
		{"", "/api/v2.0/users/7?q=1", "/echo/users/7?q=1", "a"},
		{"", "/api/v2.0/users/7/../admin", "/echo/admin/", "b"},
		{"", "/run/admin/x", "/echo/admin/x", "b"},
		{"", "/function/users", "/echo/users/", "a"},
		{"", "/api/v2.0/users/..%2Fadmin", "", ""},
		{"", "/api/v2.0/usersx", "", ""},
		{"", "/api/v2x0/users", "", ""},
		{"", "/API/v2.0/users", "", ""},
		{"", "/run/ADMIN", "", ""},
		{"", "/run/users%2F..%2Fadmin", "", ""},
	} {
		reply := raw(t, s.Gateway, c.path, call{Header: http.Header{"Host": {c.host}}})
		if c.sees == "" && (reply.Code == "" || len(w.Runs(reply.ID)) > 0) ||
			c.sees != "" && (seenBy(t, reply).URI != c.sees || reply.Worker != c.worker) {
			t.Errorf("%s%s: %s", c.host, c.path, reply)
		}
	}
}

func TestManagementPassesButInvocationsDoNot(t *testing.T) {
	t.Parallel()
	for kind, allowed := range map[string]string{
		"openfaas": "/system/functions", "openwhisk": "/api/v1/namespaces/_/actions",
	} {
		f := startFederation(t, "", "functions: {f: {platform: true, tag: fission}}\ngateway: {management: "+kind+"}")
		own := &http.Request{Header: http.Header{"X-Http-Method-Override": {"POST"}}}
		own.SetBasicAuth("user", "secret-of-"+kind)
		reply := raw(t, f.Gateway, allowed, call{Method: "GET", Header: own.Header})
		if !strings.Contains(reply.Body, `"management"`) {
			t.Errorf("%s: %s", kind, reply)
		}
		if reply := raw(t, f.Gateway, allowed, call{Method: "GET"}); reply.Status != http.StatusUnauthorized {
			t.Errorf("%s, without the caller's own credentials: %s", kind, reply)
		}
		for _, path := range []string{
			"/system/../function/unlisted", "/system/..%2ffunction/unlisted", `/system/..\function/unlisted`, "/system//../../function/unlisted", "//function/unlisted", "/management",
			"/api/v1/namespaces/_/actions/unlisted", "/api/v1/namespaces/other/actions/unlisted", "/api/v1/namespaces/_/triggers/unlisted", "/api/v1/namespaces/_//actions/unlisted",
			"/api/v1/namespaces/_/rules/..%2Factions%2Funlisted", "/api/v1/web/_/default/unlisted", "/api/v1/namespaces/..%2fweb/_/default/unlisted",
		} {
			for _, method := range []string{"POST", "GET"} {
				reply := raw(t, f.Gateway, path, call{Method: method, Header: own.Header})
				if len(f.witness.Runs(reply.ID)) > 0 || method == "POST" && reply.Code != wire.UnknownFunction.Code {
					t.Errorf("%s: %s %s: %s", kind, method, path, reply)
				}
			}
		}
	}
}
