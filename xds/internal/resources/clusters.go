package resources

import (
	"slices"
	"strings"
	"time"

	clusterv3 "github.com/envoyproxy/go-control-plane/envoy/config/cluster/v3"
	corev3 "github.com/envoyproxy/go-control-plane/envoy/config/core/v3"
	endpointv3 "github.com/envoyproxy/go-control-plane/envoy/config/endpoint/v3"
	compositev3 "github.com/envoyproxy/go-control-plane/envoy/extensions/clusters/composite/v3"
	rawv3 "github.com/envoyproxy/go-control-plane/envoy/extensions/transport_sockets/raw_buffer/v3"
	upstreamhttpv3 "github.com/envoyproxy/go-control-plane/envoy/extensions/upstreams/http/v3"
	typev3 "github.com/envoyproxy/go-control-plane/envoy/type/v3"
	"google.golang.org/protobuf/types/known/anypb"
	"google.golang.org/protobuf/types/known/durationpb"

	"tappet/internal/protocol/node"
	"tappet/xds/internal/model"
)

const (
	// connectTimeout covers TCP and TLS over a link with a round trip of half a second.
	connectTimeout = 2 * time.Second
	// silenceTimeout ends a connection whose peer no longer acks at the TCP level.
	silenceTimeout = 8 * time.Second
	// idleTimeout is below the invokers' and the controllers', so that they never close a connection as we reuse it.
	idleTimeout = time.Minute
)

const protocolOptions = "envoy.extensions.upstreams.http.v3.HttpProtocolOptions"

// noBreakers lifts Envoy's limits: the invokers decide what fits, and by default only 3 calls at once may be retried.
func noBreakers() *clusterv3.CircuitBreakers {
	many := uint32Of(1 << 30)
	return &clusterv3.CircuitBreakers{Thresholds: []*clusterv3.CircuitBreakers_Thresholds{{
		MaxConnections: many, MaxPendingRequests: many, MaxRequests: many, MaxRetries: many,
	}}}
}

func walkCluster(name string, walk model.Walk) *clusterv3.Cluster {
	config := &compositev3.ClusterConfig{}
	for _, leg := range walk {
		config.Clusters = append(config.Clusters, &compositev3.ClusterConfig_ClusterEntry{Name: leg})
	}
	return &clusterv3.Cluster{
		Name:            name,
		LbPolicy:        clusterv3.Cluster_CLUSTER_PROVIDED,
		CircuitBreakers: noBreakers(),
		ClusterDiscoveryType: &clusterv3.Cluster_ClusterType{ClusterType: &clusterv3.Cluster_CustomClusterType{
			Name: "envoy.clusters.composite", TypedConfig: typed(config),
		}},
	}
}

// RetiredVersion is the version of every Retired cluster.
const RetiredVersion = "retired"

// Retired replaces a walk that no route leads to any more. A call that is still on it, uploading or between
// attempts, is handed back to the gateway's own routes, and so follows the newest policy and topology.
func Retired(name string) Resource {
	if strings.HasPrefix(name, model.ShortcutPrefix) {
		return Resource{name, RetiredVersion, typed(resumeCluster(name))}
	}
	return Resource{name, RetiredVersion, typed(internalCluster(name, replanListener))}
}

func replanCluster() Resource {
	return pack(model.Replan, internalCluster(model.Replan, replanListener))
}

func internalCluster(name, listener string) *clusterv3.Cluster {
	return &clusterv3.Cluster{
		Name:                          name,
		CircuitBreakers:               noBreakers(),
		TypedExtensionProtocolOptions: http1Upstream(idleTimeout),
		LoadAssignment: assignment(name, []*endpointv3.LbEndpoint{{
			HostIdentifier: &endpointv3.LbEndpoint_Endpoint{
				Endpoint: &endpointv3.Endpoint{Address: internalAddress(listener)},
			},
		}}),
	}
}

