package bench

import (
	"encoding/json"
	"fmt"
	"net"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	bootstrapv3 "github.com/envoyproxy/go-control-plane/envoy/config/bootstrap/v3"
	clusterv3 "github.com/envoyproxy/go-control-plane/envoy/config/cluster/v3"
	endpointv3 "github.com/envoyproxy/go-control-plane/envoy/config/endpoint/v3"
	listenerv3 "github.com/envoyproxy/go-control-plane/envoy/config/listener/v3"
	metricsv3 "github.com/envoyproxy/go-control-plane/envoy/config/metrics/v3"
	routev3 "github.com/envoyproxy/go-control-plane/envoy/config/route/v3"
	routerv3 "github.com/envoyproxy/go-control-plane/envoy/extensions/filters/http/router/v3"
	hcmv3 "github.com/envoyproxy/go-control-plane/envoy/extensions/filters/network/http_connection_manager/v3"
	"google.golang.org/grpc"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/anypb"
	"google.golang.org/protobuf/types/known/emptypb"
	"google.golang.org/protobuf/types/known/wrapperspb"

	"tappet/discovery"
	"tappet/internal/protocol/node"
	"tappet/internal/protocol/wire"
	"tappet/internal/spec"
	"tappet/internal/testbed"
	"tappet/policy"
	"tappet/xds"
)

// gatewayParts is a gateway's configuration, opened up so that parts can be taken out.
// Envoy's release builds have no symbols, so that is how its time is profiled.
type gatewayParts struct {
	listener *listenerv3.Listener
	manager  *hcmv3.HttpConnectionManager
	router   *routerv3.Router
	routes   *routev3.RouteConfiguration
	clusters []*clusterv3.Cluster
}

// removal takes a part out. A list of them is made one on top of another.
type removal struct {
	what   string
	remove func(p gatewayParts)
}

var removals = []removal{
	{"Nothing", func(gatewayParts) {}},
	{"The filters that are switched off, and those for odd requests and trailers", func(p gatewayParts) {
		p.manager.HttpFilters = slices.DeleteFunc(p.manager.HttpFilters, func(f *hcmv3.HttpFilter) bool {
			return f.Disabled || f.Name == "oddities" || f.Name == "trailers"
		})
	}},
	{"Keeping a refusal's reason, and reporting failures", func(p gatewayParts) {
		p.router.UpstreamHttpFilters = p.router.UpstreamHttpFilters[1:]
		p.router.UpstreamLog = nil
		p.manager.AccessLog = nil
	}},
	{"The request id, the time limits and the buffer", func(p gatewayParts) {
		p.manager.GenerateRequestId = wrapperspb.Bool(false)
		p.manager.AlwaysSetRequestIdInResponse = false
		p.manager.RequestTimeout, p.manager.RequestHeadersTimeout = nil, nil
		p.manager.HttpFilters = p.manager.HttpFilters[len(p.manager.HttpFilters)-1:]
		for _, host := range p.routes.VirtualHosts {
			if host.RetryPolicy != nil {
				host.RetryPolicy.PerTryTimeout = nil
			}
		}
	}},
}

func openGateway(b *testing.B, listen string, worker discovery.Member, rule string) (p gatewayParts) {
	script, _ := policy.Parse(policy.File{
		Name: "policy.yaml", Text: "- t: [{workers: [a], invalidate: " + rule + "}]\n",
	})
	function := xds.DefaultFunction()
	function.OnPlatforms = worker.Direct()
	config, err := xds.NewConfig(xds.Input{
		Script: script, Members: discovery.Topology{Workers: []discovery.Member{worker}},
		Settings: xds.DefaultSettings(), Functions: map[string]xds.Function{"f": function},
	})
	testbed.Must(b, err)
	text, err := config.Dump(xds.Proxy{Role: spec.RoleGateway, Listen: listen, Protocol: wire.Protocol})
	testbed.Must(b, err)
	var dump map[string][]json.RawMessage
	testbed.Must(b, json.Unmarshal(text, &dump))

	p.listener = decodeAll[*listenerv3.Listener](b, dump["listeners"])[0]
	p.manager, p.router = new(hcmv3.HttpConnectionManager), new(routerv3.Router)
	testbed.Must(b, p.listener.FilterChains[0].Filters[0].GetTypedConfig().UnmarshalTo(p.manager))
	testbed.Must(b, p.manager.HttpFilters[len(p.manager.HttpFilters)-1].GetTypedConfig().UnmarshalTo(p.router))
	for _, routes := range decodeAll[*routev3.RouteConfiguration](b, dump["routes"]) {
		if routes.Name == node.CallRoutes {
			p.routes = routes
		}
	}
	p.clusters = append(decodeAll[*clusterv3.Cluster](b, dump["clusters"]), startReportSink(b))
	for _, members := range decodeAll[*endpointv3.ClusterLoadAssignment](b, dump["endpoints"]) {
		leg := p.clusters[slices.IndexFunc(p.clusters, func(c *clusterv3.Cluster) bool { return c.Name == members.ClusterName })]
		leg.ClusterDiscoveryType, leg.EdsClusterConfig, leg.LoadAssignment = nil, nil, members
	}
	return p
}

