package resources

import (
	"strconv"

	corev3 "github.com/envoyproxy/go-control-plane/envoy/config/core/v3"
	routev3 "github.com/envoyproxy/go-control-plane/envoy/config/route/v3"
	extprocv3 "github.com/envoyproxy/go-control-plane/envoy/extensions/filters/http/ext_proc/v3"
	hcmv3 "github.com/envoyproxy/go-control-plane/envoy/extensions/filters/network/http_connection_manager/v3"
	matcherv3 "github.com/envoyproxy/go-control-plane/envoy/type/matcher/v3"
	"google.golang.org/protobuf/types/known/durationpb"

	"tappet/internal/protocol/node"
	"tappet/internal/protocol/wire"
)

// quota names both the filter and its cluster. None of Envoy's own limits counts one caller's calls in flight.
const quota = "quota"

// countCalls keeps a stream to the supervisor for as long as a call lasts, since it asks to see the reply's trailers.
func countCalls() *hcmv3.HttpFilter {
	return optionalFilter(quota, &extprocv3.ExternalProcessor{
		GrpcService: &corev3.GrpcService{
			TargetSpecifier: &corev3.GrpcService_EnvoyGrpc_{EnvoyGrpc: &corev3.GrpcService_EnvoyGrpc{ClusterName: quota}},
		},
		FailureModeAllow:  true,
		RequestAttributes: []string{node.PeerAttribute},
		MessageTimeout:    durationpb.New(node.QuotaTimeout),
		ProcessingMode: &extprocv3.ProcessingMode{
			ResponseHeaderMode:  extprocv3.ProcessingMode_SKIP,
			ResponseTrailerMode: extprocv3.ProcessingMode_SEND,
		},
		ForwardRules: &extprocv3.HeaderForwardingRules{AllowedHeaders: &matcherv3.ListStringMatcher{
			Patterns: []*matcherv3.StringMatcher{
				exactly(wire.ClientHeader), exactly(wire.KeyNameHeader), exactly(wire.SubjectHeader),
			},
		}},
	})
}

func quotaCluster() Resource {
	cluster := socketCluster(quota, node.QuotaSocket)
	cluster.TypedExtensionProtocolOptions = http2Upstream(&corev3.Http2ProtocolOptions{})
	return pack(quota, cluster)
}

func limitCalls(config *routev3.RouteConfiguration, perCaller int) {
	if perCaller == 0 {
		return
	}
	config.TypedPerFilterConfig[quota] = enabled(&extprocv3.ExtProcPerRoute{
		Override: &extprocv3.ExtProcPerRoute_Overrides{Overrides: &extprocv3.ExtProcOverrides{
			GrpcInitialMetadata: []*corev3.HeaderValue{{Key: node.QuotaKey, Value: strconv.Itoa(perCaller)}},
		}},
	})
}
