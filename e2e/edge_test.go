package e2e

import (
	"bytes"
	"crypto/ed25519"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	collectorv1 "go.opentelemetry.io/proto/otlp/collector/trace/v1"
	"google.golang.org/protobuf/proto"

	"tappet/internal/pki"
	"tappet/internal/protocol/wire"
	"tappet/internal/spec"
	"tappet/internal/testbed"
)

var toBase64 = base64.RawURLEncoding.EncodeToString

type issuer struct{ key ed25519.PrivateKey }

func newIssuer(seed byte) issuer {
	return issuer{ed25519.NewKeyFromSeed(bytes.Repeat([]byte{seed}, ed25519.SeedSize))}
}

func (i issuer) jwks() string {
	return fmt.Sprintf(`{"keys": [{"kty": "OKP", "crv": "Ed25519", "alg": "EdDSA", "x": %q}]}`,
		toBase64(i.key.Public().(ed25519.PublicKey)))
}

func (i issuer) bearer(claims string) http.Header {
	signed := toBase64([]byte(`{"alg":"EdDSA","typ":"JWT"}`)) + "." + toBase64([]byte("{"+claims+"}"))
	return http.Header{"Authorization": {"Bearer " + signed + "." + toBase64(ed25519.Sign(i.key, []byte(signed)))}}
}

const allKey, edgeKey = "0123456789abcdef:0123456789-all", "0123456789abcdef0123456789-edge"

func TestKeysAndTokens(t *testing.T) {
	ours, w := newIssuer(1), testbed.NewWitness(t)
	w.HandleFunc("/echo", echo)
	w.HandleFunc("/jwks", func(reply http.ResponseWriter, _ *http.Request) { fmt.Fprint(reply, ours.jwks()) })
	t.Setenv("EDGE_KEY", edgeKey)
	config := fmt.Sprintf(`
version: 1
tag_from: [header, query]
functions: {f: {url: %q}, pinned: {url: %[1]q, tag: vault}}
gateway:
  keys: {all: {file: all.key}, edge: {env: EDGE_KEY, tags: [edge]}}
  jwt: {issuer: us, audiences: [tappet], jwks: jwks.json, tags_claim: tags}
`, w.URL)
	s := testbed.Up(t, files{
		"tappet.yaml": config,
		"policy.yaml": only("edge", "local") + only("vault", "local"),
		"all.key":     allKey + "\n",
		"jwks.json":   ours.jwks(),
	}.Dir(t))
	key := func(key string) http.Header { return http.Header{"X-Api-Key": {key}} }
	const good = `"iss":"us","aud":"tappet",`
	cases := []struct {
		target, tag string
		header      http.Header
		status      int
	}{
		{"f", "edge", nil, 401},
		{"nope", "", nil, 401},
		{
			"f", "edge", http.Header{
				"X-Tappet-Key": {"Basic " + base64.StdEncoding.EncodeToString([]byte("2d616c6c:"+allKey))},
			}, 401,
		},
		{"f", "edge", http.Header{"Connection": {"Upgrade"}, "Upgrade": {"websocket"}}, 401},
		{"f", "edge", key("x" + edgeKey), 401},
		{"f", "edge", key(""), 401},
		{"f", "edge", key(edgeKey), 200},
		{"f", "edge", http.Header{"Authorization": {"bearer " + edgeKey}}, 200},
		{"f", "vault", key(edgeKey), 403},
		{"f?tag=vault", "", key(edgeKey), 403},
		{"f?tag=edge", "", key(edgeKey), 200},
		{"f", "", key(edgeKey), 403},
		{"pinned", "", key(edgeKey), 403},
		{"pinned", "", key(allKey), 200},
		{"f", "", http.Header{"Authorization": {"Basic " + base64.StdEncoding.EncodeToString([]byte(allKey))}}, 200},
		{"f", "edge", ours.bearer(good + `"tags":["x","edge"]`), 200},
		{"f", "edge", ours.bearer(good + `"tags":"x edge"`), 200},
		{"f", "edge", ours.bearer(good + `"tags":"edgex"`), 403},
		{"pinned", "", ours.bearer(good + `"tags":["edge"]`), 403},
		{"f", "edge", ours.bearer(good + `"sub":"no tags"`), 403},
		{"f", "edge", ours.bearer(good + `"tags":["edge"],"exp":1`), 401},
		{"f", "edge", ours.bearer(`"iss":"us","aud":"other","tags":["edge"]`), 401},
		{"f", "edge", ours.bearer(`"iss":"them","aud":"tappet","tags":["edge"]`), 401},
		{"f", "edge", newIssuer(2).bearer(good + `"tags":["edge"]`), 401},
	}
	for _, jwks := range []string{"jwks.json", w.URL + "/jwks"} {
		s.Save(files{"tappet.yaml": strings.Replace(config, "jwks.json", fmt.Sprintf("%q", jwks), 1)})
		for _, c := range cases {
			reply := s.Do(call{Method: "GET", Target: c.target, Tag: c.tag, Header: c.header})
			code := map[int]string{401: wire.Unauthenticated.Code, 403: wire.Forbidden.Code}[c.status]
			if reply.Status != c.status || reply.Code != code || (len(w.Runs(reply.ID)) > 0) != reply.OK() {
				t.Errorf("%s, tag %q, %.60v: want %d: %s", c.target, c.tag, c.header, c.status, reply)
			}
		}
	}
	stored, err := s.Client.Release(t.Context(), s.Status().Version)
	testbed.Must(t, err)
	seen := fmt.Sprint(seenBy(t, s.Do(call{Target: "f/echo", Header: key(allKey)})), stored)
	if strings.Contains(seen, "0123456789") {
		t.Errorf("a key shows in %s", seen)
	}
}