// startReportSink returns a control plane's cluster, at which reports are read and dropped.
func startReportSink(b *testing.B) *clusterv3.Cluster {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	testbed.Must(b, err)
	server := grpc.NewServer(grpc.UnknownServiceHandler(func(_ any, stream grpc.ServerStream) (err error) {
		for err == nil {
			err = stream.RecvMsg(new(emptypb.Empty))
		}
		return err
	}))
	go func() { _ = server.Serve(listener) }()
	b.Cleanup(server.Stop)
	cluster := new(clusterv3.Cluster)
	testbed.Must(b, protojson.Unmarshal(fmt.Appendf(nil, `{"name": %[1]q, "http2_protocol_options": {},
		"load_assignment": {"cluster_name": %[1]q, "endpoints": [{"lb_endpoints": [{"endpoint": {"address":
		{"socket_address": {"address": "127.0.0.1", "port_value": %d}}}}]}]}}`,
		node.ControlCluster, listener.Addr().(*net.TCPAddr).Port), cluster))
	return cluster
}

func decodeAll[M proto.Message](b *testing.B, texts []json.RawMessage) (messages []M) {
	for _, text := range texts {
		var packed anypb.Any
		testbed.Must(b, protojson.Unmarshal(text, &packed))
		message, err := packed.UnmarshalNew()
		testbed.Must(b, err)
		messages = append(messages, message.(M))
	}
	return messages
}

func (p gatewayParts) start(b *testing.B, listen string) side {
	p.manager.RouteSpecifier = &hcmv3.HttpConnectionManager_RouteConfig{RouteConfig: p.routes}
	testbed.Must(b, p.manager.HttpFilters[len(p.manager.HttpFilters)-1].GetTypedConfig().MarshalFrom(p.router))
	testbed.Must(b, p.listener.FilterChains[0].Filters[0].GetTypedConfig().MarshalFrom(p.manager))
	text, err := protojson.Marshal(&bootstrapv3.Bootstrap{
		StaticResources: &bootstrapv3.Bootstrap_StaticResources{
			Listeners: []*listenerv3.Listener{p.listener}, Clusters: p.clusters,
		},
		StatsConfig: &metricsv3.StatsConfig{StatsMatcher: &metricsv3.StatsMatcher{
			StatsMatcher: &metricsv3.StatsMatcher_RejectAll{RejectAll: true},
		}},
	})
	testbed.Must(b, err)
	file := filepath.Join(testbed.Files{"envoy.json": string(text)}.Dir(b), "envoy.json")
	envoy := serve(b, listen, exec.Command(testbed.Envoy(b), "--disable-hot-restart", "--log-level", "error", "-c", file))
	return side{url: callURL(listen), headers: []string{"x-tapp-tag: t"}, envoy: envoy.Pid()}
}

func BenchmarkEnvoyProfile(b *testing.B) {
	_, invoker := startTappet(b, startHello(b))
	worker := discovery.Member{Profile: spec.Profile{Label: "a", Protocol: wire.Protocol}, Address: invoker}
	profile(b, startEnvoy(b, plainRoute, invoker, offer[0]), worker, "max_concurrent_invocations 100", removals)
}

func profile(b *testing.B, plain side, worker discovery.Member, rule string, removals []removal) {
	sides := []side{plain}
	for i := range removals {
		listen := testbed.FreeAddress(b)
		parts := openGateway(b, listen, worker, rule)
		for _, removal := range removals[:i+1] {
			removal.remove(parts)
		}
		sides = append(sides, parts.start(b, listen))
	}
	f := compare(b, sides...)
	for i, removal := range removals {
		record(b, removal.what, "%s", f[i+1].cpuTo(f[0]))
	}
}
