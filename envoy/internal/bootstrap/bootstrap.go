// Package bootstrap writes the files that Envoy reads from its working directory.
package bootstrap

import (
	"encoding/json"
	"math"
	"net/netip"
	"path/filepath"

	"tappet/internal/protocol/node"
	"tappet/internal/protocol/wire"
	"tappet/internal/spec"
	"tappet/internal/util/atomicfile"
	"tappet/internal/util/descriptors"
)

// Files in Envoy's working directory. Relative paths keep the socket's within the kernel's limit.
const (
	File        = "bootstrap.json"
	AdminSocket = node.AdminSocket
	controlFile = "./control.json"
)

type (
	object = map[string]any
	list   = []any
)

func typed(name string, fields object) object {
	fields["@type"] = "type.googleapis.com/envoy." + name
	return fields
}

func write(dir, name string, content object) error {
	text, err := json.MarshalIndent(content, "", "  ")
	if err != nil {
		return err
	}
	// Envoy notices a file that is moved into place, and no other change.
	return atomicfile.Write(filepath.Join(dir, name), text, 0o600)
}

// Write writes the bootstrap. Past maxHeap bytes of memory, Envoy takes no new call.
func Write(dir string, proxy node.Proxy, maxHeap int64) error {
	// A call needs a second descriptor, and idle connections to workers keep more.
	return write(dir, File, supervised(proxy, maxHeap, min(maxConnections, descriptors.Limit()/3)))
}

const maxConnections = 100000

func supervised(proxy node.Proxy, maxHeap int64, connections int) object {
	fromADS := object{"ads": object{}, "initial_fetch_timeout": "0s"}
	clusters, adsCluster := list{controlCluster(proxy)}, node.ControlCluster
	if proxy.Protocol >= wire.Protocol {
		clusters, adsCluster = append(clusters, supervisorCluster()), supervisorClusterName
	}
	if proxy.HasRoom() {
		clusters = append(clusters, expectCluster())
	}
	return object{
		"node": object{"id": proxy.Label, "cluster": proxy.Role, "metadata": proxy},
		"admin": object{
			"address": object{"pipe": object{"path": AdminSocket, "mode": 0o600}}, "ignore_global_conn_limit": true,
		},
		"dynamic_resources": object{"cds_config": fromADS, "lds_config": fromADS, "ads_config": object{
			"api_type": "DELTA_GRPC", "set_node_on_first_message_only": true,
			"grpc_services": list{object{"envoy_grpc": object{
				"cluster_name": adsCluster,
				"retry_policy": object{"retry_back_off": object{"base_interval": "0.1s", "max_interval": "1s"}},
			}}},
		}},
		"static_resources": object{"clusters": clusters},
		"bootstrap_extensions": list{
			object{
				"name": "internal", "typed_config": typed("extensions.bootstrap.internal_listener.v3.InternalListener", object{}),
			},
		},
		"layered_runtime":  runtime(proxy),
		"overload_manager": overload(maxHeap, connections),
		// Each cluster's statistics would take more memory than the cluster.
		"stats_config": object{"stats_matcher": object{"inclusion_list": object{"patterns": list{
			object{"prefix": "http." + node.CallStats + "."}, object{"prefix": "server."}, object{"prefix": "control_plane."},
			object{"prefix": "cluster_manager."}, object{"prefix": "listener_manager."}, object{"prefix": "overload."},
		}}}},
	}
}

// runtime keeps a controller from closing a gateway's connection, with all its calls, because many callers hung up.
func runtime(proxy node.Proxy) object {
	// Otherwise a chunk that is longer than it says would be cut short, and passed on.
	values := object{"envoy.reloadable_features.strict_chunk_parsing": true}
	if proxy.Role == spec.RoleController {
		values["overload.premature_reset_total_stream_count"] = math.MaxInt32
	}
	return object{"layers": list{object{"name": "static", "static_layer": values}}}
}

const supervisorClusterName = "tappet.supervisor"

// supervisorCluster leads to the supervisor, which passes xDS on to a control plane.
func supervisorCluster() object {
	address := object{"endpoint": object{"address": object{"pipe": object{"path": node.ControlSocket}}}}
	return object{
		"name": supervisorClusterName,
		"load_assignment": object{
			"cluster_name": supervisorClusterName, "endpoints": list{object{"lb_endpoints": list{address}}},
		},
		"typed_extension_protocol_options": http2(object{}),
	}
}

// expectCluster leads to a listener inside Envoy, and limits no more than that does.
func expectCluster() object {
	const name, many = "extensions.upstreams.http.v3.HttpProtocolOptions", 1 << 30
	inside := object{"envoy_internal_address": object{"server_listener_name": node.ExpectListener}}
	return object{
		"name": node.ExpectCluster,
		"load_assignment": object{
			"cluster_name": node.ExpectCluster,
			"endpoints":    list{object{"lb_endpoints": list{object{"endpoint": object{"address": inside}}}}},
		},
		"circuit_breakers": object{"thresholds": list{
			object{"max_connections": many, "max_pending_requests": many, "max_requests": many},
		}},
		"typed_extension_protocol_options": object{"envoy." + name: typed(name, object{
			"common_http_protocol_options": object{"idle_timeout": "60s", "max_headers_count": 1000},
			"explicit_http_config":         object{"http_protocol_options": object{"enable_trailers": true}},
		})},
	}
}

