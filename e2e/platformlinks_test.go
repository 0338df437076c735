package e2e

import (
	"encoding/pem"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"tappet/internal/protocol/admin"
	"tappet/internal/protocol/wire"
	"tappet/internal/spec"
	"tappet/internal/testbed"
	"tappet/internal/testbed/fakefaas"
)

// bothWays is a project with the workers "fronted" and "direct" on one platform, and a tag for each.
func bothWays(platform string) files {
	return files{
		"tappet.yaml": fmt.Sprintf(`
version: 1
wait: 0s
functions: {f: {platform: true}}
workers: {fronted: {platform: {%s}}, direct: {direct: true, platform: {%[1]s}}}
`, platform),
		"policy.yaml": only("fronted", "fronted") + only("direct", "direct"),
	}
}

func TestFissionsTokenIsRenewed(t *testing.T) {
	t.Parallel()
	const secret = `admin:pa"ss:\ word`
	p := &fakefaas.Platform{Kind: spec.Fission, Secret: secret, TokenLife: 6 * time.Second}
	deploy(p, testbed.NewWitness(t), "f")
	var logins atomic.Int64
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/auth/login" {
			logins.Add(1)
		}
		p.ServeHTTP(w, r)
	}))
	defer server.Close()
	project := bothWays(fmt.Sprintf("kind: fission, url: %q, credentials: {file: login}", server.URL))
	project["login"] = secret
	s := testbed.Up(t, project.Dir(t))
	load := s.StartLoad(call{Target: "f?sleep=20ms", Tag: "fronted"}, call{Target: "f?sleep=20ms", Tag: "direct"})
	time.Sleep(p.TokenLife + time.Second)
	replies := load.Stop()
	testbed.MustAllSucceed(t, replies)
	if n := logins.Load(); n < 4 || n > int64(len(replies)/2) {
		t.Errorf("%d logins for %d calls", n, len(replies))
	}
}

func TestRejectedCredentialsAreAProblem(t *testing.T) {
	t.Parallel()
	for kind, affected := range map[spec.PlatformKind][]string{
		spec.OpenWhisk: {"direct", "fronted"}, spec.Fission: {"direct", "fronted"}, spec.OpenFaaS: {"fronted"},
	} {
		t.Run(string(kind), func(t *testing.T) {
			url := servePlatform(t, &fakefaas.Platform{Kind: kind, Secret: "user:right"}, testbed.NewWitness(t))
			project := bothWays(fmt.Sprintf("kind: %s, url: %q, credentials: {file: auth}", kind, url))
			project["auth"] = "user:wrong"
			s := testbed.Up(t, project.Dir(t))
			named := func() (workers []string) {
				for _, p := range s.Status().ProblemDetails {
					if p.Kind == admin.ProblemCredentials {
						workers = append(workers, strings.TrimPrefix(p.Subject, "worker "))
					}
				}
				slices.Sort(workers)
				return workers
			}
			for _, worker := range affected {
				if kind == spec.OpenFaaS {
					// Its calls need none.
					s.MustCall("f", worker)
				} else if reply := s.MustFailWith(call{Target: "f", Tag: worker}, wire.NoWorker); !strings.Contains(
					reply.Body, "rejects the credentials") {
					t.Error(reply)
				}
			}
			testbed.Await(t, "the problems", func() bool { return slices.Equal(named(), affected) })
			s.Tappet("status", "--check").MustFail(t, 1, "the credentials")
			files{"auth": "user:right"}.WriteTo(t, s.Dir)
			testbed.Await(t, "them to clear", func() bool {
				return s.Do(call{Target: "f", Tag: "fronted"}).OK() && s.Do(call{Target: "f", Tag: "direct"}).OK() &&
					named() == nil
			})
		})
	}
}

// The worst moment for a platform to close an idle connection is just as a call arrives, so this one waits for that.
func TestPlatformThatClosesIdleConnections(t *testing.T) {
	t.Parallel()
	w := testbed.NewWitness(t)
	var lastUsed sync.Map
	server := httptest.NewServer(http.HandlerFunc(func(reply http.ResponseWriter, r *http.Request) {
		if last, used := lastUsed.Swap(r.RemoteAddr, time.Now()); used && time.Since(last.(time.Time)) > 2*time.Second {
			panic(http.ErrAbortHandler)
		}
		w.ServeHTTP(reply, r)
	}))
	defer server.Close()
	s := testbed.Up(t, bothWays(fmt.Sprintf("kind: http, url: %q", server.URL)).Dir(t))
	for range 2 {
		s.MustCall("f", "fronted")
		s.MustCall("f", "direct")
		time.Sleep(2100 * time.Millisecond)
	}
}

