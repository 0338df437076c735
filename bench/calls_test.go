package bench

import (
	"fmt"
	"net"
	"os/exec"
	"testing"
	"time"

	"tappet/internal/testbed"
)

func startHello(b *testing.B) string {
	address := testbed.FreeAddress(b)
	serve(b, address, exec.Command(testbed.Build(b, "bench/testdata/hello"), address))
	return address
}

func startReverseProxy(b *testing.B, upstream string) string {
	address := testbed.FreeAddress(b)
	serve(b, address, exec.Command(testbed.Build(b, "bench/testdata/reverseproxy"), address, upstream))
	return address
}

// plainEnvoy has one route, and leaves out the work that Tappet's gateway leaves out too.
const plainEnvoy = `
stats_config: {stats_matcher: {reject_all: true}}
static_resources:
  listeners:
    - address: {socket_address: {address: 127.0.0.1, port_value: %s}}
      filter_chains:
        - filters:
            - name: http
              typed_config:
                "@type": type.googleapis.com/envoy.extensions.filters.network.http_connection_manager.v3.HttpConnectionManager
                stat_prefix: plain
                use_remote_address: true
                generate_request_id: false
                route_config: {virtual_hosts: [{name: all, domains: ["*"], routes: [{match: {prefix: /}, route: {cluster: upstream}}]}]}
                http_filters:
                  - name: router
                    typed_config: {"@type": type.googleapis.com/envoy.extensions.filters.http.router.v3.Router, dynamic_stats: false}
  clusters:
    - name: upstream
      load_assignment:
        cluster_name: upstream
        endpoints: [{lb_endpoints: [{endpoint: {address: {socket_address: {address: 127.0.0.1, port_value: %s}}}}]}]
`

func startPlainEnvoy(b *testing.B, upstream string) side {
	address := testbed.FreeAddress(b)
	_, port, _ := net.SplitHostPort(address)
	_, upstreamPort, _ := net.SplitHostPort(upstream)
	envoy := serve(b, address, exec.Command(testbed.Envoy(b), "--disable-hot-restart", "--log-level", "error", "--config-yaml", fmt.Sprintf(plainEnvoy, port, upstreamPort)))
	return side{"plain Envoy, reverse proxy", "http://" + address + "/function/f", []string{"x-tapp-tag: t"}, envoy.Pid()}
}

func project(function, first string) testbed.Files {
	return testbed.Files{
		"tappet.yaml": fmt.Sprintf("{version: 1, workers: {a: {}, b: {}}, functions: {f: {url: \"http://%s\"}}}", function),
		"policy.yaml": fmt.Sprintf("- t:\n    - workers: [%s]\n      invalidate: max_concurrent_invocations 100\n    - workers: [{set: }]\n  followup: fail\n", first),
	}
}

func BenchmarkGatewayToFunction(b *testing.B) {
	function := startHello(b)
	s := testbed.Up(b, project(function, "a").Dir(b))
	tappet := side{"Tappet", "http://" + s.Address + "/function/f", []string{"x-tapp-tag: t"}, testbed.EnvoyOf(b, s.Member("gateway").Pid)}
	f := compare(b, tappet, startPlainEnvoy(b, startReverseProxy(b, function)))
	b.ReportMetric(f[0].rate/f[1].rate, "x-calls/s")
	b.ReportMetric(f[0].p50/f[1].p50, "x-p50")
	b.ReportMetric(f[0].p99/f[1].p99, "x-p99")
	b.ReportMetric(f[0].envoyCPU/f[1].envoyCPU, "x-envoy-cpu")
}

func BenchmarkInvokerAlone(b *testing.B) {
	function := startHello(b)
	s := testbed.Up(b, project(function, "a").Dir(b))
	offer := []string{"x-tappet-offer: worker=a&calls=100", "x-tappet-tag: t"}
	f := compare(b,
		side{name: "invoker", url: "http://" + s.Member("a").Address + "/function/f", headers: offer},
		side{name: "reverse proxy", url: "http://" + startReverseProxy(b, function) + "/function/f", headers: offer})
	b.ReportMetric(f[0].rate/f[1].rate, "x-calls/s")
}

// BenchmarkSaveToFirstCall includes the pause in which "up" makes sure that a save is complete.
func BenchmarkSaveToFirstCall(b *testing.B) {
	function := startHello(b)
	s := testbed.Up(b, project(function, "a").Dir(b))
	var saves, calls []float64
	for i := range 10 * *turns {
		worker := []string{"b", "a"}[i%2]
		began := time.Now()
		testbed.Files{"policy.yaml": project(function, worker)["policy.yaml"]}.WriteTo(b, s.Dir)
		for followed := false; !followed; {
			called := time.Now()
			followed = s.MustCall("f", "t").Worker == worker
			calls = append(calls, time.Since(called).Seconds())
		}
		saves = append(saves, time.Since(began).Seconds())
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(1000*median(saves), "ms")
	b.ReportMetric(median(saves)/median(calls), "x-one-call")
}
