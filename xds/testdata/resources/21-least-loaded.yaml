Listener calls (ceabb3c2): as in 01-gateway.yaml, Listener calls
Listener direct (f76df226): as in 01-gateway.yaml, Listener direct
Listener replan (0a90d299): as in 01-gateway.yaml, Listener replan
Listener relay (46c7c80c): as in 01-gateway.yaml, Listener relay
Listener steps (b5052bfa): as in 01-gateway.yaml, Listener steps
RouteConfiguration direct (58cf8d11): as in 01-gateway.yaml, RouteConfiguration direct
RouteConfiguration relay (61ae41a7): as in 01-gateway.yaml, RouteConfiguration relay
RouteConfiguration calls (c558414f):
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
                    route: {cluster: tag.a+2.beaab3c38ad0852a76cf, timeout: 0s}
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
Cluster step.a+2.3da7f201bde96e9d041b (0d3ea2d9):
  name: step.a+2.3da7f201bde96e9d041b
  type: EDS
  eds_cluster_config: {eds_config: {ads: {}, initial_fetch_timeout: 0s, resource_api_version: V3}}
  connect_timeout: 2s
  circuit_breakers: as in 01-gateway.yaml, Cluster step.a.2e373f27ce804d4b2841
  typed_extension_protocol_options: as in 01-gateway.yaml, Cluster step.a.2e373f27ce804d4b2841
  outlier_detection: as in 01-gateway.yaml, Cluster step.a.2e373f27ce804d4b2841
  common_lb_config: {healthy_panic_threshold: {}, update_merge_window: 0s}
  upstream_connection_options: {tcp_keepalive: {keepalive_probes: 4, keepalive_time: 4, keepalive_interval: 1}}
  load_balancing_policy:
    policies:
      - typed_extension_config: {name: pick, typed_config: {'@type': load_balancing_policies.least_request.v3.LeastRequest, choice_count: 8}}
Cluster step.a+2.4b27da64994004d06120 (fa31c746):
  name: step.a+2.4b27da64994004d06120
  type: EDS
  eds_cluster_config: {eds_config: {ads: {}, initial_fetch_timeout: 0s, resource_api_version: V3}}
  connect_timeout: 2s
  circuit_breakers: as in 01-gateway.yaml, Cluster step.a.2e373f27ce804d4b2841
  typed_extension_protocol_options: as in 01-gateway.yaml, Cluster step.a.2e373f27ce804d4b2841
  common_lb_config: {healthy_panic_threshold: {}, update_merge_window: 0s}
  upstream_connection_options: {tcp_keepalive: {keepalive_probes: 4, keepalive_time: 4, keepalive_interval: 1}}
  load_balancing_policy: {policies: [{typed_extension_config: {name: pick, typed_config: {'@type': load_balancing_policies.random.v3.Random}}}]}
Cluster step.a+2.5aa98f1e9d87025f1283 (18118859):
  name: step.a+2.5aa98f1e9d87025f1283
  type: EDS
  eds_cluster_config: {eds_config: {ads: {}, initial_fetch_timeout: 0s, resource_api_version: V3}}
  connect_timeout: 2s
  circuit_breakers: as in 01-gateway.yaml, Cluster step.a.2e373f27ce804d4b2841
  typed_extension_protocol_options: as in 01-gateway.yaml, Cluster step.a.2e373f27ce804d4b2841
  outlier_detection: as in 01-gateway.yaml, Cluster step.a.2e373f27ce804d4b2841
  common_lb_config: {healthy_panic_threshold: {}, update_merge_window: 0s}
  upstream_connection_options: {tcp_keepalive: {keepalive_probes: 4, keepalive_time: 4, keepalive_interval: 1}}
  load_balancing_policy: {policies: [{typed_extension_config: {name: pick, typed_config: {'@type': load_balancing_policies.random.v3.Random}}}]}
Cluster tag.a+2.beaab3c38ad0852a76cf (b215997c):
  name: tag.a+2.beaab3c38ad0852a76cf
  cluster_type:
    name: envoy.clusters.composite
    typed_config:
      '@type': clusters.composite.v3.ClusterConfig
      clusters:
        - {name: step.a+2.3da7f201bde96e9d041b}
        - {name: step.a+2.3da7f201bde96e9d041b}
        - {name: step.a+2.5aa98f1e9d87025f1283}
        - {name: step.a+2.5aa98f1e9d87025f1283}
        - {name: step.a+2.5aa98f1e9d87025f1283}
        - {name: step.a+2.4b27da64994004d06120}
        - {name: step.a+2.4b27da64994004d06120}
        - {name: step.a+2.4b27da64994004d06120}
  lb_policy: CLUSTER_PROVIDED
  circuit_breakers: as in 01-gateway.yaml, Cluster step.a.2e373f27ce804d4b2841
Cluster version.0 (2976aa1a): {name: version.0}
Cluster picker (6e63e70f): as in 01-gateway.yaml, Cluster picker
Cluster chains (d5c9222c): as in 01-gateway.yaml, Cluster chains
Cluster replan (930e275b): as in 01-gateway.yaml, Cluster replan
ClusterLoadAssignment step.a+2.3da7f201bde96e9d041b (4d4cf174):
  cluster_name: step.a+2.3da7f201bde96e9d041b
  endpoints:
    - lb_endpoints:
        - as in 08-picker.yaml, ClusterLoadAssignment step.a.c7d93e257fb3edd1fd72
        - as in 08-picker.yaml, ClusterLoadAssignment step.b.116f66c28216e0b22949
        - endpoint:
            address: {socket_address: {address: 127.0.0.1, port_value: 9003}}
            hostname: 3cc6724ad05d2219515fef6db3d87442.worker.tappet
          health_status: HEALTHY
          metadata: {filter_metadata: {envoy.lb: {hash_key: c}, tappet: {offer: worker=c}}}
          load_balancing_weight: 1
  policy: {overprovisioning_factor: 1000000}
ClusterLoadAssignment step.a+2.4b27da64994004d06120 (21f7f3f5):
  cluster_name: step.a+2.4b27da64994004d06120
  endpoints:
    - lb_endpoints:
        - as in 08-picker.yaml, ClusterLoadAssignment step.a.a61268255ab98aceffe8
        - as in 08-picker.yaml, ClusterLoadAssignment step.b.ecca54e474f2916f6a93
        - endpoint: as in 21-least-loaded.yaml, ClusterLoadAssignment step.a+2.3da7f201bde96e9d041b
          health_status: HEALTHY
          metadata: {filter_metadata: {envoy.lb: {hash_key: c}, tappet: {offer: worker=c&wait}}}
          load_balancing_weight: 1
  policy: {overprovisioning_factor: 1000000}
ClusterLoadAssignment step.a+2.5aa98f1e9d87025f1283 (45f47610):
  cluster_name: step.a+2.5aa98f1e9d87025f1283
  endpoints: as in 21-least-loaded.yaml, ClusterLoadAssignment step.a+2.3da7f201bde96e9d041b
  policy: {overprovisioning_factor: 1000000}
