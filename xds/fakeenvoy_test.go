package xds

import (
	"context"
	"encoding/json"
	"net"
	"slices"
	"strings"
	"testing"
	"testing/synctest"

	corev3 "github.com/envoyproxy/go-control-plane/envoy/config/core/v3"
	discoveryv3 "github.com/envoyproxy/go-control-plane/envoy/service/discovery/v3"
	"github.com/envoyproxy/go-control-plane/pkg/resource/v3"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/status"
	"google.golang.org/grpc/test/bufconn"
	"google.golang.org/protobuf/types/known/structpb"

	"tappet/xds/internal/model"
)

type (
	request  = discoveryv3.DeltaDiscoveryRequest
	response = discoveryv3.DeltaDiscoveryResponse
)

// fakeEnvoy is a gateway's end of a real gRPC stream. It needs a synctest bubble, in which it can tell that the
// server has nothing more to send.
type fakeEnvoy struct {
	t         *testing.T
	stream    discoveryv3.AggregatedDiscoveryService_DeltaAggregatedResourcesClient
	responses chan *response
	ended     chan error
}

func dial(t *testing.T, server *Server) *grpc.ClientConn {
	listener := bufconn.Listen(1 << 20)
	grpcServer := grpc.NewServer()
	server.Register(grpcServer)
	go func() { _ = grpcServer.Serve(listener) }()
	t.Cleanup(grpcServer.Stop)
	conn, err := grpc.NewClient("passthrough:///xds", grpc.WithTransportCredentials(insecure.NewCredentials()),
		grpc.WithContextDialer(func(ctx context.Context, _ string) (net.Conn, error) { return listener.DialContext(ctx) }))
	must(t, err)
	t.Cleanup(func() { _ = conn.Close() })
	return conn
}

// connect opens a stream, and asks for clusters.
func connect(t *testing.T, server *Server) *fakeEnvoy {
	stream, err := discoveryv3.NewAggregatedDiscoveryServiceClient(dial(t, server)).DeltaAggregatedResources(t.Context())
	must(t, err)
	e := &fakeEnvoy{t: t, stream: stream, responses: make(chan *response, 100), ended: make(chan error, 1)}
	go func() {
		for {
			r, err := stream.Recv()
			if err != nil {
				e.ended <- err
				return
			}
			e.responses <- r
		}
	}()
	text, err := json.Marshal(gateway)
	must(t, err)
	metadata := new(structpb.Struct)
	must(t, metadata.UnmarshalJSON(text))
	e.send(&request{TypeUrl: resource.ClusterType, Node: &corev3.Node{Metadata: metadata}})
	return e
}

func (e *fakeEnvoy) send(r *request) {
	must(e.t, e.stream.Send(r))
	synctest.Wait()
}

func (e *fakeEnvoy) subscribe(typeURL string, names ...string) {
	e.send(&request{TypeUrl: typeURL, ResourceNamesSubscribe: names})
}

func (e *fakeEnvoy) ack(r *response) { e.send(&request{TypeUrl: r.TypeUrl, ResponseNonce: r.Nonce}) }

func (e *fakeEnvoy) nack(r *response, reason string) {
	detail := status.New(codes.InvalidArgument, reason).Proto()
	e.send(&request{TypeUrl: r.TypeUrl, ResponseNonce: r.Nonce, ErrorDetail: detail})
}

// expect returns the response that the server has sent, and fails unless there is just one, of this type.
func (e *fakeEnvoy) expect(typeURL string) *response {
	e.t.Helper()
	synctest.Wait()
	if len(e.responses) == 0 {
		e.t.Fatalf("got nothing, want %s", typeURL)
	}
	r := <-e.responses
	if r.TypeUrl != typeURL {
		e.t.Fatalf("got %s, want %s", r.TypeUrl, typeURL)
	}
	e.expectNothing()
	return r
}

func (e *fakeEnvoy) expectNothing() {
	e.t.Helper()
	synctest.Wait()
	if len(e.responses) > 0 {
		r := <-e.responses
		e.t.Fatalf("got %s %q too early", r.TypeUrl, namesIn(r, ""))
	}
}

// acceptClusters takes new clusters as Envoy does, which acks them only once it has their endpoints.
func (e *fakeEnvoy) acceptClusters() (legs []string) {
	e.t.Helper()
	clusters := e.expect(resource.ClusterType)
	legs = namesIn(clusters, model.LegPrefix)
	e.subscribe(resource.EndpointType, legs...)
	e.ack(e.expect(resource.EndpointType))
	e.expectNothing()
	e.ack(clusters)
	return legs
}

// start takes a first configuration, and returns its legs. It asks for every type at once, to leave the order to the
// server.
func (e *fakeEnvoy) start() (legs []string) {
	e.t.Helper()
	e.subscribe(resource.ListenerType)
	e.subscribe(resource.RouteType, "calls", "direct", "relay")
	legs = e.acceptClusters()
	e.ack(e.expect(resource.ListenerType))
	e.ack(e.expect(resource.RouteType))
	return legs
}

func namesIn(r *response, prefix string) (names []string) {
	for _, item := range r.Resources {
		if strings.HasPrefix(item.Name, prefix) {
			names = append(names, item.Name)
		}
	}
	slices.Sort(names)
	return names
}
