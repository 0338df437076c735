Listener calls (ceabb3c2): as in 01-gateway.yaml, Listener calls
Listener direct (f76df226): as in 01-gateway.yaml, Listener direct
Listener replan (0a90d299): as in 01-gateway.yaml, Listener replan
Listener relay (46c7c80c): as in 01-gateway.yaml, Listener relay
Listener steps (b5052bfa): as in 01-gateway.yaml, Listener steps
RouteConfiguration direct (58cf8d11): as in 01-gateway.yaml, RouteConfiguration direct
RouteConfiguration relay (61ae41a7): as in 01-gateway.yaml, RouteConfiguration relay
RouteConfiguration calls (c1d260d2):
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
                    route: {cluster: tag.a.54ba668dce447249ff33, timeout: 0s}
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
Cluster step.a.2e373f27ce804d4b2841 (4b90aa77): as in 01-gateway.yaml, Cluster step.a.2e373f27ce804d4b2841
Cluster step.a.f82dd5b59ccb4cb3dd00 (fc64d5d7):
  name: step.a.f82dd5b59ccb4cb3dd00
  type: EDS
  eds_cluster_config: {eds_config: {ads: {}, initial_fetch_timeout: 0s, resource_api_version: V3}}
  connect_timeout: 2s
  circuit_breakers: as in 01-gateway.yaml, Cluster step.a.2e373f27ce804d4b2841
  typed_extension_protocol_options: as in 01-gateway.yaml, Cluster step.a.2e373f27ce804d4b2841
  common_lb_config: {healthy_panic_threshold: {}, update_merge_window: 0s}
  upstream_connection_options: {tcp_keepalive: {keepalive_probes: 4, keepalive_time: 4, keepalive_interval: 1}}
  load_balancing_policy: {policies: [{typed_extension_config: {name: pick, typed_config: {'@type': load_balancing_policies.random.v3.Random}}}]}
Cluster step.a.fa2d5eeaada4706a64f2 (f88eebc3): as in 01-gateway.yaml, Cluster step.a.fa2d5eeaada4706a64f2
Cluster tag.a.54ba668dce447249ff33 (9c6932c2):
  name: tag.a.54ba668dce447249ff33
  cluster_type:
    name: envoy.clusters.composite
    typed_config:
      '@type': clusters.composite.v3.ClusterConfig
      clusters: [{name: step.a.2e373f27ce804d4b2841}, {name: step.a.f82dd5b59ccb4cb3dd00}, {name: step.a.fa2d5eeaada4706a64f2}]
  lb_policy: CLUSTER_PROVIDED
  circuit_breakers: as in 01-gateway.yaml, Cluster step.a.2e373f27ce804d4b2841
Cluster tag.a.88acbcd9506459132c0b (d81a6fb4): as in 01-gateway.yaml, Cluster tag.a.88acbcd9506459132c0b
Cluster version.0 (2976aa1a): {name: version.0}
Cluster picker (6e63e70f): as in 01-gateway.yaml, Cluster picker
Cluster chains (d5c9222c): as in 01-gateway.yaml, Cluster chains
Cluster replan (930e275b): as in 01-gateway.yaml, Cluster replan
ClusterLoadAssignment step.a.2e373f27ce804d4b2841 (1ba5d3e8): as in 01-gateway.yaml, ClusterLoadAssignment step.a.2e373f27ce804d4b2841
ClusterLoadAssignment step.a.f82dd5b59ccb4cb3dd00 (9117996f):
  cluster_name: step.a.f82dd5b59ccb4cb3dd00
  endpoints:
    - lb_endpoints:
        - endpoint: as in 01-gateway.yaml, ClusterLoadAssignment step.a.2e373f27ce804d4b2841
          health_status: HEALTHY
          metadata: {filter_metadata: {envoy.lb: {hash_key: a}, tappet: {offer: worker=a&want=soon&wait}}}
          load_balancing_weight: 1
  policy: {overprovisioning_factor: 1000000}
ClusterLoadAssignment step.a.fa2d5eeaada4706a64f2 (859f703a): as in 01-gateway.yaml, ClusterLoadAssignment step.a.fa2d5eeaada4706a64f2
