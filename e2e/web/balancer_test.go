package web

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"os/exec"
	"runtime"
	"strings"
	"syscall"
	"testing"

	"tappet/internal/protocol/wire"
	"tappet/internal/spec"
	"tappet/internal/testbed"
)

// from is a caller at another address of loopback, which says the text first on each connection.
func from(t *testing.T, ip, address, first string) *testbed.Gateway {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux has many addresses on loopback")
	}
	g := testbed.NewGateway(t, address)
	g.Transport.DialContext = func(ctx context.Context, _, _ string) (net.Conn, error) {
		conn, err := (&net.Dialer{LocalAddr: &net.TCPAddr{IP: net.ParseIP(ip)}}).DialContext(ctx, "tcp", address)
		if err == nil {
			fmt.Fprint(conn, first)
		}
		return conn, err
	}
	return g
}

func claims(t *testing.T, g *testbed.Gateway, header http.Header) string {
	t.Helper()
	got := seenIn(t, g.Do(call{Target: "f/echo/", Header: header})).Header
	var values []string
	for _, name := range []string{"X-Forwarded-For", "X-Forwarded-Proto", "X-Forwarded-Prefix", "X-Real-Ip"} {
		values = append(values, got[name]...)
	}
	return strings.Join(values, " ")
}

func TestTrustedProxies(t *testing.T) {
	t.Parallel()
	s, _ := up(t, `
functions: {f: {url: URL}}
gateway: {trusted_proxies: [127.0.0.2, 10.1.0.0/17, "2001:db8:8000::/33"]}`)
	proxy, stranger := from(t, "127.0.0.2", s.Address, ""), from(t, "127.0.0.3", s.Address, "")
	for sent, want := range map[string]string{
		"":                                    "",
		"192.0.2.1":                           "192.0.2.1",
		"198.51.100.9, 192.0.2.1":             "192.0.2.1",
		"10.1.0.1, 192.0.2.1, 10.1.127.255":   "192.0.2.1,10.1.127.255",
		"192.0.2.1, 10.1.128.0":               "10.1.128.0",
		"192.0.2.1:4711":                      "192.0.2.1",
		"192.0.2.1, ::ffff:10.1.0.1":          "192.0.2.1,::ffff:10.1.0.1",
		"[2001:db8::1]:443, 2001:db8:8000::1": "2001:db8::1,2001:db8:8000::1",
		"192.0.2.1, 2001:db8:7fff::1":         "2001:db8:7fff::1",
		"192.0.2.1, unknown":                  "",
		"192.0.2.1, 10.1.0.256":               "",
		`192.0.2.1, "x", 1::2::3`:             "",
	} {
		if got := claims(t, proxy, http.Header{"X-Forwarded-For": {sent}}); got != strings.TrimPrefix(
			want+",127.0.0.2 http /function/f",
			",",
		) {
			t.Errorf("%q gives %q, want %q", sent, got, want)
		}
	}
	all := http.Header{
		"X-Forwarded-For": {"192.0.2.1"}, "X-Forwarded-Proto": {"https"}, "X-Forwarded-Prefix": {"/outer/"},
		"X-Real-Ip": {"192.0.2.1"}, "X-Tappet-Client": {"192.0.2.1"}, "X-Tappet-Scheme": {"https"},
	}
	for _, expect := range []string{"", "100-continue"} {
		all.Set("Expect", expect)
		if got := claims(t, proxy, all); got != "192.0.2.1,127.0.0.2 https /outer/function/f 192.0.2.1" {
			t.Errorf("a trusted proxy gives %q", got)
		}
		if got := claims(t, stranger, all); got != "127.0.0.3 http /function/f" {
			t.Errorf("a stranger gives %q", got)
		}
	}
}

const nginxConfig = `daemon off; master_process off; pid nginx.pid; events {}
http {
  access_log off;
  client_body_temp_path t; proxy_temp_path t; fastcgi_temp_path t; uwsgi_temp_path t; scgi_temp_path t;
  server {
    listen %s;
    location / {
      proxy_pass http://%s;
      proxy_bind 127.0.0.2;
      proxy_http_version 1.1;
      proxy_set_header X-Forwarded-For $proxy_add_x_forwarded_for;
    }
  }
}`

func TestEachClientBehindNginxHasItsOwnRate(t *testing.T) {
	t.Parallel()
	nginx := testbed.Need(t, "nginx")
	s, _ := up(t, `
functions: {f: {url: URL}}
gateway: {trusted_proxies: 127.0.0.2, rate_limits: {rate: 2/h, per: caller}}`)
	front := testbed.FreeAddress(t)
	dir := files{"nginx.conf": fmt.Sprintf(nginxConfig, front, s.Address)}.Dir(t)
	testbed.Start(t, exec.Command(nginx, "-p", dir, "-e", "stderr", "-c", "nginx.conf"))
	first := from(t, "127.0.0.11", front, "")
	testbed.Await(t, "nginx to listen", func() bool { return first.Do(call{Target: "f"}).OK() })
	first.MustCall("f", "")
	forged := call{Target: "f", Header: http.Header{"X-Forwarded-For": {"192.0.2.1"}}}
	first.MustFailWith(forged, wire.RateLimited)
	from(t, "127.0.0.11", s.Address, "").MustFailWith(forged, wire.RateLimited)
	from(t, "127.0.0.12", front, "").MustCall("f", "")
}

