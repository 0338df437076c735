package bench

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"os/exec"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"

	"tappet/internal/testbed"
)

// balancerLimit is the max_concurrent_invocations of startTappet's first block.
const balancerLimit = 100

// backends are where a balancer sends calls: those with the tag "t" to the primary, or to the backup while that is
// down or at its limit, and all others to untagged.
type backends struct{ primary, backup, untagged string }

// haproxyConfig needs use-server, since by itself HAProxy queues at maxconn and keeps a backup for failures.
const haproxyConfig = `
defaults
  mode http
  timeout connect 3s
  timeout client 5m
  timeout server 5m
  option forwardfor
  option redispatch
  http-reuse always
frontend calls
  bind %[1]s
  use_backend tagged if { req.hdr(x-tapp-tag) -m str t }
  default_backend untagged
backend tagged
  use-server backup if { srv_conn(tagged/primary) ge %[5]d }
  server primary %[2]s maxconn %[5]d check inter 1s
  server backup %[3]s backup
backend untagged
  server untagged %[4]s
`

func startHAProxy(b *testing.B, to backends) (address string, pid int) {
	address = testbed.FreeAddress(b)
	config := fmt.Sprintf(haproxyConfig, address, to.primary, to.backup, to.untagged, balancerLimit)
	path := filepath.Join(testbed.Files{"haproxy.cfg": config}.Dir(b), "haproxy.cfg")
	return address, serve(b, address, exec.Command(testbed.Need(b, "haproxy"), "-db", "-f", path)).Pid()
}

// traefikConfig fails over on the 429 with which inFlightReq turns a call away.
const traefikConfig = `
http:
  routers:
    tagged: {rule: 'Header("x-tapp-tag", "t")', priority: 2, service: tagged}
    untagged: {rule: 'PathPrefix("/")', priority: 1, service: untagged}
  middlewares:
    limit: {inFlightReq: {amount: %[4]d}}
  services:
    tagged: {failover: {service: primary, fallback: backup, errors: {status: ["429"]}}}
    primary:
      middlewares: [limit]
      loadBalancer: {servers: [{url: "http://%[1]s"}], healthCheck: {path: /, interval: 1s}}
    backup: {loadBalancer: {servers: [{url: "http://%[2]s"}]}}
    untagged: {loadBalancer: {servers: [{url: "http://%[3]s"}]}}
`

func startTraefik(b *testing.B, to backends) (address string, pid int) {
	address = testbed.FreeAddress(b)
	config := fmt.Sprintf(traefikConfig, to.primary, to.backup, to.untagged, balancerLimit)
	path := filepath.Join(testbed.Files{"routes.yaml": config}.Dir(b), "routes.yaml")
	cmd := exec.Command(testbed.FromCondaForge(b, "traefik", "3.7"),
		"--entrypoints.calls.address="+address, "--providers.file.filename="+path,
		"--global.checknewversion=false", "--global.sendanonymoususage=false")
	return address, serve(b, address, cmd).Pid()
}

// standIn answers with its name. It holds a call with ?hold until the caller hangs up.
type standIn struct {
	http.Server
	held atomic.Int64
}

func startStandIn(b *testing.B, address, name string) *standIn {
	listener, err := net.Listen("tcp", address)
	testbed.Must(b, err)
	s := new(standIn)
	s.Handler = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Query().Has("hold") {
			s.held.Add(1)
			<-r.Context().Done()
		}
		_, _ = io.WriteString(w, name)
	})
	b.Cleanup(func() { _ = s.Close() })
	go func() { _ = s.Serve(listener) }()
	return s
}

func awaitAnswer(b *testing.B, balancer *testbed.Gateway, tag, want string) {
	testbed.Await(b, fmt.Sprintf("%s to answer the tag %q with %q", balancer.Address, tag, want), func() bool {
		return balancer.Do(testbed.Call{Target: "f", Tag: tag}).Body == want
	})
}

// checkBalancer ends the benchmark unless the balancer does what backends says. It leaves the primary down.
func checkBalancer(b *testing.B, balancer *testbed.Gateway, to backends) {
	primary := startStandIn(b, to.primary, "primary")
	awaitAnswer(b, balancer, "t", "primary")
	awaitAnswer(b, balancer, "", "untagged")
	awaitAnswer(b, balancer, "other", "untagged")
	var holders sync.WaitGroup
	for held := range int64(balancerLimit) {
		holders.Go(func() { balancer.Do(testbed.Call{Target: "f?hold", Tag: "t"}) })
		testbed.Await(b, "the primary to take a call below its limit", func() bool { return primary.held.Load() > held })
	}
	if reply := balancer.Do(testbed.Call{Target: "f", Tag: "t"}); reply.Body != "backup" {
		b.Fatalf("past the limit, %s answered %s", balancer.Address, reply)
	}
	testbed.Must(b, primary.Close())
	// Until the held calls have failed, it is the limit that leads to the backup.
	holders.Wait()
	awaitAnswer(b, balancer, "t", "backup")
}

// BenchmarkBalancers shows what exact placement costs. A balancer calls the function itself, and counts only its own
// calls. Tappet's CPU is that of all its processes.
func BenchmarkBalancers(b *testing.B) {
	to := backends{testbed.FreeAddress(b), testbed.FreeAddress(b), testbed.FreeAddress(b)}
	startStandIn(b, to.backup, "backup")
	startStandIn(b, to.untagged, "untagged")
	names := []string{"HAProxy", "Traefik"}
	var balancers []*testbed.Gateway
	var sides []side
	for _, start := range []func(*testing.B, backends) (string, int){startHAProxy, startTraefik} {
		address, pid := start(b, to)
		balancer := testbed.NewGateway(b, address)
		checkBalancer(b, balancer, to)
		balancers = append(balancers, balancer)
		sides = append(sides, side{url: callURL(address), headers: []string{"x-tapp-tag: t"}, others: []int{pid}})
	}
	startHelloAt(b, to.primary)
	for _, balancer := range balancers {
		awaitAnswer(b, balancer, "t", "hello\n")
	}
	system := upWithTwoWorkers(b, testbed.Up, to.primary)
	tappet := side{
		url:     callURL(system.Address),
		headers: []string{"x-tapp-tag: t"},
		others:  append(testbed.Descendants(system.Pid()), system.Pid()),
	}

	const mostTurns = 11
	f := compareIn(b, min(*turns, mostTurns), append(sides, tappet)...)
	ours := f[len(sides)]
	for i, name := range names {
		record(b, "Calls a second, beside "+name, "%s", ours.rateTo(f[i]))
		record(b, "Latency at p99, beside "+name, "%s", ours.p99To(f[i]))
		record(b, "CPU of all proxying processes per call, beside "+name, "%s", ours.cpuTo(f[i]))
	}
}
