// Package simproxy is an xDS client that subscribes as Envoy does, and acks everything.
// It is for tests of the control plane that need many proxies, or a fake clock.
package simproxy

import (
	"context"
	"encoding/json"
	"errors"
	"regexp"
	"slices"

	corev3 "github.com/envoyproxy/go-control-plane/envoy/config/core/v3"
	discoveryv3 "github.com/envoyproxy/go-control-plane/envoy/service/discovery/v3"
	"github.com/envoyproxy/go-control-plane/pkg/resource/v3"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/protobuf/types/known/structpb"

	"tappet/internal/protocol/link"
	"tappet/internal/protocol/node"
)

// Response is what a control plane sends.
type Response = discoveryv3.DeltaDiscoveryResponse

// Run shows each response to seen before it acks it, until the stream or ctx ends.
// The resources' bodies are reused once seen returns, so it must copy those that it keeps.
func Run(
	ctx context.Context,
	address string,
	proxy node.Proxy,
	seen func(*Response),
	options ...grpc.DialOption,
) error {
	self := &corev3.Node{Metadata: &structpb.Struct{}}
	text, err := json.Marshal(proxy)
	if err := errors.Join(err, self.Metadata.UnmarshalJSON(text)); err != nil {
		return err
	}
	conn, err := grpc.NewClient("passthrough:///"+address, append(options,
		grpc.WithTransportCredentials(insecure.NewCredentials()),
		// Envoy's windows are fixed too, so it sends no pings to size them.
		grpc.WithStaticStreamWindowSize(link.Window), grpc.WithStaticConnWindowSize(link.Window),
		grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(link.MaxMessage)))...)
	if err != nil {
		return err
	}
	defer conn.Close()
	client := discoveryv3.NewAggregatedDiscoveryServiceClient(conn)
	stream, err := client.DeltaAggregatedResources(ctx, grpc.WaitForReady(true), grpc.ForceCodecV2(newCodec()))
	if err != nil {
		return err
	}
	// Recv reports a failure to send.
	subscribe := func(kind string, names, dropped []string) {
		_ = stream.Send(&discoveryv3.DeltaDiscoveryRequest{
			Node: self, TypeUrl: kind, ResourceNamesSubscribe: names, ResourceNamesUnsubscribe: dropped,
		})
	}
	subscribe(resource.ClusterType, nil, nil)
	subscribe(resource.ListenerType, nil, nil)
	subscribe(resource.RouteType, []string{"calls", "relay", "direct"}, nil)
	for {
		var received borrowed
		if err := stream.RecvMsg(&received); err != nil {
			return err
		}
		response := &received.Response
		seen(response)
		buffers.Put(received.text)
		if response.TypeUrl == resource.ClusterType {
			var added []string
			for _, r := range response.Resources {
				added = append(added, r.Name)
			}
			subscribe(resource.EndpointType, legs(added), legs(response.RemovedResources))
		}
		_ = stream.Send(&discoveryv3.DeltaDiscoveryRequest{TypeUrl: response.TypeUrl, ResponseNonce: response.Nonce})
	}
}

// edsName matches the names of EDS clusters. Decoding each cluster would cost a thousand proxies too much CPU.
var edsName = regexp.MustCompile(`^(step|tag\.unit|tag\.end)\.`)

func legs(clusters []string) []string {
	return slices.DeleteFunc(clusters, func(name string) bool { return !edsName.MatchString(name) })
}