// startForwardProxy returns a real proxy, and its URL with its password.
func startForwardProxy(t *testing.T) (*testbed.Process, string) {
	address := testbed.FreeAddress(t)
	_, port, _ := net.SplitHostPort(address)
	dir := files{"conf": "Listen 127.0.0.1\nPort " + port + "\nBasicAuth user secret\nLogLevel Connect\n"}.Dir(t)
	proxy := testbed.Start(t, exec.Command(testbed.Need(t, "tinyproxy"), "-d", "-c", filepath.Join(dir, "conf")))
	awaitListening(t, address)
	return proxy, "http://user:secret@" + address
}

// notLoopback gives this machine's address in a form that is not exempt from proxies.
func notLoopback(text string) string { return strings.Replace(text, "127.0.0.1", "0.0.0.0", 1) }

func TestCallsGoThroughAForwardProxy(t *testing.T) {
	t.Parallel()
	proxy, proxyURL := startForwardProxy(t)
	p := &fakefaas.Platform{Kind: spec.PlainHTTP}
	w := testbed.NewWitness(t)
	w.HandleFunc("/echo", echo)
	plain, exempt := notLoopback(servePlatform(t, p, w)), notLoopback(servePlatform(t, p, w))
	secured := httptest.NewUnstartedServer(p)
	secured.Config.ErrorLog = testbed.Quiet
	secured.StartTLS()
	defer secured.Close()
	project := files{
		"ca.pem": string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: secured.Certificate().Raw})),
		"tappet.yaml": fmt.Sprintf(`
version: 1
functions: {f: {platform: true}}
workers:
  plain: {platform: {kind: http, url: %q}}
  hosted: {platform: {kind: http, url: %[1]q, host: "{name}.fn"}}
  secured: {platform: {kind: http, url: %q, ca: ca.pem, server_name: example.com}}
  exempt: {platform: {kind: http, url: %q}}
  direct: {direct: true, platform: {kind: http, url: %[1]q}}
`, plain, notLoopback(secured.URL), exempt),
	}
	labels := []string{"plain", "hosted", "secured", "exempt"}
	for _, label := range labels {
		project["policy.yaml"] += only(label, label)
	}
	hostOf := func(url string) string { return url[strings.LastIndex(url, "/")+1:] }
	env := []string{"HTTP_PROXY=" + proxyURL, "HTTPS_PROXY=" + proxyURL, "NO_PROXY=" + hostOf(exempt)}
	s := testbed.UpWith(t, project.Dir(t), env...)
	for _, label := range labels {
		seen := seenBy(t, s.Do(call{Target: "f/echo", Tag: label}))
		if seen.Header.Get("Proxy-Authorization") != "" || (seen.Header.Get("Via") != "") != (label == "plain") {
			t.Errorf("%s saw %v", label, seen.Header)
		}
	}
	tappet := func(args ...string) testbed.Result {
		cmd := testbed.Command(t, args...)
		cmd.Env = append(cmd.Env, env...)
		return testbed.Run(t, cmd)
	}
	tappet("invoke", "f", "--tag", "exempt",
		"--admin", notLoopback(s.AdminAddress), "--gateway", notLoopback("http://"+s.Address)).Must(t)
	tappet("status", "--admin", notLoopback(s.AdminAddress)).Must(t)
	for _, request := range []string{
		"CONNECT " + hostOf(plain), "CONNECT " + notLoopback(hostOf(secured.URL)),
		notLoopback("http://" + s.AdminAddress), notLoopback("http://" + s.Address),
	} {
		proxy.AwaitLine(0, request)
	}
	if log := strings.Join(proxy.Lines(), "\n"); strings.Contains(log, hostOf(exempt)) {
		t.Errorf("the proxy saw what NO_PROXY lists:\n%s", log)
	}
	tappet("check", s.Dir).MustFail(t, 0, "Envoy will call "+hostOf(plain)+" without the proxy")
}
