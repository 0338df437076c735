package bench

import (
	"fmt"
	"net"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"tappet/internal/testbed"
)

func startHello(b *testing.B) string {
	address := testbed.FreeAddress(b)
	startHelloAt(b, address)
	return address
}

func startHelloAt(b *testing.B, address string) {
	serve(b, address, exec.Command(testbed.Build(b, "bench/testdata/hello"), address))
}

func startReverseProxy(b *testing.B, upstream string) string {
	address := testbed.FreeAddress(b)
	serve(b, address, exec.Command(testbed.Build(b, "bench/testdata/reverseproxy"), address, upstream))
	return address
}

const nginxConfig = `daemon off; worker_processes auto; pid nginx.pid; error_log stderr; events {}
http {
  access_log off; keepalive_requests 1000000;
  client_body_temp_path temp; proxy_temp_path temp; fastcgi_temp_path temp; uwsgi_temp_path temp; scgi_temp_path temp;
  upstream function { server %s; keepalive 100; keepalive_requests 1000000; }
  server { listen %s; location / { proxy_pass http://function; proxy_http_version 1.1; proxy_set_header Connection ""; } }
}`

func startNginx(b *testing.B, upstream string) string {
	address := testbed.FreeAddress(b)
	dir := testbed.Files{"nginx.conf": fmt.Sprintf(nginxConfig, upstream, address)}.Dir(b)
	serve(b, address,
		exec.Command(testbed.Need(b, "nginx"), "-p", dir, "-e", "stderr", "-c", filepath.Join(dir, "nginx.conf")))
	return address
}

// envoyConfig has one route, and no statistics or request ids.
// Its blanks are for the ports, and for what leads to the upstream.
const envoyConfig = `
stats_config: {stats_matcher: {reject_all: true}}
static_resources:
  listeners:
    - address: {socket_address: {address: 127.0.0.1, port_value: %[1]s}}
      filter_chains:
        - filters:
            - name: http
              typed_config:
                "@type": type.googleapis.com/envoy.extensions.filters.network.http_connection_manager.v3.HttpConnectionManager
                stat_prefix: plain
                use_remote_address: true
                generate_request_id: false
                route_config: {virtual_hosts: [{name: all, domains: ["*"], routes: [{match: {prefix: /}, route: %[3]s}]}]}
                http_filters:
                  - name: router
                    typed_config: {"@type": type.googleapis.com/envoy.extensions.filters.http.router.v3.Router, dynamic_stats: false, upstream_http_filters: [%[4]s]}
  clusters:
    - name: upstream
      load_assignment:
        cluster_name: upstream
        endpoints:
          - lb_endpoints:
              - endpoint: {address: {socket_address: {address: 127.0.0.1, port_value: %[2]s}}}
                metadata: {filter_metadata: {tappet: {offer: "worker=a&calls=100"}}}
    - name: walk
      lb_policy: CLUSTER_PROVIDED
      cluster_type:
        name: envoy.clusters.composite
        typed_config: {"@type": type.googleapis.com/envoy.extensions.clusters.composite.v3.ClusterConfig, clusters: [{name: upstream}]}
`

// envoyWay is how an Envoy of envoyConfig reaches its upstream.
type envoyWay struct{ route, filters string }

var (
	plainRoute = envoyWay{route: "{cluster: upstream}"}
	// bareOffer is the least that can offer a call to one worker after another.
	bareOffer = envoyWay{
		`{cluster: walk, retry_policy: {retry_on: "connect-failure,retriable-headers", retriable_headers: [{name: x-tappet-refused, present_match: true}], retry_host_predicate: [
		  {name: untried, typed_config: {"@type": type.googleapis.com/envoy.extensions.retry.host.previous_hosts.v3.PreviousHostsPredicate}}]}}`,
		`{name: offer, typed_config: {"@type": type.googleapis.com/envoy.extensions.filters.http.header_mutation.v3.HeaderMutation,
		  mutations: {request_mutations: [{append: {header: {key: x-tappet-offer, value: "%UPSTREAM_METADATA(tappet:offer)%"}}}]}}},
		 {name: codec, typed_config: {"@type": type.googleapis.com/envoy.extensions.filters.http.upstream_codec.v3.UpstreamCodec}}`,
	}
)

func startEnvoy(b *testing.B, way envoyWay, upstream string, headers ...string) side {
	address := testbed.FreeAddress(b)
	_, port, _ := net.SplitHostPort(address)
	_, upstreamPort, _ := net.SplitHostPort(upstream)
	oneLine := func(text string) string { return strings.Join(strings.Fields(text), " ") }
	config := fmt.Sprintf(envoyConfig, port, upstreamPort, oneLine(way.route), oneLine(way.filters))
	envoy := serve(b, address,
		exec.Command(testbed.Envoy(b), "--disable-hot-restart", "--log-level", "error", "--config-yaml", config))
	return side{url: callURL(address), headers: append(headers, "x-tapp-tag: t"), envoy: envoy.Pid()}
}
