Listener calls (ceabb3c2): as in 01-gateway.yaml, Listener calls
Listener direct (f76df226): as in 01-gateway.yaml, Listener direct
Listener replan (0a90d299): as in 01-gateway.yaml, Listener replan
Listener relay (46c7c80c): as in 01-gateway.yaml, Listener relay
Listener steps (b5052bfa): as in 01-gateway.yaml, Listener steps
RouteConfiguration direct (613a8601): as in 01-gateway.yaml, RouteConfiguration direct
RouteConfiguration relay (61ae41a7): as in 01-gateway.yaml, RouteConfiguration relay
RouteConfiguration calls (6ad3639c):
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
                    route: {cluster: tag.a.f22349e3e0122a592047, timeout: 0s}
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
Cluster step.a.05d00a354496d782482b (1114d77c):
  name: step.a.05d00a354496d782482b
  type: EDS
  eds_cluster_config: {eds_config: {ads: {}, initial_fetch_timeout: 0s, resource_api_version: V3}}
  connect_timeout: 2s
  circuit_breakers: as in 01-gateway.yaml, Cluster step.a.2e373f27ce804d4b2841
  typed_extension_protocol_options: as in 01-gateway.yaml, Cluster step.a.2e373f27ce804d4b2841
  outlier_detection:
    consecutive_5xx: 3
    interval: 0.050s
    base_ejection_time: 0.075s
    max_ejection_percent: 100
    enforcing_consecutive_5xx: 100
    enforcing_success_rate: 0
    split_external_local_origin_errors: true
    consecutive_local_origin_failure: 3
    enforcing_local_origin_success_rate: 0
    max_ejection_time: 0.075s
  common_lb_config: {healthy_panic_threshold: {}, update_merge_window: 0s}
  upstream_connection_options: {tcp_keepalive: {keepalive_probes: 4, keepalive_time: 4, keepalive_interval: 1}}
  load_balancing_policy: {policies: [{typed_extension_config: {name: pick, typed_config: {'@type': load_balancing_policies.random.v3.Random}}}]}
Cluster step.a.fa2d5eeaada4706a64f2 (f88eebc3): as in 01-gateway.yaml, Cluster step.a.fa2d5eeaada4706a64f2
Cluster tag.a.f22349e3e0122a592047 (a9d505e8):
  name: tag.a.f22349e3e0122a592047
  cluster_type:
    name: envoy.clusters.composite
    typed_config:
      '@type': clusters.composite.v3.ClusterConfig
      clusters: [{name: step.a.05d00a354496d782482b}, {name: step.a.fa2d5eeaada4706a64f2}]
  lb_policy: CLUSTER_PROVIDED
  circuit_breakers: as in 01-gateway.yaml, Cluster step.a.2e373f27ce804d4b2841
  typed_extension_protocol_options:
    envoy.extensions.upstreams.http.v3.HttpProtocolOptions:
      '@type': upstreams.http.v3.HttpProtocolOptions
      common_http_protocol_options: {idle_timeout: 60s, max_headers_count: 200}
      explicit_http_config: {http_protocol_options: {enable_trailers: true}}
      outlier_detection:
        error_matcher:
          or_match:
            rules:
              - {http_response_headers_match: {headers: [{name: x-tappet-refused, string_match: {exact: slots}}]}}
              - http_response_headers_match: {headers: [{name: x-tappet-refused, string_match: {exact: max_concurrent_invocations}}]}
              - {http_response_headers_match: {headers: [{name: x-tappet-refused, string_match: {exact: capacity_used}}]}}
Cluster version.0 (2976aa1a): {name: version.0}
Cluster picker (6e63e70f): as in 01-gateway.yaml, Cluster picker
Cluster chains (d5c9222c): as in 01-gateway.yaml, Cluster chains
Cluster replan (930e275b): as in 01-gateway.yaml, Cluster replan
ClusterLoadAssignment step.a.05d00a354496d782482b (a388825b):
  cluster_name: step.a.05d00a354496d782482b
  endpoints: as in 01-gateway.yaml, ClusterLoadAssignment step.a.2e373f27ce804d4b2841
  policy: {overprovisioning_factor: 1000000}
ClusterLoadAssignment step.a.fa2d5eeaada4706a64f2 (859f703a): as in 01-gateway.yaml, ClusterLoadAssignment step.a.fa2d5eeaada4706a64f2
