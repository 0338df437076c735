package e2e

import (
	"encoding/pem"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/hashicorp/consul/api"

	"tappet/internal/protocol/wire"
	"tappet/internal/spec"
	"tappet/internal/testbed"
	"tappet/internal/testbed/consultest"
	"tappet/internal/testbed/fakefaas"
)

// federation has a worker for each kind of platform, labelled by that kind, and a native one.
// Each has a tag that permits only it.
type federation struct {
	*testbed.System
	witness   *testbed.Witness
	platforms map[spec.PlatformKind]*fakefaas.Platform
	servers   map[spec.PlatformKind]*httptest.Server
}

func secretOf(kind spec.PlatformKind) string { return "user:secret-of-" + string(kind) }

// deploy puts the witness on a platform, and has it told under which name it ran.
func deploy(p *fakefaas.Platform, w *testbed.Witness, names ...string) {
	for _, name := range names {
		p.Deploy(name, http.HandlerFunc(func(reply http.ResponseWriter, r *http.Request) {
			r.Header.Set("X-Ran-As", name)
			if path := r.Header.Get("X-Path"); path != "" {
				r.URL.Path = path
			}
			w.ServeHTTP(reply, r)
		}))
	}
}

func startFederation(t *testing.T, workerOptions, config string) *federation {
	f := &federation{
		witness:   testbed.NewWitness(t),
		platforms: map[spec.PlatformKind]*fakefaas.Platform{},
		servers:   map[spec.PlatformKind]*httptest.Server{},
	}
	f.witness.AllowRepeats = true
	f.witness.HandleFunc("/echo/", echo)
	f.witness.HandleFunc("/status/{code}", func(w http.ResponseWriter, r *http.Request) {
		var status int
		_, _ = fmt.Sscan(r.PathValue("code"), &status)
		for _, name := range []string{
			wire.RefusedHeader, wire.ErrorHeader, wire.WhyHeader, wire.WorkerHeader, "X-Envoy-Immediate-Health-Check-Fail",
		} {
			w.Header().Set(name, "forged")
		}
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(status)
	})
	f.witness.HandleFunc("/die", func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) })
	project := files{"policy.yaml": only("native", "native")}
	config = "version: 1\nwait: 0s\n" + strings.ReplaceAll(config, "WITNESS", f.witness.URL) + "\nworkers:\n  native: {}\n"
	for _, kind := range spec.PlatformKinds() {
		f.platforms[kind] = &fakefaas.Platform{Kind: kind, Secret: secretOf(kind)}
		deploy(f.platforms[kind], f.witness, "f", "again", "secret", "secret-v2", "pkg/secret", "unlisted")
		f.servers[kind] = httptest.NewServer(f.platforms[kind])
		t.Cleanup(f.servers[kind].Close)
		domain := map[spec.PlatformKind]string{spec.Knative: "domain: example.com"}[kind]
		config += fmt.Sprintf(
			"  %s: {%s zone: z, platform: {kind: %[1]s, url: %[3]q, credentials: {file: %[1]s.auth}, %[4]s}}\n",
			kind,
			workerOptions,
			f.servers[kind].URL,
			domain,
		)
		project[string(kind)+".auth"] = secretOf(kind) + "\r\n"
		project["policy.yaml"] += only(string(kind), string(kind))
	}
	project["policy.yaml"] += "- default: [{workers: [openfaas, openwhisk, knative, fission, http, native], strategy: best_first}]\n"
	project["tappet.yaml"] = config
	f.System = testbed.Up(t, project.Dir(t))
	return f
}

const federationFunctions = `
functions:
  f: {url: WITNESS, platform: true}
  again: {url: WITNESS, platform: true, idempotent: true}
  hasty: {names: {knative: f}, timeout: 200ms, tag: knative}
  secret: {names: {openfaas: secret-v2, openwhisk: pkg/secret, http: pkg/secret}, tag: fission}
  renamed: {names: {openwhisk: unlisted-2, fission: deep/trigger}}
  local: {url: WITNESS}
  "*": {}
`

