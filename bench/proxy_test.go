package bench

import (
	"context"
	"encoding/json"
	"slices"
	"strings"

	corev3 "github.com/envoyproxy/go-control-plane/envoy/config/core/v3"
	discoveryv3 "github.com/envoyproxy/go-control-plane/envoy/service/discovery/v3"
	"github.com/envoyproxy/go-control-plane/pkg/resource/v3"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/protobuf/types/known/structpb"

	"tappet/internal/protocol/link"
	"tappet/internal/protocol/node"
	"tappet/internal/testbed"
)

// simulateProxy subscribes as Envoy does and accepts everything, until the fleet ends. It shows each response to seen.
func (f *fleet) simulateProxy(proxy node.Proxy, seen func(*discoveryv3.DeltaDiscoveryResponse)) {
	text, err := json.Marshal(proxy)
	testbed.Must(f.b, err)
	node := &corev3.Node{Metadata: &structpb.Struct{}}
	testbed.Must(f.b, node.Metadata.UnmarshalJSON(text))
	f.tasks.Go(func() {
		err := subscribe(f.ctx, f.control.Address, node, seen)
		if f.ctx.Err() == nil {
			f.b.Errorf("the proxy %s: %v", proxy.Label, err)
		}
	})
}

func subscribe(
	ctx context.Context,
	address string,
	node *corev3.Node,
	seen func(*discoveryv3.DeltaDiscoveryResponse),
) error {
	conn, err := grpc.NewClient(address, grpc.WithTransportCredentials(insecure.NewCredentials()),
		grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(link.MaxMessage)))
	if err != nil {
		return err
	}
	defer conn.Close()
	stream, err := discoveryv3.NewAggregatedDiscoveryServiceClient(conn).DeltaAggregatedResources(ctx,
		grpc.WaitForReady(true))
	if err != nil {
		return err
	}
	// Recv reports a failure to send.
	send := func(kind string, subscribe, unsubscribe []string) {
		_ = stream.Send(&discoveryv3.DeltaDiscoveryRequest{
			Node: node, TypeUrl: kind, ResourceNamesSubscribe: subscribe, ResourceNamesUnsubscribe: unsubscribe,
		})
	}
	send(resource.ClusterType, nil, nil)
	send(resource.ListenerType, nil, nil)
	send(resource.RouteType, []string{"calls", "relay", "direct"}, nil)
	steps := func(names []string) []string {
		return slices.DeleteFunc(names, func(name string) bool { return !strings.HasPrefix(name, "step.") })
	}
	for {
		response, err := stream.Recv()
		if err != nil {
			return err
		}
		seen(response)
		if response.TypeUrl == resource.ClusterType {
			var added []string
			for _, r := range response.Resources {
				added = append(added, r.Name)
			}
			send(resource.EndpointType, steps(added), steps(response.RemovedResources))
		}
		_ = stream.Send(&discoveryv3.DeltaDiscoveryRequest{TypeUrl: response.TypeUrl, ResponseNonce: response.Nonce})
	}
}
