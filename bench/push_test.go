package bench

import (
	"log/slog"
	"net/netip"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	discoveryv3 "github.com/envoyproxy/go-control-plane/envoy/service/discovery/v3"
	"github.com/envoyproxy/go-control-plane/pkg/resource/v3"
	"google.golang.org/grpc"
	"google.golang.org/grpc/keepalive"
	"google.golang.org/protobuf/proto"

	"tappet/envoy"
	"tappet/internal/protocol/node"
	"tappet/internal/spec"
	"tappet/internal/testbed"
	"tappet/internal/util/ports"
)

// pusher is the least that a control plane can be:
// it has every resource ready, and sends one cluster and then the routes.
type pusher struct {
	discoveryv3.UnimplementedAggregatedDiscoveryServiceServer
	*testbed.Gateway
	// held has the resources of both versions, by type and name. changes has what leads to each version.
	held    map[string]map[string]*discoveryv3.Resource
	changes [2]struct{ cluster, routes *discoveryv3.Resource }

	mu      sync.Mutex
	stream  discoveryv3.AggregatedDiscoveryService_DeltaAggregatedResourcesServer
	pushes  int
	awaited map[string]func()
}

// startPusher records what Tappet gives a gateway for two versions of a script, and runs an Envoy on that recording.
func startPusher(b *testing.B, z size) *pusher {
	f, gateway := startCurrentFleet(b).populate(z)
	gateway.Terminate()
	address := testbed.FreeAddress(b)
	proxy := node.Proxy{
		Role: spec.RoleGateway, Label: "pushed", Listen: address, Address: address, Stock: true, Linux: true,
	}
	p := &pusher{
		Gateway: testbed.NewGateway(b, address),
		held:    map[string]map[string]*discoveryv3.Resource{},
		awaited: map[string]func(){},
	}
	p.record(f, z, proxy)

	listener, err := ports.Listen("127.0.0.1:0")
	testbed.Must(b, err)
	server := grpc.NewServer(grpc.KeepaliveEnforcementPolicy(keepalive.EnforcementPolicy{MinTime: time.Second}))
	discoveryv3.RegisterAggregatedDiscoveryServiceServer(server, p)
	go func() { _ = server.Serve(listener) }()
	b.Cleanup(server.Stop)
	supervised, err := envoy.New(envoy.Options{
		Binary: testbed.Envoy(b), Dir: b.TempDir(), Proxy: proxy, MaxHeap: 1 << 30, Log: slog.New(slog.DiscardHandler),
	})
	testbed.Must(b, err)
	testbed.Must(b, supervised.SetControlPlanes([]netip.AddrPort{netip.MustParseAddrPort(listener.Addr().String())}))
	f.tasks.Go(func() { _ = supervised.Run(f.ctx) })
	testbed.Await(b, "the pushed Envoy to serve", func() bool { return p.Do(testbed.Call{Target: "f0"}).OK() })
	return p
}

func (p *pusher) record(f *fleet, z size, proxy node.Proxy) {
	var mu sync.Mutex
	version, recording := 0, true
	f.simulateProxy(proxy, func(response *discoveryv3.DeltaDiscoveryResponse) {
		mu.Lock()
		defer mu.Unlock()
		if p.held[response.TypeUrl] == nil {
			p.held[response.TypeUrl] = map[string]*discoveryv3.Resource{}
		}
		for _, r := range proto.CloneOf(response).Resources {
			switch {
			case !recording || r.Version == "retired":
				continue
			case strings.HasPrefix(r.Name, "tag."):
				p.changes[version].cluster = r
			case r.Name == "calls" && response.TypeUrl == resource.RouteType:
				p.changes[version].routes = r
			}
			p.held[response.TypeUrl][r.Name] = r
		}
	})
	f.control.AwaitHealthy(proxy.Label)
	for _, next := range []int{1, 0} {
		mu.Lock()
		version = next
		mu.Unlock()
		f.control.Apply(z.project(next))
	}
	mu.Lock()
	defer mu.Unlock()
	recording = false
}

func (p *pusher) DeltaAggregatedResources(
	stream discoveryv3.AggregatedDiscoveryService_DeltaAggregatedResourcesServer,
) error {
	for {
		request, err := stream.Recv()
		if err != nil {
			return err
		}
		p.mu.Lock()
		p.stream = stream
		var wanted []*discoveryv3.Resource
		for name, r := range p.held[request.TypeUrl] {
			wildcard := request.TypeUrl == resource.ClusterType || request.TypeUrl == resource.ListenerType
			if wildcard && request.ResponseNonce == "" || slices.Contains(request.ResourceNamesSubscribe, name) {
				wanted = append(wanted, r)
			}
		}
		if len(wanted) > 0 {
			p.send(request.TypeUrl, nil, wanted...)
		}
		if then := p.awaited[request.ResponseNonce]; then != nil {
			then()
		}
		p.mu.Unlock()
	}
}

// send needs mu to be held. A failure shows as a change that no call follows.
func (p *pusher) send(kind string, acknowledged func(), resources ...*discoveryv3.Resource) {
	p.pushes++
	nonce := strconv.Itoa(p.pushes)
	p.awaited[nonce] = acknowledged
	_ = p.stream.Send(&discoveryv3.DeltaDiscoveryResponse{TypeUrl: kind, Nonce: nonce, Resources: resources})
}

// push also removes the other version's cluster, afterwards, so that the next push has a cluster to make.
func (p *pusher) push(version int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.send(resource.ClusterType, func() {
		p.send(resource.RouteType, func() {
			_ = p.stream.Send(&discoveryv3.DeltaDiscoveryResponse{
				TypeUrl: resource.ClusterType, Nonce: "removal", RemovedResources: []string{p.changes[1-version].cluster.Name},
			})
		}, p.changes[version].routes)
	}, p.changes[version].cluster)
}