// TestPlatforms runs every case with invokers in front, and with none, and both again through a controller.
func TestPlatforms(t *testing.T) {
	t.Parallel()
	for _, direct := range []bool{false, true} {
		for _, controllers := range []string{"", "controllers: {c: {zone: z}}"} {
			t.Run(fmt.Sprint("direct=", direct, " ", controllers), func(t *testing.T) {
				f := startFederation(t, fmt.Sprint("direct: ", direct, ","), federationFunctions+controllers)
				for name, test := range map[string]func(*testing.T, *testbed.Gateway){
					"each kind": f.testEachKind, "names": f.testNames, "runs once": f.testRunsOnce, "idempotent": f.testIdempotent,
					"no way round": f.testNoWayRound, "asynchronous": f.testAsynchronous, "health": f.testHealth,
				} {
					t.Run(name, func(t *testing.T) { test(t, testbed.NewGateway(t, f.Address)) })
				}
				output := strings.Join(f.Lines(), "\n") + f.Tappet("status", "--json").Must(t)
				if strings.Contains(output, "secret-of") {
					t.Errorf("a secret shows in:\n%s", output)
				}
			})
		}
	}
}

func withPath(path string) http.Header { return http.Header{"X-Path": {path}} }

func (f *federation) testEachKind(t *testing.T, g *testbed.Gateway) {
	for kind := range f.platforms {
		reply := g.Do(call{
			Target: "f/a/b?blocking=false",
			Tag:    string(kind),
			Method: "PUT",
			Body:   []byte(`{"n":1}`),
			Header: withPath("/echo/"),
		})
		s := seenBy(t, reply)
		if reply.Worker != string(kind) || reply.Zone != "z" || s.Body != `{"n":1}` || s.Header.Get("X-Ran-As") != "f" {
			t.Errorf("%s: %s", kind, reply)
		}
		if want := map[spec.PlatformKind]string{
			spec.OpenFaaS: "PUT /function/f/a/b?blocking=false", spec.OpenWhisk: "POST /api/v1/namespaces/_/actions/f?blocking=true&result=true",
			spec.Knative: "PUT /a/b?blocking=false", spec.Fission: "PUT /f?blocking=false", spec.PlainHTTP: "PUT /f/a/b?blocking=false",
		}[kind]; s.Method+" "+s.URI != want {
			t.Errorf("%s got %s %s, want %s", kind, s.Method, s.URI, want)
		}
		for name := range s.Header {
			if spec.ReservedHeader(name) && !strings.EqualFold(name, wire.WorkerHeader) ||
				kind == spec.OpenFaaS && name == "Authorization" {
				t.Errorf("%s was sent %s", kind, name)
			}
		}
	}
	g.MustFailWith(call{Target: "hasty?hold"}, wire.Timeout)
}

func (f *federation) testNames(t *testing.T, g *testbed.Gateway) {
	deploy(f.platforms[spec.OpenWhisk], f.witness, "unlisted-2", "tools/Fresh")
	deploy(f.platforms[spec.Fission], f.witness, "deep/trigger")
	for _, c := range [][3]string{
		{"renamed", "openwhisk", "unlisted-2"}, {"renamed", "fission", "deep/trigger"}, {
			"unlisted", "knative", "unlisted",
		}, {"tools.Fresh", "", "tools/Fresh"},
	} {
		name := seenBy(t, g.Do(call{Target: c[0], Tag: c[1], Header: withPath("/echo/")})).Header.Get("X-Ran-As")
		if name != c[2] {
			t.Errorf("%s on %s ran as %s", c[0], c[1], name)
		}
	}
	g.MustRunOn("local", "", "native")
	g.MustFailWith(call{Target: "unlisted", Tag: "native"}, wire.NoWorker)
	reply := g.MustFailWith(call{Target: "nowhere", Tag: "openwhisk"}, wire.NoWorker)
	if !strings.Contains(reply.Body, "404") {
		t.Error(reply)
	}
	if f.Member("openfaas").Direct() {
		return
	}
	deploy(f.platforms[spec.OpenWhisk], f.witness, "fresh")
	g.MustRunOn("fresh", "", "openwhisk")
	deploy(f.platforms[spec.OpenFaaS], f.witness, "fresh")
	g.MustRunOn("fresh", "", "openfaas")
}

