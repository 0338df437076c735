package xdsproxy

import (
	"context"
	"math"
	"time"

	discoveryv3 "github.com/envoyproxy/go-control-plane/envoy/service/discovery/v3"
	"google.golang.org/grpc"
	"google.golang.org/grpc/health/grpc_health_v1"

	"tappet/internal/protocol/link"
	"tappet/internal/util/backoff"
)

type controlStream = discoveryv3.AggregatedDiscoveryService_DeltaAggregatedResourcesClient

// connect tries the control planes in turn, hands over a stream to the first that answers, and returns when that ends.
func (p *Proxy) connect(ctx context.Context, connected chan<- controlStream) error {
	for retry := backoff.New(20*time.Millisecond, 500*time.Millisecond); ctx.Err() == nil; retry.Wait(ctx) {
		addresses := p.options.ControlPlanes()
		if len(addresses) == 0 {
			continue
		}
		handedOver := false
		err := link.Connect(ctx, p.rotation.Next(addresses), p.options.Credentials,
			func(ctx context.Context, conn *grpc.ClientConn) error {
				client := discoveryv3.NewAggregatedDiscoveryServiceClient(conn)
				stream, err := client.DeltaAggregatedResources(ctx, grpc.MaxCallRecvMsgSize(math.MaxInt32))
				if err != nil {
					return err
				}
				select {
				case connected <- stream:
					handedOver = true
					keepHeard(ctx, conn)
				case <-ctx.Done():
				}
				return context.Cause(ctx)
			})
		if handedOver {
			return err
		}
	}
	return context.Cause(ctx)
}

// keepHeard makes a live control plane say something, until ctx ends. That it has no such service is answer enough.
// gRPC's own pings cannot be sent more often than every 10 s.
func keepHeard(ctx context.Context, conn *grpc.ClientConn) {
	for backoff.Sleep(ctx, 2*link.Heartbeat) {
		_, _ = grpc_health_v1.NewHealthClient(conn).Check(ctx, &grpc_health_v1.HealthCheckRequest{})
	}
}