func http2(options object) object {
	const name = "extensions.upstreams.http.v3.HttpProtocolOptions"
	return object{"envoy." + name: typed(name, object{"explicit_http_config": object{"http2_protocol_options": options}})}
}

func controlCluster(proxy node.Proxy) object {
	cluster := object{
		"name": node.ControlCluster, "type": "EDS", "connect_timeout": "2s",
		"eds_cluster_config": object{"eds_config": fromFile(controlFile)},
		"typed_extension_protocol_options": http2(object{
			"connection_keepalive": object{"interval": "2s", "timeout": "5s"},
		}),
	}
	if proxy.TLS {
		cluster["transport_socket"] = object{
			"name": "tls",
			"typed_config": typed("extensions.transport_sockets.tls.v3.UpstreamTlsContext", object{
				"max_session_keys": 0,
				"common_tls_context": object{
					"alpn_protocols":                     list{"h2"},
					"tls_certificate_sds_secret_configs": list{secret(proxy, node.IdentitySecret)},
					"combined_validation_context": object{
						"validation_context_sds_secret_config": secret(proxy, node.TrustSecret),
						"default_validation_context": object{"match_typed_subject_alt_names": list{
							object{"san_type": "URI", "matcher": object{"prefix": spec.RoleControl.URIPrefix()}},
						}},
					},
				},
			}),
		}
	}
	return cluster
}

func fromFile(path string) object { return object{"path_config_source": object{"path": path}} }

func secret(proxy node.Proxy, name string) object {
	if proxy.Stock {
		return object{"name": name}
	}
	return object{"name": name, "sds_config": fromFile(node.SecretFile(name))}
}

// overload bounds what buffered requests can take. New calls get an error first; if those
// already uploading still push memory up, their connections are ended, before any has been offered.
func overload(maxHeap int64, connections int) object {
	const heap = "envoy.resource_monitors.fixed_heap"
	at := func(name string, fraction float64) object {
		return object{"name": name, "triggers": list{object{"name": heap, "threshold": object{"value": fraction}}}}
	}
	return object{
		"refresh_interval": "0.05s",
		"resource_monitors": list{
			object{
				"name": heap,
				"typed_config": typed(
					"extensions.resource_monitors.fixed_heap.v3.FixedHeapConfig",
					object{"max_heap_size_bytes": maxHeap},
				),
			},
			object{
				"name": "envoy.resource_monitors.global_downstream_max_connections",
				"typed_config": typed("extensions.resource_monitors.downstream_connections.v3.DownstreamConnectionsConfig",
					object{"max_active_downstream_connections": connections}),
			},
		},
		"actions": list{
			at("envoy.overload_actions.shrink_heap", 0.6), at("envoy.overload_actions.stop_accepting_requests", 0.8),
		},
		"loadshed_points": list{
			at("envoy.load_shed_points.http1_server_abort_dispatch", 0.95),
			at("envoy.load_shed_points.http2_server_go_away_and_close_on_dispatch", 0.95),
		},
	}
}

// WriteControlPlanes says where the control planes are. Envoy tries them in turn.
func WriteControlPlanes(dir string, addresses []netip.AddrPort) error {
	endpoints := list{}
	for _, a := range addresses {
		endpoints = append(endpoints, endpoint(a.Addr().String(), a.Port()))
	}
	return write(dir, controlFile, object{
		"resources": list{typed("config.endpoint.v3.ClusterLoadAssignment", assignment(endpoints))},
	})
}

func endpoint(host string, port uint16) object {
	return object{"endpoint": object{"address": object{"socket_address": object{"address": host, "port_value": port}}}}
}

func assignment(endpoints list) object {
	return object{"cluster_name": node.ControlCluster, "endpoints": list{object{"lb_endpoints": endpoints}}}
}

// WriteTrust gives Envoy the certificates that it trusts, in PEM. It uses them for new connections.
func WriteTrust(dir string, ca []byte) error {
	return writeSecret(dir, node.TrustSecret, "validation_context", object{"trusted_ca": object{"inline_bytes": ca}})
}

// WriteCertificate does the same for one of its own.
func WriteCertificate(dir, name string, cert, key []byte) error {
	return writeSecret(dir, name, "tls_certificate", object{
		"certificate_chain": object{"inline_bytes": cert}, "private_key": object{"inline_bytes": key},
	})
}

func writeSecret(dir, name, kind string, fields object) error {
	return write(dir, node.SecretFile(name), object{
		"resources": list{typed("extensions.transport_sockets.tls.v3.Secret", object{"name": name, kind: fields})},
	})
}
