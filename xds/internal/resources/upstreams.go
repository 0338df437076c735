package resources

import (
	"cmp"
	"net"
	"net/url"
	"strconv"
	"strings"
	"time"

	clusterv3 "github.com/envoyproxy/go-control-plane/envoy/config/cluster/v3"
	corev3 "github.com/envoyproxy/go-control-plane/envoy/config/core/v3"
	endpointv3 "github.com/envoyproxy/go-control-plane/envoy/config/endpoint/v3"
	tlsv3 "github.com/envoyproxy/go-control-plane/envoy/extensions/transport_sockets/tls/v3"
	typev3 "github.com/envoyproxy/go-control-plane/envoy/type/v3"
	"google.golang.org/protobuf/types/known/durationpb"

	"tappet/internal/protocol/node"
	"tappet/internal/spec"
	"tappet/xds/internal/model"
)

// upstreamCluster takes a URL that has been checked.
func upstreamCluster(name string, upstream model.Upstream, proxy node.Proxy) Resource {
	u, _ := url.Parse(upstream.URL)
	port, _ := strconv.Atoi(cmp.Or(u.Port(), map[string]string{"http": "80", "https": "443"}[u.Scheme]))
	cluster := &clusterv3.Cluster{
		Name:                          name,
		ClusterDiscoveryType:          &clusterv3.Cluster_Type{Type: clusterv3.Cluster_STRICT_DNS},
		DnsLookupFamily:               clusterv3.Cluster_V4_PREFERRED,
		ConnectTimeout:                durationpb.New(connectTimeout),
		CircuitBreakers:               noBreakers(),
		CommonLbConfig:                noPanicMode(),
		TypedExtensionProtocolOptions: http1Upstream(cmp.Or(upstream.KeepAlive, spec.DefaultKeepAlive)),
		LoadAssignment: assignment(
			name,
			[]*endpointv3.LbEndpoint{{HostIdentifier: &endpointv3.LbEndpoint_Endpoint{Endpoint: &endpointv3.Endpoint{
				Address: hostAddress(u.Hostname(), port),
			}}}},
		),
	}
	if upstream.Timeout > 0 {
		options := http1Options(cmp.Or(upstream.KeepAlive, spec.DefaultKeepAlive))
		options.CommonHttpProtocolOptions.MaxStreamDuration = durationpb.New(upstream.Timeout)
		cluster.TypedExtensionProtocolOptions = filterConfigs{protocolOptions: typed(options)}
	}
	if upstream.HTTP2 {
		cluster.TypedExtensionProtocolOptions = http2Upstream(&corev3.Http2ProtocolOptions{
			InitialStreamWindowSize: uint32Of(callerWindow), InitialConnectionWindowSize: uint32Of(1<<31 - 1),
		})
	}
	detectSilence(cluster, proxy)
	if upstream.Health != "" {
		if upstream.HTTP2 {
			// A path would be asked in HTTP/1.1, on a connection that has agreed on HTTP/2.
			upstream.Health = spec.TCPHealth
		}
		cluster.HealthChecks = []*corev3.HealthCheck{healthCheck(u, upstream.Health)}
		// Otherwise an address that DNS has dropped is used for as long as its health check passes.
		cluster.IgnoreHealthOnHostRemoval = true
	}
	if upstream.Ejects {
		cluster.OutlierDetection = ejectUnreachable()
	}
	if u.Scheme == "https" {
		cluster.TransportSocket = serverTLS(cmp.Or(upstream.ServerName, u.Hostname()), upstream, proxy)
	}
	return pack(name, cluster)
}

func healthCheck(base *url.URL, health string) *corev3.HealthCheck {
	every := durationpb.New(time.Second)
	check := &corev3.HealthCheck{
		Timeout:            durationpb.New(connectTimeout),
		Interval:           every,
		NoTrafficInterval:  every,
		UnhealthyThreshold: uint32Of(2),
		HealthyThreshold:   uint32Of(1),
		HealthChecker:      &corev3.HealthCheck_TcpHealthCheck_{TcpHealthCheck: &corev3.HealthCheck_TcpHealthCheck{}},
	}
	if health != spec.TCPHealth {
		check.HealthChecker = &corev3.HealthCheck_HttpHealthCheck_{HttpHealthCheck: &corev3.HealthCheck_HttpHealthCheck{
			Host:             base.Host,
			Path:             strings.TrimSuffix(base.EscapedPath(), "/") + health,
			ExpectedStatuses: []*typev3.Int64Range{{Start: 200, End: 300}},
		}}
	}
	return check
}

func serverTLS(name string, upstream model.Upstream, proxy node.Proxy) *corev3.TransportSocket {
	san, sni := tlsv3.SubjectAltNameMatcher_DNS, name
	if net.ParseIP(name) != nil {
		san, sni = tlsv3.SubjectAltNameMatcher_IP_ADDRESS, ""
	}
	validation := &tlsv3.CertificateValidationContext{VerifyCertificateHash: upstream.Fingerprints}
	if len(upstream.Fingerprints) == 0 {
		validation.TrustedCa = trustedCA(upstream.CA, proxy)
		validation.MatchTypedSubjectAltNames = []*tlsv3.SubjectAltNameMatcher{{SanType: san, Matcher: exactly(name)}}
	}
	var protocols []string
	if upstream.HTTP2 {
		protocols = []string{"h2"}
	}
	return tlsSocket(&tlsv3.UpstreamTlsContext{Sni: sni, CommonTlsContext: &tlsv3.CommonTlsContext{
		AlpnProtocols:         protocols,
		TlsParams:             &tlsv3.TlsParameters{TlsMaximumProtocolVersion: tlsv3.TlsParameters_TLSv1_3},
		ValidationContextType: &tlsv3.CommonTlsContext_ValidationContext{ValidationContext: validation},
	}})
}

func trustedCA(ca string, proxy node.Proxy) *corev3.DataSource {
	if ca != "" {
		return inline(ca)
	}
	return &corev3.DataSource{Specifier: &corev3.DataSource_Filename{Filename: cmp.Or(proxy.Roots, node.UsualRoots[0])}}
}
