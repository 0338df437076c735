package resources

import (
	"strconv"
	"strings"

	routev3 "github.com/envoyproxy/go-control-plane/envoy/config/route/v3"
	luav3 "github.com/envoyproxy/go-control-plane/envoy/extensions/filters/http/lua/v3"
	hcmv3 "github.com/envoyproxy/go-control-plane/envoy/extensions/filters/network/http_connection_manager/v3"
	"google.golang.org/protobuf/types/known/durationpb"

	"tappet/internal/protocol/node"
	"tappet/internal/protocol/queued"
	"tappet/internal/protocol/wire"
	"tappet/internal/spec"
)

// An asynchronous call takes the route of a synchronous one, through every check. Only then does a script turn it to
// the queue. No function has such a call's path, so the script runs only where unknown paths begin.

// queue names the script's filter, its virtual host and the supervisor's cluster.
const queue = "queue"

func enqueueFilter() *hcmv3.HttpFilter {
	return optionalFilter(queue, &luav3.Lua{DefaultSourceCode: inline(script("config", table{}, "enqueue"))})
}

func queueCluster() Resource {
	cluster := socketCluster(queue, node.QueueSocket)
	cluster.TypedExtensionProtocolOptions = http1Upstream(idleTimeout)
	return pack(queue, cluster)
}

func addQueue(config *routev3.RouteConfiguration, unknown *routev3.VirtualHost, version, maxBody int64) {
	unknown.TypedPerFilterConfig = filterConfigs{queue: switchedOn()}
	config.VirtualHosts = append(config.VirtualHosts, &routev3.VirtualHost{
		Name: queue, Domains: []string{queue},
		Routes: []*routev3.Route{{
			Match: anyPath(),
			RequestHeadersToAdd: headerOptions{
				setHeader(wire.VersionHeader, strconv.FormatInt(version, 10)),
				setHeader(wire.MaxBodyHeader, strconv.FormatInt(maxBody, 10)),
			},
			Action: &routev3.Route_Route{Route: &routev3.RouteAction{
				ClusterSpecifier: &routev3.RouteAction_Cluster{Cluster: queue},
				Timeout:          durationpb.New(0),
			}},
		}},
	})
}

// keepOutOfQueue is for a route that has a tag's name, and yet refuses the call.
func keepOutOfQueue(route *routev3.Route) {
	route.TypedPerFilterConfig[queue] = typed(&luav3.LuaPerRoute{Override: &luav3.LuaPerRoute_Disabled{Disabled: true}})
}

// describeQueue tells the entry script which calls are for the queue.
func describeQueue(
	functions map[string]spec.Function, platforms map[spec.PlatformKind]bool, settings spec.Settings, tagHeader string,
) table {
	keyNames := table{}
	for _, key := range settings.Gateway.Keys {
		keyNames[key.End] = key.Name
	}
	// Whose says whose queue gets a function's calls, where a platform of the caller's kind is among the workers.
	whose := table{}
	_, hasWildcard := functions[spec.AnyFunction]
	if platforms[spec.OpenFaaS] || platforms[spec.OpenWhisk] {
		for name, f := range functions {
			if f.OnPlatforms && f.Async == nil {
				whose[strings.ToLower(name)] = "theirs"
			} else if hasWildcard {
				whose[strings.ToLower(name)] = "ours"
			}
		}
	}
	return table{
		"whose": whose, "openfaas": platforms[spec.OpenFaaS], "openwhisk": platforms[spec.OpenWhisk],
		"tag_header": tagHeader, "any_tag": settings.UnknownTagIsDefault,
		"key_names": keyNames, "activation_prefix": queued.ActivationPrefix,
	}
}
