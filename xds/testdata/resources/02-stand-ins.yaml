Listener calls (ceabb3c2): as in 01-gateway.yaml, Listener calls
Listener direct (f76df226): as in 01-gateway.yaml, Listener direct
Listener replan (0a90d299): as in 01-gateway.yaml, Listener replan
Listener relay (46c7c80c): as in 01-gateway.yaml, Listener relay
Listener steps (b5052bfa): as in 01-gateway.yaml, Listener steps
RouteConfiguration direct (58cf8d11): as in 01-gateway.yaml, RouteConfiguration direct
RouteConfiguration relay (61ae41a7): as in 01-gateway.yaml, RouteConfiguration relay
RouteConfiguration calls (325475f0):
  name: calls
  virtual_hosts:
    - as in 01-gateway.yaml, RouteConfiguration calls
    - name: functions-1
      domains: [/function/f/*]
      matcher:
        matcher_tree:
          input: {name: tag, typed_config: {'@type': envoy.type.matcher.v3.HttpRequestHeaderMatchInput, header_name: x-tapp-tag}}
          exact_match_map:
            map:
              default:
                action:
                  name: tag
                  typed_config:
                    '@type': envoy.config.route.v3.Route
                    name: default
                    match: {prefix: ""}
                    route: {cluster: tag.near.9b6f08cec9141cddd98b, timeout: 0s}
        on_no_match:
          matcher:
            matcher_list: as in 01-gateway.yaml, RouteConfiguration calls
            on_no_match:
              matcher:
                matcher_list: as in 01-gateway.yaml, RouteConfiguration calls
                on_no_match:
                  matcher:
                    matcher_list: as in 01-gateway.yaml, RouteConfiguration calls
                    on_no_match: as in this resource, above
      retry_policy: as in 01-gateway.yaml, RouteConfiguration calls
      request_body_buffer_limit: "16777216"
  response_headers_to_remove: [x-tappet-refused, x-tappet-why, x-tappet-ran]
  request_headers_to_add: [{header: {key: x-tappet-tag, value: '%ROUTE_NAME%'}, append_action: OVERWRITE_IF_EXISTS_OR_ADD}]
  request_headers_to_remove: [x-tappet-function]
  vhost_header: x-tappet-function
  typed_per_filter_config: {buffer: {'@type': filters.http.buffer.v3.BufferPerRoute, buffer: {max_request_bytes: 16777216}}}
Cluster step.far.c883504f4bd969aef0a8 (7490d860):
  name: step.far.c883504f4bd969aef0a8
  type: EDS
  eds_cluster_config: {eds_config: {ads: {}, initial_fetch_timeout: 0s, resource_api_version: V3}}
  connect_timeout: 2s
  circuit_breakers: as in 01-gateway.yaml, Cluster step.a.2e373f27ce804d4b2841
  typed_extension_protocol_options: as in 01-gateway.yaml, Cluster step.a.2e373f27ce804d4b2841
  outlier_detection: as in 01-gateway.yaml, Cluster step.a.2e373f27ce804d4b2841
  common_lb_config: {healthy_panic_threshold: {}, update_merge_window: 0s}
  upstream_connection_options: {tcp_keepalive: {keepalive_probes: 4, keepalive_time: 4, keepalive_interval: 1}}
  load_balancing_policy: {policies: [{typed_extension_config: {name: pick, typed_config: {'@type': load_balancing_policies.random.v3.Random}}}]}
Cluster step.far.f54f994b072f8a0d4008 (5d13a8fd):
  name: step.far.f54f994b072f8a0d4008
  type: EDS
  eds_cluster_config: {eds_config: {ads: {}, initial_fetch_timeout: 0s, resource_api_version: V3}}
  connect_timeout: 2s
  circuit_breakers: as in 01-gateway.yaml, Cluster step.a.2e373f27ce804d4b2841
  typed_extension_protocol_options: as in 01-gateway.yaml, Cluster step.a.2e373f27ce804d4b2841
  common_lb_config: {healthy_panic_threshold: {}, update_merge_window: 0s}
  upstream_connection_options: {tcp_keepalive: {keepalive_probes: 4, keepalive_time: 4, keepalive_interval: 1}}
  load_balancing_policy: {policies: [{typed_extension_config: {name: pick, typed_config: {'@type': load_balancing_policies.random.v3.Random}}}]}
Cluster step.near.2bb3dd82a54ecec8ae1b (1b7b5e44):
  name: step.near.2bb3dd82a54ecec8ae1b
  type: EDS
  eds_cluster_config: {eds_config: {ads: {}, initial_fetch_timeout: 0s, resource_api_version: V3}}
  connect_timeout: 2s
  circuit_breakers: as in 01-gateway.yaml, Cluster step.a.2e373f27ce804d4b2841
  typed_extension_protocol_options: as in 01-gateway.yaml, Cluster step.a.2e373f27ce804d4b2841
  common_lb_config: {healthy_panic_threshold: {}, update_merge_window: 0s}
  load_balancing_policy: {policies: [{typed_extension_config: {name: pick, typed_config: {'@type': load_balancing_policies.random.v3.Random}}}]}
Cluster step.near.45b7683eb4ce02e8e223 (16697d35):
  name: step.near.45b7683eb4ce02e8e223
  type: EDS
  eds_cluster_config: {eds_config: {ads: {}, initial_fetch_timeout: 0s, resource_api_version: V3}}
  connect_timeout: 2s
  circuit_breakers: as in 01-gateway.yaml, Cluster step.a.2e373f27ce804d4b2841
  typed_extension_protocol_options: as in 01-gateway.yaml, Cluster step.a.2e373f27ce804d4b2841
  common_lb_config: {healthy_panic_threshold: {}, update_merge_window: 0s}
  load_balancing_policy: {policies: [{typed_extension_config: {name: pick, typed_config: {'@type': load_balancing_policies.random.v3.Random}}}]}
Cluster step.near.6fac95de7277e2df8a63 (64b1e1d4):
  name: step.near.6fac95de7277e2df8a63
  type: EDS
  eds_cluster_config: {eds_config: {ads: {}, initial_fetch_timeout: 0s, resource_api_version: V3}}
  connect_timeout: 2s
  circuit_breakers: as in 01-gateway.yaml, Cluster step.a.2e373f27ce804d4b2841
  typed_extension_protocol_options: as in 01-gateway.yaml, Cluster step.a.2e373f27ce804d4b2841
  outlier_detection: as in 01-gateway.yaml, Cluster step.a.2e373f27ce804d4b2841
  common_lb_config: {healthy_panic_threshold: {}, update_merge_window: 0s}
  upstream_connection_options: {tcp_keepalive: {keepalive_probes: 4, keepalive_time: 4, keepalive_interval: 1}}
  load_balancing_policy: {policies: [{typed_extension_config: {name: pick, typed_config: {'@type': load_balancing_policies.random.v3.Random}}}]}
Cluster step.near.a6ef98fe50665c88cfd3 (8d93474d):
  name: step.near.a6ef98fe50665c88cfd3
  type: EDS
  eds_cluster_config: {eds_config: {ads: {}, initial_fetch_timeout: 0s, resource_api_version: V3}}
  connect_timeout: 2s
  circuit_breakers: as in 01-gateway.yaml, Cluster step.a.2e373f27ce804d4b2841
  typed_extension_protocol_options: as in 01-gateway.yaml, Cluster step.a.2e373f27ce804d4b2841
  common_lb_config: {healthy_panic_threshold: {}, update_merge_window: 0s}
  upstream_connection_options: {tcp_keepalive: {keepalive_probes: 4, keepalive_time: 4, keepalive_interval: 1}}
  load_balancing_policy: {policies: [{typed_extension_config: {name: pick, typed_config: {'@type': load_balancing_policies.random.v3.Random}}}]}
Cluster step.near_.37c47859f5f1b0d5cca6 (c339d789):
  name: step.near_.37c47859f5f1b0d5cca6
  type: EDS
  eds_cluster_config: {eds_config: {ads: {}, initial_fetch_timeout: 0s, resource_api_version: V3}}
  connect_timeout: 2s
  circuit_breakers: as in 01-gateway.yaml, Cluster step.a.2e373f27ce804d4b2841
  typed_extension_protocol_options: as in 01-gateway.yaml, Cluster step.a.2e373f27ce804d4b2841
  common_lb_config: {healthy_panic_threshold: {}, update_merge_window: 0s}
  upstream_connection_options: {tcp_keepalive: {keepalive_probes: 4, keepalive_time: 4, keepalive_interval: 1}}
  load_balancing_policy: {policies: [{typed_extension_config: {name: pick, typed_config: {'@type': load_balancing_policies.random.v3.Random}}}]}
Cluster step.near_.a40ef02d9468ae77f7dc (3de4e3ae):
  name: step.near_.a40ef02d9468ae77f7dc
  type: EDS
  eds_cluster_config: {eds_config: {ads: {}, initial_fetch_timeout: 0s, resource_api_version: V3}}
  connect_timeout: 2s
  circuit_breakers: as in 01-gateway.yaml, Cluster step.a.2e373f27ce804d4b2841
  typed_extension_protocol_options: as in 01-gateway.yaml, Cluster step.a.2e373f27ce804d4b2841
  outlier_detection: as in 01-gateway.yaml, Cluster step.a.2e373f27ce804d4b2841
  common_lb_config: {healthy_panic_threshold: {}, update_merge_window: 0s}
  upstream_connection_options: {tcp_keepalive: {keepalive_probes: 4, keepalive_time: 4, keepalive_interval: 1}}
  load_balancing_policy: {policies: [{typed_extension_config: {name: pick, typed_config: {'@type': load_balancing_policies.random.v3.Random}}}]}
Cluster step.stand-ins.11ca05e5ee850f28d4f3 (df18415f):
  name: step.stand-ins.11ca05e5ee850f28d4f3
  type: EDS
  eds_cluster_config: {eds_config: {ads: {}, initial_fetch_timeout: 0s, resource_api_version: V3}}
  connect_timeout: 2s
  circuit_breakers: as in 01-gateway.yaml, Cluster step.a.2e373f27ce804d4b2841
  typed_extension_protocol_options: as in 01-gateway.yaml, Cluster step.a.2e373f27ce804d4b2841
  common_lb_config: {healthy_panic_threshold: {}, update_merge_window: 0s}
  load_balancing_policy: {policies: [{typed_extension_config: {name: pick, typed_config: {'@type': load_balancing_policies.random.v3.Random}}}]}
Cluster step.stand-ins.778b036405b342ed2fc5 (45e385ff):
  name: step.stand-ins.778b036405b342ed2fc5
  type: EDS
  eds_cluster_config: {eds_config: {ads: {}, initial_fetch_timeout: 0s, resource_api_version: V3}}
  connect_timeout: 2s
  circuit_breakers: as in 01-gateway.yaml, Cluster step.a.2e373f27ce804d4b2841
  typed_extension_protocol_options: as in 01-gateway.yaml, Cluster step.a.2e373f27ce804d4b2841
  common_lb_config: {healthy_panic_threshold: {}, update_merge_window: 0s}
  load_balancing_policy: {policies: [{typed_extension_config: {name: pick, typed_config: {'@type': load_balancing_policies.random.v3.Random}}}]}
Cluster probe.near_.6d53777a2bf7a7a17738 (ee02410d):
  name: probe.near_.6d53777a2bf7a7a17738
  cluster_type:
    name: envoy.clusters.composite
    typed_config:
      '@type': clusters.composite.v3.ClusterConfig
      clusters: [{name: step.near_.a40ef02d9468ae77f7dc}, {name: step.stand-ins.11ca05e5ee850f28d4f3}]
  lb_policy: CLUSTER_PROVIDED
  circuit_breakers: as in 01-gateway.yaml, Cluster step.a.2e373f27ce804d4b2841
Cluster probe.near_.ec0874850287ebdc2213 (9fb16ba3):
  name: probe.near_.ec0874850287ebdc2213
  cluster_type:
    name: envoy.clusters.composite
    typed_config:
      '@type': clusters.composite.v3.ClusterConfig
      clusters: [{name: step.near_.37c47859f5f1b0d5cca6}, {name: step.stand-ins.778b036405b342ed2fc5}]
  lb_policy: CLUSTER_PROVIDED
  circuit_breakers: as in 01-gateway.yaml, Cluster step.a.2e373f27ce804d4b2841
Cluster relay.far.03f8928b4cd4a98bc8eb (860daed0):
  name: relay.far.03f8928b4cd4a98bc8eb
  cluster_type:
    name: envoy.clusters.composite
    typed_config: {'@type': clusters.composite.v3.ClusterConfig, clusters: [{name: step.far.f54f994b072f8a0d4008}]}
  lb_policy: CLUSTER_PROVIDED
  circuit_breakers: as in 01-gateway.yaml, Cluster step.a.2e373f27ce804d4b2841
Cluster relay.far.15ef5707e6884e0d9b23 (bedc7c35):
  name: relay.far.15ef5707e6884e0d9b23
  cluster_type:
    name: envoy.clusters.composite
    typed_config: {'@type': clusters.composite.v3.ClusterConfig, clusters: [{name: step.far.c883504f4bd969aef0a8}]}
  lb_policy: CLUSTER_PROVIDED
  circuit_breakers: as in 01-gateway.yaml, Cluster step.a.2e373f27ce804d4b2841
Cluster tag.near.9b6f08cec9141cddd98b (ffb9bed9):
  name: tag.near.9b6f08cec9141cddd98b
  cluster_type:
    name: envoy.clusters.composite
    typed_config:
      '@type': clusters.composite.v3.ClusterConfig
      clusters:
        - {name: step.near.6fac95de7277e2df8a63}
        - {name: step.near.45b7683eb4ce02e8e223}
        - {name: step.near.a6ef98fe50665c88cfd3}
        - {name: step.near.2bb3dd82a54ecec8ae1b}
  lb_policy: CLUSTER_PROVIDED
  circuit_breakers: as in 01-gateway.yaml, Cluster step.a.2e373f27ce804d4b2841
Cluster version.0 (2976aa1a): {name: version.0}
Cluster picker (6e63e70f): as in 01-gateway.yaml, Cluster picker
Cluster chains (d5c9222c): as in 01-gateway.yaml, Cluster chains
Cluster replan (930e275b): as in 01-gateway.yaml, Cluster replan
ClusterLoadAssignment step.far.c883504f4bd969aef0a8 (facb7848):
  cluster_name: step.far.c883504f4bd969aef0a8
  endpoints:
    - lb_endpoints:
        - endpoint:
            address: {socket_address: {address: 127.0.0.1, port_value: 9002}}
            hostname: 0291f8ff83737ba11e8ad2ce9704e21f.controller.tappet
          health_status: HEALTHY
          metadata: {filter_metadata: {envoy.lb: {hash_key: far}, tappet: {offer: relay.a.435ef70276eb2137b231}}}
          load_balancing_weight: 1
  policy: {overprovisioning_factor: 1000000}
ClusterLoadAssignment step.far.f54f994b072f8a0d4008 (804454fc):
  cluster_name: step.far.f54f994b072f8a0d4008
  endpoints:
    - lb_endpoints:
        - endpoint: as in 02-stand-ins.yaml, ClusterLoadAssignment step.far.c883504f4bd969aef0a8
          health_status: HEALTHY
          metadata: {filter_metadata: {envoy.lb: {hash_key: far}, tappet: {offer: relay.a.d3e75512456e7763215e}}}
          load_balancing_weight: 1
  policy: {overprovisioning_factor: 1000000}
ClusterLoadAssignment step.near.2bb3dd82a54ecec8ae1b (2b3dd21b):
  cluster_name: step.near.2bb3dd82a54ecec8ae1b
  endpoints:
    - lb_endpoints:
        - endpoint: {address: {envoy_internal_address: {server_listener_name: relay}}}
          health_status: HEALTHY
          metadata:
            filter_metadata:
              envoy.lb: {hash_key: near}
              envoy.transport_socket_match: {local: "true"}
              tappet: {offer: probe.near_.ec0874850287ebdc2213}
          load_balancing_weight: 1
  policy: {overprovisioning_factor: 1000000}
ClusterLoadAssignment step.near.45b7683eb4ce02e8e223 (c8f4f13c):
  cluster_name: step.near.45b7683eb4ce02e8e223
  endpoints:
    - lb_endpoints:
        - endpoint: {address: {envoy_internal_address: {server_listener_name: relay}}}
          health_status: HEALTHY
          metadata:
            filter_metadata:
              envoy.lb: {hash_key: near}
              envoy.transport_socket_match: {local: "true"}
              tappet: {offer: probe.near_.6d53777a2bf7a7a17738}
          load_balancing_weight: 1
  policy: {overprovisioning_factor: 1000000}
ClusterLoadAssignment step.near.6fac95de7277e2df8a63 (781645df):
  cluster_name: step.near.6fac95de7277e2df8a63
  endpoints:
    - lb_endpoints:
        - endpoint:
            address: {socket_address: {address: 127.0.0.1, port_value: 9003}}
            hostname: b4cff4cda9db17ff05f0175f63fad22f.controller.tappet
          health_status: HEALTHY
          metadata: {filter_metadata: {envoy.lb: {hash_key: near}, tappet: {offer: relay.a.5ddd4ee878ac3d1d9b02}}}
          load_balancing_weight: 1
  policy: {overprovisioning_factor: 1000000}
ClusterLoadAssignment step.near.a6ef98fe50665c88cfd3 (e89ac232):
  cluster_name: step.near.a6ef98fe50665c88cfd3
  endpoints:
    - lb_endpoints:
        - endpoint: as in 02-stand-ins.yaml, ClusterLoadAssignment step.near.6fac95de7277e2df8a63
          health_status: HEALTHY
          metadata: {filter_metadata: {envoy.lb: {hash_key: near}, tappet: {offer: relay.a.a8f7cc09660070268b8c}}}
          load_balancing_weight: 1
  policy: {overprovisioning_factor: 1000000}
ClusterLoadAssignment step.near_.37c47859f5f1b0d5cca6 (b995546e):
  cluster_name: step.near_.37c47859f5f1b0d5cca6
  endpoints:
    - lb_endpoints:
        - endpoint: as in 02-stand-ins.yaml, ClusterLoadAssignment step.near.6fac95de7277e2df8a63
          health_status: HEALTHY
          metadata: {filter_metadata: {envoy.lb: {hash_key: 'near?'}, tappet: {offer: relay.a.a8f7cc09660070268b8c}}}
          load_balancing_weight: 1
  policy: {overprovisioning_factor: 1000000}
ClusterLoadAssignment step.near_.a40ef02d9468ae77f7dc (47b15fad):
  cluster_name: step.near_.a40ef02d9468ae77f7dc
  endpoints:
    - lb_endpoints:
        - endpoint: as in 02-stand-ins.yaml, ClusterLoadAssignment step.near.6fac95de7277e2df8a63
          health_status: HEALTHY
          metadata: {filter_metadata: {envoy.lb: {hash_key: 'near?'}, tappet: {offer: relay.a.5ddd4ee878ac3d1d9b02}}}
          load_balancing_weight: 1
  policy: {overprovisioning_factor: 1000000}
ClusterLoadAssignment step.stand-ins.11ca05e5ee850f28d4f3 (0803a015):
  cluster_name: step.stand-ins.11ca05e5ee850f28d4f3
  endpoints:
    - lb_endpoints:
        - endpoint: {address: {envoy_internal_address: {server_listener_name: relay}}}
          health_status: HEALTHY
          metadata:
            filter_metadata:
              envoy.lb: {hash_key: stand-ins}
              envoy.transport_socket_match: {local: "true"}
              tappet: {offer: relay.far.15ef5707e6884e0d9b23}
          load_balancing_weight: 1
  policy: {overprovisioning_factor: 1000000}
ClusterLoadAssignment step.stand-ins.778b036405b342ed2fc5 (3849ee4e):
  cluster_name: step.stand-ins.778b036405b342ed2fc5
  endpoints:
    - lb_endpoints:
        - endpoint: {address: {envoy_internal_address: {server_listener_name: relay}}}
          health_status: HEALTHY
          metadata:
            filter_metadata:
              envoy.lb: {hash_key: stand-ins}
              envoy.transport_socket_match: {local: "true"}
              tappet: {offer: relay.far.03f8928b4cd4a98bc8eb}
          load_balancing_weight: 1
  policy: {overprovisioning_factor: 1000000}