func (f *federation) testRunsOnce(t *testing.T, g *testbed.Gateway) {
	for _, tag := range []string{"", "openwhisk", "knative", "fission", "http"} {
		for _, path := range []string{"/status/502", "/status/429", "/status/503", "/status/404", "/die"} {
			reply := g.Do(call{Target: "f", Tag: tag, Header: withPath(path)})
			runs := f.witness.Runs(reply.ID)
			if len(runs) != 1 || reply.OK() || (reply.Code == wire.ConnectionLost.Code) != (path == "/die") ||
				strings.Contains(fmt.Sprint(reply.Header), "forged") {
				t.Errorf("%s with the tag %q ran on %v: %s %v", path, tag, runs, reply, reply.Header)
			}
		}
	}
	// Only OpenWhisk's own 429 proves that nothing ran.
	f.platforms[spec.OpenWhisk].Throttled.Store(true)
	defer f.platforms[spec.OpenWhisk].Throttled.Store(false)
	if reply := g.MustFailWith(call{Target: "f", Tag: "openwhisk"}, wire.NoWorker); len(f.witness.Runs(reply.ID)) > 0 {
		t.Error(reply)
	}
}

func (f *federation) testIdempotent(t *testing.T, g *testbed.Gateway) {
	everyWorker := []string{"openfaas", "openwhisk", "knative", "fission", "http", "native"}
	for _, path := range []string{"/status/502", "/status/429", "/die"} {
		reply := g.MustFailWith(call{Target: "again" + path, Header: withPath(path)}, wire.NoWorker)
		runs := f.witness.Runs(reply.ID)
		if !slices.Equal(runs, everyWorker) || !strings.Contains(reply.Body, "on native: the function") {
			t.Errorf("%s ran on %v: %s", path, runs, reply)
		}
	}
	var calls atomic.Int64
	f.witness.HandleFunc("/third-time", func(w http.ResponseWriter, _ *http.Request) {
		if calls.Add(1) < 3 {
			w.WriteHeader(http.StatusInternalServerError)
		}
	})
	if reply := g.Do(call{Target: "again", Header: withPath("/third-time")}); !reply.OK() || reply.Worker != "knative" {
		t.Error(reply)
	}
	reply := g.Do(call{Target: "again", Header: withPath("/status/400")})
	if reply.Status != 400 || len(f.witness.Runs(reply.ID)) != 1 {
		t.Error(reply)
	}
}

// raw sends a path exactly as it is written.
func raw(t *testing.T, g *testbed.Gateway, path string, c call) testbed.Reply {
	request := g.Request(t.Context(), c)
	request.URL.Opaque, request.URL.RawQuery, _ = strings.Cut("//"+g.Address+path, "?")
	if host := c.Header.Get("Host"); host != "" {
		request.Host, request.URL.Opaque = host, strings.Replace(request.URL.Opaque, g.Address, host, 1)
	}
	return g.Send(request)
}