func legCluster(name string, leg model.Leg, proxy node.Proxy) Resource {
	cluster := &clusterv3.Cluster{
		Name:                          name,
		ClusterDiscoveryType:          &clusterv3.Cluster_Type{Type: clusterv3.Cluster_EDS},
		EdsClusterConfig:              &clusterv3.Cluster_EdsClusterConfig{EdsConfig: fromADS()},
		ConnectTimeout:                durationpb.New(connectTimeout),
		CircuitBreakers:               noBreakers(),
		LoadBalancingPolicy:           balancer(leg),
		TypedExtensionProtocolOptions: http1Upstream(idleTimeout),
		CommonLbConfig:                noPanicMode(),
	}
	if leg.Ejects {
		cluster.OutlierDetection = ejectUnreachable()
	}
	if slices.ContainsFunc(leg.Endpoints, func(e model.Endpoint) bool { return !e.Local() }) {
		detectSilence(cluster, proxy)
		if proxy.TLS {
			cluster.TransportSocket = upstreamTLS(proxy)
		}
	}
	if leg.HTTP2() {
		speakHTTP2(cluster)
	}
	if slices.ContainsFunc(leg.Endpoints, func(e model.Endpoint) bool { return e.Current }) {
		// Tickets go even to members that the first round skips. One that is lost has another status.
		cluster.CommonLbConfig.OverrideHostStatus = &corev3.HealthStatusSet{
			Statuses: []corev3.HealthStatus{corev3.HealthStatus_HEALTHY, corev3.HealthStatus_UNHEALTHY},
		}
	}
	if cluster.TransportSocket != nil && slices.ContainsFunc(leg.Endpoints, model.Endpoint.Local) {
		cluster.TransportSocketMatches = []*clusterv3.Cluster_TransportSocketMatch{
			{Name: "local", Match: textFields("local", "true"), TransportSocket: &corev3.TransportSocket{
				Name: "raw", ConfigType: &corev3.TransportSocket_TypedConfig{TypedConfig: typed(&rawv3.RawBuffer{})},
			}},
		}
	}
	return pack(name, cluster)
}

// noPanicMode never falls back on unhealthy members, and applies a change of health at once.
func noPanicMode() *clusterv3.Cluster_CommonLbConfig {
	return &clusterv3.Cluster_CommonLbConfig{
		HealthyPanicThreshold: &typev3.Percent{Value: 0}, UpdateMergeWindow: durationpb.New(0),
	}
}

func detectSilence(cluster *clusterv3.Cluster, proxy node.Proxy) {
	cluster.UpstreamConnectionOptions = &clusterv3.UpstreamConnectionOptions{TcpKeepalive: &corev3.TcpKeepalive{
		KeepaliveTime: uint32Of(4), KeepaliveInterval: uint32Of(1), KeepaliveProbes: uint32Of(4),
	}}
	if proxy.Linux {
		const ipProtoTCP, tcpUserTimeout = 6, 18
		cluster.UpstreamBindConfig = &corev3.BindConfig{SocketOptions: []*corev3.SocketOption{{
			Description: "TCP_USER_TIMEOUT", Level: ipProtoTCP, Name: tcpUserTimeout,
			Value: &corev3.SocketOption_IntValue{IntValue: silenceTimeout.Milliseconds()},
		}}}
	}
}

func http1Upstream(idle time.Duration) map[string]*anypb.Any {
	return map[string]*anypb.Any{protocolOptions: typed(http1Options(idle))}
}

func http1Options(idle time.Duration) *upstreamhttpv3.HttpProtocolOptions {
	return &upstreamhttpv3.HttpProtocolOptions{
		CommonHttpProtocolOptions: &corev3.HttpProtocolOptions{
			IdleTimeout: durationpb.New(idle), MaxHeadersCount: uint32Of(maxInnerHeaders),
		},
		UpstreamProtocolOptions: &upstreamhttpv3.HttpProtocolOptions_ExplicitHttpConfig_{
			ExplicitHttpConfig: &upstreamhttpv3.HttpProtocolOptions_ExplicitHttpConfig{
				ProtocolConfig: &upstreamhttpv3.HttpProtocolOptions_ExplicitHttpConfig_HttpProtocolOptions{
					HttpProtocolOptions: &corev3.Http1ProtocolOptions{EnableTrailers: true},
				},
			},
		},
	}
}