func TestTokensFollowThePublishedKeys(t *testing.T) {
	t.Parallel()
	var published atomic.Value
	var fetches atomic.Int64
	old, next := newIssuer(1), newIssuer(2)
	published.Store(old.jwks())
	issuer := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fetches.Add(1)
		fmt.Fprint(w, published.Load())
	}))
	defer issuer.Close()
	s, _ := upWithWitness(t, `{version: 1, functions: {f: {url: "%s"}}, gateway: {jwt: {issuer: us, refresh: 1s, jwks: "`+
		issuer.URL+`"}}}`, only("default", "local"))
	accepts := func(header http.Header) bool { return s.Do(call{Target: "f", Header: header}).OK() }
	used := old.bearer(`"iss":"us"`)
	if !accepts(used) || accepts(next.bearer(`"iss":"us"`)) {
		t.Fatal("only the published key should be accepted")
	}
	published.Store(next.jwks())
	testbed.Await(t, "the new key to be accepted", func() bool { return accepts(next.bearer(`"iss":"us"`)) })
	testbed.Await(t, "a used token of the withdrawn key to be refused, on every connection", func() bool {
		return !slices.ContainsFunc(slices.Repeat([]http.Header{used}, 10), accepts)
	})

	published.Store("an outage")
	before := fetches.Load()
	testbed.Await(t, "the keys to be overdue", func() bool { return fetches.Load() > before+7 })
	if !accepts(next.bearer(`"iss":"us","sub":"not seen before"`)) {
		t.Error("the keys were lost while the issuer was down")
	}
}

func TestCollectorGetsItsHeaders(t *testing.T) {
	t.Parallel()
	var authorized sync.Map
	collector := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		if r.Header.Get("Authorization") == "Basic 100%REQ(a)%=" && r.Header.Get("X-Team") == "a,b" {
			authorized.Store(bytes.Contains(body, []byte("tappet-gateway")), true)
		}
	}))
	defer collector.Close()
	project := files{"tappet.yaml": fmt.Sprintf("{version: 1, functions: {f: {url: %q}}}", testbed.NewWitness(t).URL)}
	s := testbed.UpWith(t, project.Dir(t), "OTEL_EXPORTER_OTLP_ENDPOINT="+collector.URL,
		"OTEL_EXPORTER_OTLP_HEADERS=authorization=Basic%20100%25REQ(a)%25=,x-team=a%2Cb")
	s.MustCall("f", "")
	for _, isGateway := range []bool{true, false} {
		testbed.Await(t, "spans with the headers", func() bool {
			_, found := authorized.Load(isGateway)
			return found
		})
	}
	if status := s.Tappet("status", "--json").Must(t); strings.Contains(status, "Basic") {
		t.Errorf("the status shows a header: %s", status)
	}
}

func TestMalformedCollectorHeaderIsRefusedUnseen(t *testing.T) {
	t.Parallel()
	for _, role := range []string{"invoker", "proxy"} {
		for _, variable := range []string{"OTEL_EXPORTER_OTLP_HEADERS", "OTEL_EXPORTER_OTLP_TRACES_HEADERS"} {
			cmd := testbed.Command(t, role, "--otlp", "http://"+testbed.FreeAddress(t),
				"--listen", testbed.FreeAddress(t), "--control", testbed.FreeAddress(t), "--state-dir", t.TempDir())
			cmd.Env = append(cmd.Environ(), variable+"=Authorization: Bearer s3cret")
			result := testbed.Run(t, cmd)
			result.MustFail(t, 2, variable+": entry 1 is not NAME=VALUE")
			if strings.Contains(fmt.Sprint(result), "s3cret") {
				t.Errorf("the %s shows the secret: %v", role, result)
			}
		}
	}
}