func (f *federation) testNoWayRound(t *testing.T, g *testbed.Gateway) {
	var paths []string
	for _, name := range []string{
		"secret", "SECRET", "Secret-V2", "secret-v2", "secret.openfaas-fn", "secret.default", "pkg.secret", "pkg/secret", "pkg%2Fsecret", "/secret", "*", "secret%20", "secret;x",
	} {
		paths = append(paths, "/function/"+name, "/async-function/"+name,
			"/api/v1/namespaces/_/actions/"+name+"?blocking=true")
	}
	for _, up := range []string{
		"../", "..%2f", "%2e%2e%2F", "%252e%252e%252f", `..\`, "..%5c", "..;/", "/../../", "x/..%2F..%2F",
	} {
		for _, function := range []string{"f", "unlisted"} {
			paths = append(paths, "/function/"+function+"/"+up+"secret",
				"/function/"+function+"/"+up+"secret-v2", "/function/"+function+"/"+up+up+"system/functions")
		}
	}
	for _, tag := range []string{"openfaas", "openwhisk", "knative", "http"} {
		for _, path := range paths {
			reply := raw(t, g, path, call{Tag: tag, Header: withPath("/echo/")})
			if strings.Contains(reply.Body, `"management"`) || reply.Status == http.StatusUnauthorized ||
				reply.Status == http.StatusAccepted && len(f.witness.Runs(reply.ID)) > 0 ||
				reply.Err != nil || strings.Contains(reply.Body, `"X-Ran-As"`) && !strings.Contains(reply.Body, `"X-Ran-As":["f"]`) && !strings.Contains(reply.Body, `"X-Ran-As":["unlisted"]`) {
				t.Errorf("%s with the tag %s: %s", path, tag, reply)
			}
		}
	}
	// A platform's name for a function leads to that function, with its pin.
	g.MustRunOn("secret-v2", "", "fission")
}

func (f *federation) testAsynchronous(t *testing.T, g *testbed.Gateway) {
	for path, kind := range map[string]string{
		"/async-function/f": "openfaas", "/api/v1/namespaces/_/actions/f": "openwhisk",
	} {
		reply := raw(t, g, path, call{})
		if reply.Status != http.StatusAccepted || !slices.Equal(f.witness.Runs(reply.ID), []string{kind}) {
			t.Errorf("%s: %s", path, reply)
		}
		for _, tag := range []string{"knative", "native"} {
			reply := raw(t, g, path, call{Tag: tag})
			if reply.Status != http.StatusServiceUnavailable || len(f.witness.Runs(reply.ID)) > 0 {
				t.Errorf("%s with the tag %s: %s", path, tag, reply)
			}
		}
	}
}

func (f *federation) testHealth(t *testing.T, g *testbed.Gateway) {
	f.platforms[spec.OpenFaaS].Unhealthy.Store(true)
	testbed.Await(t, "calls to move on", func() bool { return g.MustCall("f", "").Worker == "openwhisk" })
	f.platforms[spec.OpenFaaS].Unhealthy.Store(false)
	testbed.Await(t, "calls to return", func() bool { return g.MustCall("f", "").Worker == "openfaas" })
}

func TestPlatformOverTLS(t *testing.T) {
	w, p := testbed.NewWitness(t), &fakefaas.Platform{Kind: spec.PlainHTTP}
	var serverName atomic.Value
	p.Deploy("run", http.HandlerFunc(func(reply http.ResponseWriter, r *http.Request) {
		serverName.Store(r.TLS.ServerName + " " + r.Host + " " + r.URL.Path + " " + r.Header.Get("X-Key"))
		w.ServeHTTP(reply, r)
	}))
	server := httptest.NewUnstartedServer(p)
	server.Config.ErrorLog = testbed.Quiet
	server.StartTLS()
	defer server.Close()
	t.Setenv("PLATFORM_KEY", "k")
	project := files{
		"ca.pem": string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})),
	}
	project["tappet.yaml"] = "version: 1\nfunctions: {f: {platform: true}}\nworkers:\n"
	trusts := map[string]string{
		"good":     "ca: ca.pem, server_name: example.com",
		"misnamed": "ca: ca.pem, server_name: other.example",
		"unknown":  "server_name: example.com",
	}
	for _, direct := range []bool{false, true} {
		for name, trust := range trusts {
			label := fmt.Sprint(name, "-", direct)
			project["policy.yaml"] += only(label, label)
			project["tappet.yaml"] += fmt.Sprintf(
				"  %s: {direct: %t, platform: {kind: http, url: %q, path: \"/run/{name}{path}\", host: \"{name}.fn\", credentials: {env: PLATFORM_KEY, header: x-key}, %s}}\n",
				label,
				direct,
				strings.Replace(server.URL, "127.0.0.1", "localhost", 1),
				trust,
			)
		}
	}
	s := testbed.Up(t, project.Dir(t))
	for _, direct := range []string{"false", "true"} {
		s.MustCall("f/x", "good-"+direct)
		if serverName.Load() != "example.com f.fn /f/x k" {
			t.Errorf("the platform saw %q", serverName.Load())
		}
		s.MustFailWith(call{Target: "f", Tag: "misnamed-" + direct}, wire.NoWorker)
		s.MustFailWith(call{Target: "f", Tag: "unknown-" + direct}, wire.NoWorker)
	}
}

// An invoker in production reads its platform from a file, and shares a set with a direct worker under mutual TLS.
func TestRulesHoldOnAPlatform(t *testing.T) {
	t.Parallel()
	w, p := testbed.NewWitness(t), &fakefaas.Platform{Kind: spec.PlainHTTP}
	deploy(p, w, "f")
	var load atomic.Int64
	p.Deploy("load", http.HandlerFunc(func(reply http.ResponseWriter, _ *http.Request) { fmt.Fprint(reply, load.Load()) }))
	server := httptest.NewServer(p)
	defer server.Close()
	defer w.Release()
	cluster := testbed.NewCluster(t).Secured()
	control, gateway := cluster.Control("control"), cluster.Gateway("gateway", "")
	cluster.Worker(spec.Profile{Label: "fronted"}, "--platform",
		files{"p.yaml": fmt.Sprintf("kind: http\nurl: %s\nload: %[1]s/load\n", server.URL)}.Dir(t)+"/p.yaml")
	control.AwaitHealthy("gateway", "fronted")
	project := files{
		"tappet.yaml": fmt.Sprintf(
			"{version: 1, functions: {f: {platform: true}}, workers: {bare: {direct: true, platform: {kind: http, url: %q}}}}",
			server.URL,
		),
		"policy.yaml": "- default: [{workers: [fronted], invalidate: {capacity_used: 50, max_concurrent_invocations: 1}}, {workers: [bare]}]\n- both: [{workers: [{set: , strategy: random}]}]\n",
	}
	control.Apply(project)
	testbed.Await(t, "a figure", func() bool { return gateway.MustCall("f", "").Worker == "fronted" })
	for _, worker := range []string{"fronted", "bare"} {
		testbed.Await(t, worker+" to get its turn", func() bool { return gateway.MustCall("f", "both").Worker == worker })
	}
	w.Hold(gateway.Gateway, "f", "")
	gateway.MustRunOn("f", "", "bare")
	w.Release()
	testbed.Await(t, "room again", func() bool { return gateway.MustCall("f", "").Worker == "fronted" })
	load.Store(80)
	testbed.Await(t, "the load to move calls on", func() bool { return gateway.MustCall("f", "").Worker == "bare" })
	control.Tappet("drain", "bare").Must(t)
	gateway.MustFailWith(call{Target: "f"}, wire.NoWorker)

	project["policy.yaml"] = "- default: [{workers: [{set: }], invalidate: max_concurrent_invocations 1}]"
	control.Tappet("apply", project.Dir(t)).MustFail(t,
		1, `max_concurrent_invocations needs an invoker, and the worker "bare" is direct`)
}

func TestConsulServiceIsASetOfDirectWorkers(t *testing.T) {
	t.Parallel()
	agent, w := consultest.Start(t), testbed.NewWitness(t)
	servers := map[string]*httptest.Server{}
	register := func(zone, weight string) string {
		p := &fakefaas.Platform{Kind: spec.PlainHTTP}
		deploy(p, w, "f")
		servers[zone] = httptest.NewServer(p)
		t.Cleanup(servers[zone].Close)
		address := servers[zone].Listener.Addr().(*net.TCPAddr)
		testbed.Must(t, agent.Client.Agent().ServiceRegister(&api.AgentServiceRegistration{
			ID:      zone,
			Name:    "legacy-api",
			Address: "127.0.0.1",
			Port:    address.Port,
			Meta:    map[string]string{"zone": zone, "weight": weight},
			Check:   &api.AgentServiceCheck{CheckID: zone, TTL: "10m", Status: api.HealthPassing},
		}))
		return "legacy@" + address.String()
	}
	near, far := register("near", "1"), register("far", "100")
	s := testbed.Up(t, files{
		"tappet.yaml": "{version: 1, functions: {g: {names: {legacy: f}}}, workers: {legacy: {direct: true, platform: {kind: http, service: legacy-api}}}}",
		"policy.yaml": "- default: [{workers: [{set: legacy, strategy: random}]}]",
	}.Dir(t), "--consul", agent.Address, "--zone", "near")
	if reply := s.MustRunOn("g", "", near); reply.Zone != "near" {
		t.Error(reply)
	}
	load := s.StartLoad(call{Target: "g?sleep=1ms"}, call{Target: "g?sleep=100ms"})
	testbed.Must(t, agent.Client.Agent().UpdateTTL("near", "", api.HealthCritical))
	testbed.Await(t, "Consul's check to count", func() bool { return s.MustCall("g", "").Worker == far })
	light := register("elsewhere", "1")
	s.AwaitHealthy(light)
	onFar := slices.DeleteFunc(s.Burst(200, call{Target: "g"}), func(r testbed.Reply) bool { return r.Worker != far })
	if len(onFar) < 180 {
		t.Errorf("with 100 parts in 101, it got %d of 200 calls", len(onFar))
	}
	testbed.MustAllSucceed(t, load.Stop())
	servers["far"].Close()
	s.MustRunOn("g", "", light)
}

func TestServiceThatTheTokenMayNotReadIsAProblem(t *testing.T) {
	t.Parallel()
	agent := consultest.Start(t, consultest.ACLs())
	testbed.Must(t, agent.Client.Agent().ServiceRegister(&api.AgentServiceRegistration{
		Name: "legacy-api", Address: "127.0.0.1", Port: 1,
	}))
	const documented = `service_prefix "tappet-" { policy = "write" }
node_prefix "" { policy = "read" }
key_prefix "tappet/" { policy = "write" }
`
	const missing = `service "legacy-api" { policy = "read" }`
	policy, _, err := agent.Client.ACL().PolicyCreate(&api.ACLPolicy{Name: "tappet", Rules: documented}, nil)
	testbed.Must(t, err)
	token, _, err := agent.Client.ACL().TokenCreate(&api.ACLToken{Policies: []*api.ACLLink{{ID: policy.ID}}}, nil)
	testbed.Must(t, err)
	s := testbed.UpWithArgs(t, files{
		"tappet.yaml": "{version: 1, functions: {f: {platform: true}}, " +
			"workers: {legacy: {direct: true, platform: {kind: http, service: legacy-api}}}}",
	}.Dir(t), []string{"--consul", agent.Address}, "CONSUL_HTTP_TOKEN="+token.SecretID)
	s.Tappet("status", "--check").MustFail(t, 1, missing)

	policy.Rules += missing
	_, _, err = agent.Client.ACL().PolicyUpdate(policy, nil)
	testbed.Must(t, err)
	s.AwaitHealthy("legacy@127.0.0.1:1")
	s.Tappet("status", "--check").Must(t)
}
