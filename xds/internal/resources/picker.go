package resources

import (
	"time"

	clusterv3 "github.com/envoyproxy/go-control-plane/envoy/config/cluster/v3"
	corev3 "github.com/envoyproxy/go-control-plane/envoy/config/core/v3"
	endpointv3 "github.com/envoyproxy/go-control-plane/envoy/config/endpoint/v3"
	routev3 "github.com/envoyproxy/go-control-plane/envoy/config/route/v3"
	extprocv3 "github.com/envoyproxy/go-control-plane/envoy/extensions/filters/http/ext_proc/v3"
	hcmv3 "github.com/envoyproxy/go-control-plane/envoy/extensions/filters/network/http_connection_manager/v3"
	groupsv3 "github.com/envoyproxy/go-control-plane/envoy/extensions/router/cluster_specifiers/priority_group/v3"
	upstreamhttpv3 "github.com/envoyproxy/go-control-plane/envoy/extensions/upstreams/http/v3"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/anypb"
	"google.golang.org/protobuf/types/known/durationpb"

	"tappet/internal/protocol/node"
	"tappet/xds/internal/model"
)

const (
	// picker names both the filter and its cluster.
	picker = "picker"
	// pickTimeout bounds how long a frozen picker delays a call.
	pickTimeout = 200 * time.Millisecond
)

func pickerFilter() *hcmv3.HttpFilter {
	return optionalFilter(picker, &extprocv3.ExternalProcessor{
		GrpcService: &corev3.GrpcService{
			TargetSpecifier: &corev3.GrpcService_EnvoyGrpc_{EnvoyGrpc: &corev3.GrpcService_EnvoyGrpc{ClusterName: picker}},
		},
		FailureModeAllow: true, AllowModeOverride: true, MessageTimeout: durationpb.New(pickTimeout),
		RouteCacheAction: extprocv3.ExternalProcessor_CLEAR,
		ProcessingMode:   &extprocv3.ProcessingMode{ResponseHeaderMode: extprocv3.ProcessingMode_SKIP},
		MetadataOptions: &extprocv3.MetadataOptions{
			ReceivingNamespaces: &extprocv3.MetadataOptions_MetadataNamespaces{Untyped: []string{node.PickMetadata}},
		},
	})
}

func pickerCluster() Resource {
	cluster := socketCluster(picker, node.PickerSocket)
	cluster.TypedExtensionProtocolOptions = map[string]*anypb.Any{
		protocolOptions: typed(&upstreamhttpv3.HttpProtocolOptions{
			UpstreamProtocolOptions: &upstreamhttpv3.HttpProtocolOptions_ExplicitHttpConfig_{
				ExplicitHttpConfig: &upstreamhttpv3.HttpProtocolOptions_ExplicitHttpConfig{
					ProtocolConfig: &upstreamhttpv3.HttpProtocolOptions_ExplicitHttpConfig_Http2ProtocolOptions{
						Http2ProtocolOptions: &corev3.Http2ProtocolOptions{},
					},
				},
			},
		}),
	}
	return pack(picker, cluster)
}

func socketCluster(name, socket string) *clusterv3.Cluster {
	return &clusterv3.Cluster{
		Name:            name,
		CircuitBreakers: noBreakers(),
		LoadAssignment: assignment(name, []*endpointv3.LbEndpoint{{
			HostIdentifier: &endpointv3.LbEndpoint_Endpoint{Endpoint: &endpointv3.Endpoint{Address: pipeAddress(socket)}},
		}}),
	}
}

func pipeAddress(socket string) *corev3.Address {
	return &corev3.Address{Address: &corev3.Address_Pipe{Pipe: &corev3.Pipe{Path: socket}}}
}

// pick makes a route ask the picker, and take one group on each attempt.
func pick(route *routev3.Route, picked model.Route, retry *routev3.RetryPolicy) {
	action := route.GetRoute()
	action.ClusterSpecifier = inTurn(picked.Groups...)
	action.RetryPolicy = proto.CloneOf(retry)
	action.RetryPolicy.RefreshClusterOnRetry, action.RetryPolicy.RetryHostPredicate = true, nil
	route.TypedPerFilterConfig[picker] = enabled(
		&extprocv3.ExtProcPerRoute{Override: &extprocv3.ExtProcPerRoute_Overrides{Overrides: &extprocv3.ExtProcOverrides{
			GrpcInitialMetadata: []*corev3.HeaderValue{{Key: node.PickKey, Value: picked.Pick}},
		}}},
	)
}

// inTurn takes one group on each attempt, if the retry policy refreshes the cluster. The picker may reorder them.
func inTurn(groups ...model.Group) *routev3.RouteAction_InlineClusterSpecifierPlugin {
	config := &groupsv3.PriorityGroupClusterSpecifier{OverrideMetadataNamespace: node.PickMetadata}
	for _, group := range groups {
		config.PriorityGroups = append(config.PriorityGroups, &groupsv3.PriorityGroup{
			Name: group.Name, Clusters: []*groupsv3.ClusterWeight{{ClusterName: group.Cluster, Weight: uint32Of(1)}},
		})
	}
	return &routev3.RouteAction_InlineClusterSpecifierPlugin{
		InlineClusterSpecifierPlugin: &routev3.ClusterSpecifierPlugin{Extension: extension(picker, config)},
	}
}

// keepPickerReady puts the filter, idle, where a call's first route may not be its last.
// Envoy chooses a call's filters by the first.
func keepPickerReady(config *routev3.RouteConfiguration, unlisted []*routev3.VirtualHost) {
	idle := enabled(&extprocv3.ExtProcPerRoute{Override: &extprocv3.ExtProcPerRoute_Disabled{Disabled: true}})
	if config.TypedPerFilterConfig[entryFilter] != nil || config.TypedPerFilterConfig[nameTagFilter] != nil {
		config.TypedPerFilterConfig[picker] = idle
		return
	}
	for _, host := range unlisted {
		host.TypedPerFilterConfig[picker] = idle
	}
}