func TestRateLimits(t *testing.T) {
	t.Parallel()
	w := testbed.NewWitness(t)
	config := fmt.Sprintf(
		"version: 1\nfunctions: {f: {url: %q}, pinned: {url: %[1]q, tag: scarce}}\ngateway:\n  rate_limits: [{rate: 3/h, tag: scarce}, {rate: 5/h, per: caller}]\n",
		w.URL,
	)
	s := testbed.Up(t,
		files{"tappet.yaml": config, "policy.yaml": only("scarce", "local"), "a": allKey, "b": edgeKey}.Dir(t))
	passing := func(calls ...call) (n int) {
		for _, c := range slices.Repeat(calls, 10) {
			if reply := s.Do(c); reply.OK() {
				n++
			} else if reply.Status != 429 || reply.Code != wire.RateLimited.Code || reply.Header.Get("Retry-After") == "" {
				t.Fatal(reply, reply.Header)
			}
		}
		return n
	}
	if n := passing(call{Target: "f"}); n != 5 {
		t.Errorf("%d calls from one address passed, want 5", n)
	}
	s.Save(files{"tappet.yaml": config + "  keys: {a: {file: a}, b: {file: b}}\n"})
	a, b := http.Header{"X-Api-Key": {allKey}}, http.Header{"X-Api-Key": {edgeKey}}
	scarce := passing(call{Target: "f", Tag: "scarce", Header: a}, call{Target: "pinned", Header: a})
	other := passing(call{Target: "f", Header: b})
	if scarce != 3 || other != 5 {
		t.Errorf("%d calls of the tag passed, want 3; and %d with another key, want 5", scarce, other)
	}
}

func TestHTTPSWithAReloadedCertificate(t *testing.T) {
	t.Parallel()
	caDir, live := t.TempDir(), t.TempDir()
	authority, err := pki.NewAuthority(caDir)
	testbed.Must(t, err)
	issue := func(host string) {
		_, err := authority.Issue(live, pki.Request{
			Identity: spec.Identity{Role: spec.RoleGateway, Label: "g"}, Hosts: []string{host},
		})
		testbed.Must(t, err)
	}
	issue("old.example")
	s := testbed.Up(t, commandProject(t, "").Dir(t),
		"--tls-cert", filepath.Join(live, "cert.pem"), "--tls-key", filepath.Join(live, "key.pem"))
	ca, err := os.ReadFile(filepath.Join(caDir, "ca.pem"))
	testbed.Must(t, err)
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(ca)
	serves := func(host string) bool {
		transport := &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots, ServerName: host}, ForceAttemptHTTP2: true}
		defer transport.CloseIdleConnections()
		response, err := (&http.Client{Transport: transport}).Get("https://" + s.Address + "/function/f")
		if err != nil {
			return false
		}
		defer response.Body.Close()
		return response.StatusCode == 200 && response.ProtoMajor == 2
	}
	if !serves("old.example") || serves("new.example") {
		t.Fatal("it should serve HTTP/2 under its name, and no other")
	}
	files{"key.pem": "half written"}.WriteTo(t, live)
	s.AwaitLine(0, "keeping the old certificate")
	if !serves("old.example") {
		t.Fatal("a bad file stopped it")
	}
	issue("new.example")
	testbed.Await(t, "the new certificate", func() bool { return serves("new.example") })
}

func TestAccessLogAndTraces(t *testing.T) {
	t.Parallel()
	var mu sync.Mutex
	parents, services := map[string]string{}, map[string]string{}
	const traceID, callerSpan = "0af7651916cd43dd8448eb211c80319c", "b7ad6b7169203331"
	collector := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		var export collectorv1.ExportTraceServiceRequest
		if body, _ := io.ReadAll(r.Body); proto.Unmarshal(body, &export) != nil || r.URL.Path != "/v1/traces" {
			t.Errorf("the collector got %s", r.URL)
		}
		mu.Lock()
		defer mu.Unlock()
		for _, resource := range export.ResourceSpans {
			for _, scope := range resource.ScopeSpans {
				for _, span := range scope.Spans {
					id := fmt.Sprintf("%x", span.SpanId)
					if fmt.Sprintf("%x", span.TraceId) == traceID {
						parents[id], services[id] = fmt.Sprintf("%x", span.ParentSpanId), fmt.Sprint(resource.Resource)
					}
				}
			}
		}
	}))
	t.Cleanup(collector.Close)
	w := testbed.NewWitness(t)
	w.HandleFunc("/echo", echo)
	s := testbed.Up(t, files{
		"tappet.yaml": fmt.Sprintf("{version: 1, workers: {a: {slots: 1}, b: {}}, functions: {f: {url: %q}}}", w.URL),
	}.Dir(t), "--access-log", "-", "--otlp", collector.URL)
	s.Save(files{"policy.yaml": "- t: [{workers: [a, b], strategy: best_first}]"})
	w.Hold(s.Gateway, "f", "t")
	reply := s.Do(call{
		Target: "f/echo?password=1",
		Tag:    "t",
		Header: http.Header{"Traceparent": {"00-" + traceID + "-" + callerSpan + "-01"}},
	})
	w.Release()

	var line struct {
		Tag, Worker, Path         string
		Version, Attempts, Status int
		Trace                     string `json:"trace_id"`
	}
	testbed.Must(t, json.Unmarshal([]byte(s.AwaitLine(0, `"request_id":"`+reply.Header.Get("X-Request-Id")+`"`)), &line))
	if want := "{t b /function/f/echo 2 2 200 " + traceID + "}"; fmt.Sprint(line) != want {
		t.Errorf("logged %v, want %s", line, want)
	}
	functionsParent := strings.Split(seenBy(t, reply).Header.Get("Traceparent"), "-")[2]
	testbed.Await(t, "spans from the caller's to the function's", func() bool {
		mu.Lock()
		defer mu.Unlock()
		gateway := parents[functionsParent]
		return strings.Contains(services[functionsParent], "tappet-invoker") &&
			strings.Contains(services[gateway], "tappet-gateway") &&
			parents[gateway] == callerSpan
	})
}