func TestProxyProtocol(t *testing.T) {
	t.Parallel()
	const (
		version1 = "PROXY TCP6 2001:db8::1 2001:db8::2 4711 80\r\n"
		version2 = "\r\n\r\n\x00\r\nQUIT\n\x21\x11\x00\x0c\xc0\x00\x02\x01\xc0\x00\x02\x02\x12\x67\x00\x50"
		config   = "functions: {f: {url: URL}}\n"
	)
	s, w := up(t, config, "--proxy-protocol")
	from(t, "127.0.0.2", s.Address, version1).MustFailWith(call{Target: "f"}, wire.Forbidden)
	s.Save(project(w, config+"gateway: {trusted_proxies: 127.0.0.2}"))
	// Such a balancer passes the client's own headers on unread.
	forged := http.Header{"X-Forwarded-For": {"198.51.100.9"}, "X-Forwarded-Proto": {"https"}}
	for first, want := range map[string]string{version1: "2001:db8::1", version2: "192.0.2.1"} {
		if got := claims(t, from(t, "127.0.0.2", s.Address, first), forged); got != want+" http /function/f" {
			t.Errorf("%q gives %q", first, got)
		}
		reply := from(t, "127.0.0.3", s.Address, first).MustFailWith(call{Target: "f"}, wire.Forbidden)
		if !strings.Contains(reply.Body, "127.0.0.3 sent a PROXY header") || len(w.Runs(reply.ID)) > 0 {
			t.Error(reply)
		}
	}
	from(t, "127.0.0.3", s.Address, "").MustCall("f", "")
}

func TestHealthFailsBeforeADrain(t *testing.T) {
	t.Parallel()
	const config = `
functions: {f: {url: URL}, "*": {}}
gateway: {health: /healthz, keys: {web: {file: web.key}}, routes: {path: /, function: f}}`
	cluster, w := testbed.NewCluster(t), testbed.NewWitness(t)
	control := cluster.Control("control")
	cluster.Worker(spec.Profile{Label: "w"})
	asked := cluster.Gateway("asked", "", "--health-delay", "1h")
	unasked := cluster.Gateway("unasked", "", "--health-delay", "1h")
	control.Apply(project(w, config))
	control.AwaitHealthy("w", "asked", "unasked")
	health := func(method, path string) testbed.Reply {
		return asked.Send(request(t, method, "http://"+asked.Gateway.Address+path, nil))
	}
	for _, method := range []string{"GET", "HEAD", "OPTIONS"} {
		if reply := health(method, "/healthz?a"); !reply.OK() || reply.Worker != "" {
			t.Error(reply)
		}
	}
	if reply := health("GET", "/healthz/more"); reply.Code != wire.Unauthenticated.Code {
		t.Error(reply)
	}
	unasked.Terminate()

	load := asked.StartLoad(call{Target: "f", Header: withKey(webKey)}, call{Target: "f", Header: withKey(webKey)})
	asked.Signal(syscall.SIGTERM)
	testbed.Await(t, "the health path to fail", func() bool { return health("GET", "/healthz").Status == 503 })
	control.Apply(project(w, strings.Replace(config, `"*": {}`, "new: {url: URL}", 1)))
	newcomer := testbed.NewGateway(t, asked.Gateway.Address)
	if reply := newcomer.Do(call{Target: "new", Header: withKey(webKey)}); !reply.OK() {
		t.Error(reply)
	}
	load.AwaitMore(100)
	testbed.MustAllSucceed(t, load.Stop())
	asked.Signal(syscall.SIGINT)
	testbed.Await(t, "a second signal to end it", asked.Ended)
}

func TestCallsPerCaller(t *testing.T) {
	t.Parallel()
	const config = "functions: {f: {url: URL}}\ngateway: {calls_per_caller: 2, trusted_proxies: 127.0.0.1%s}"
	s, w := up(t, "functions: {f: {url: URL}}\ngateway: {calls_per_caller: 2}")
	second := from(t, "127.0.0.2", s.Address, "")
	w.HandleFunc("/trailer", func(reply http.ResponseWriter, _ *http.Request) {
		_ = http.NewResponseController(reply).Flush()
		reply.Header().Set(http.TrailerPrefix+"X-End", "yes")
	})
	limited := func(one, another http.Header) {
		t.Helper()
		ctx, hangUp := context.WithCancel(t.Context())
		defer hangUp()
		for range 2 {
			go s.Send(s.Request(ctx, call{Target: "f?hold", Header: one}))
		}
		testbed.Await(t, "two calls to run", func() bool {
			running, _ := w.Running("local")
			return running == 2
		})
		reply := s.MustFailWith(call{Target: "f", Header: one}, wire.RateLimited)
		if !strings.Contains(reply.Body, "calls_per_caller") || len(w.Runs(reply.ID)) > 0 {
			t.Error(reply)
		}
		if reply := second.Do(call{Target: "f/trailer", Header: another}); reply.Trailer.Get("X-End") != "yes" {
			t.Error(reply)
		}
		hangUp()
		testbed.Await(t, "the count to fall", func() bool {
			running, _ := w.Running("local")
			return running == 0 && s.Do(call{Target: "f", Header: one}).OK()
		})
	}
	limited(nil, nil)
	limited(http.Header{"Expect": {"100-continue"}}, http.Header{"Expect": {"100-continue"}})
	s.Save(project(w, fmt.Sprintf(config, "")))
	second = s.Gateway
	limited(http.Header{"X-Forwarded-For": {"192.0.2.1"}}, http.Header{"X-Forwarded-For": {"192.0.2.2"}})
	s.Save(project(w, fmt.Sprintf(config, ", keys: {web: {file: web.key}, other: {file: other.key}}")))
	limited(withKey(webKey), withKey(otherKey))
	for range 100 {
		if reply := s.Do(call{Target: "f/trailer", Header: withKey(webKey)}); !reply.OK() {
			t.Fatal(reply)
		}
	}
}