func TestStockEnvoy(t *testing.T) {
	t.Parallel()
	cluster := testbed.NewCluster(t).Secured()
	w := testbed.NewWitness(t)
	certs := t.TempDir()
	address := testbed.FreeAddress(t)
	control := cluster.Control("control")
	cluster.Worker(spec.Profile{Label: "a"})
	_, err := cluster.Authority.Issue(certs, pki.Request{Identity: spec.Identity{Role: spec.RoleGateway, Label: "stock"}})
	testbed.Must(t, err)
	bootstrap := testbed.Run(t, testbed.Command(t, "proxy", "--print-bootstrap", "--certs", certs, "--listen", address,
		"--control", strings.Replace(control.Address, "127.0.0.1", "localhost", 1))).Must(t)
	testbed.Start(t, exec.Command(testbed.Envoy(t), "--disable-hot-restart",
		"-l", "error", "-c", filepath.Join(files{"envoy.json": bootstrap}.Dir(t), "envoy.json")))
	control.AwaitHealthy("a", "stock")
	control.Apply(files{"tappet.yaml": fmt.Sprintf("{version: 1, functions: {f: {url: %q}}}", w.URL)})
	awaitListening(t, address)
	testbed.NewGateway(t, address).MustRunOn("f", "", "a")
}

func TestBehindNginx(t *testing.T) {
	t.Parallel()
	nginx := testbed.Need(t, "nginx")
	cluster, w, front := testbed.NewCluster(t), testbed.NewWitness(t), testbed.FreeAddress(t)
	control, first, second := cluster.Control("control"), cluster.Gateway("first", ""), cluster.Gateway("second", "")
	cluster.Worker(spec.Profile{Label: "a"})
	cluster.Worker(spec.Profile{Label: "b"})
	control.AwaitHealthy("first", "second", "a", "b")
	control.Apply(files{
		"tappet.yaml": fmt.Sprintf("{version: 1, functions: {f: {url: %q}}}", w.URL),
		"policy.yaml": only("edge", "a") + only("default", "b"),
	})
	text, err := os.ReadFile(filepath.Join(testbed.Root(), "examples/behind-nginx/nginx.conf"))
	testbed.Must(t, err)
	dir := files{
		"nginx.conf": strings.NewReplacer("127.0.0.1:8000",
			front, "127.0.0.1:8080", first.Role.Address, "127.0.0.1:8081", second.Role.Address).Replace(string(text)),
	}.Dir(t)
	testbed.Start(t, exec.Command(nginx, "-p", dir, "-e",
		"stderr", "-c", filepath.Join(dir, "nginx.conf"), "-g", "master_process off;"))
	awaitListening(t, front)
	g := testbed.NewGateway(t, front)
	if reply := g.Do(call{Target: "f", Tag: "default", Body: make([]byte, 2<<20)}); reply.Worker != "a" {
		t.Errorf("nginx should choose the tag, and take a large body: %s", reply)
	}
	// The witness fails the test if nginx repeats the GET at the other gateway.
	g.Transport.CloseIdleConnections()
	done := make(chan testbed.Reply)
	go func() { done <- g.Do(call{Method: "GET", Target: "f?sleep=5s"}) }()
	testbed.Await(t, "the call to run", func() bool { running, _ := w.Running("a"); return running == 1 })
	first.KillAndAwaitClosed()
	if reply := <-done; reply.Status != http.StatusBadGateway {
		t.Error(reply)
	}
	testbed.Await(t, "the other gateway to serve", func() bool { return g.Do(call{Target: "f"}).OK() })
}
