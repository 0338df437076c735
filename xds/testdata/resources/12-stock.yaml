Listener calls (ceabb3c2): as in 01-gateway.yaml, Listener calls
Listener direct (f76df226): as in 01-gateway.yaml, Listener direct
Listener replan (0a90d299): as in 01-gateway.yaml, Listener replan
Listener relay (46c7c80c): as in 01-gateway.yaml, Listener relay
RouteConfiguration direct (58cf8d11): as in 01-gateway.yaml, RouteConfiguration direct
RouteConfiguration relay (61ae41a7): as in 01-gateway.yaml, RouteConfiguration relay
RouteConfiguration calls (efaff644):
  name: calls
  virtual_hosts:
    - as in 09-chains.yaml, RouteConfiguration calls
    - as in 01-gateway.yaml, RouteConfiguration calls
    - name: functions-2
      domains: [/function/twice/*]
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
                    direct_response:
                      status: 503
                      body_format: {json_format: {error: no_worker, message: this gateway has no supervisor to run chains}, omit_empty_values: true}
                    response_headers_to_add:
                      - {header: {key: x-tappet-error, value: no_worker}, append_action: OVERWRITE_IF_EXISTS_OR_ADD}
                      - {header: {key: content-type, value: application/json}, append_action: OVERWRITE_IF_EXISTS_OR_ADD}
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
      retry_policy: as in 09-chains.yaml, RouteConfiguration calls
      request_body_buffer_limit: "16777216"
  response_headers_to_remove: [x-tappet-refused, x-tappet-why, x-tappet-ran]
  request_headers_to_add: [{header: {key: x-tappet-tag, value: '%ROUTE_NAME%'}, append_action: OVERWRITE_IF_EXISTS_OR_ADD}]
  request_headers_to_remove: [x-tappet-function]
  vhost_header: x-tappet-function
  typed_per_filter_config: {buffer: {'@type': filters.http.buffer.v3.BufferPerRoute, buffer: {max_request_bytes: 16777216}}}
Cluster step.a.2e373f27ce804d4b2841 (8eff051a):
  name: step.a.2e373f27ce804d4b2841
  type: EDS
  eds_cluster_config: {eds_config: {ads: {}, initial_fetch_timeout: 0s, resource_api_version: V3}}
  connect_timeout: 2s
  circuit_breakers: as in 01-gateway.yaml, Cluster step.a.2e373f27ce804d4b2841
  typed_extension_protocol_options: as in 01-gateway.yaml, Cluster step.a.2e373f27ce804d4b2841
  outlier_detection: as in 01-gateway.yaml, Cluster step.a.2e373f27ce804d4b2841
  common_lb_config: {healthy_panic_threshold: {}, update_merge_window: 0s}
  transport_socket:
    name: envoy.transport_sockets.tls
    typed_config:
      '@type': transport_sockets.tls.v3.UpstreamTlsContext
      common_tls_context:
        tls_params: {tls_maximum_protocol_version: TLSv1_2}
        tls_certificate_sds_secret_configs: [{name: identity}]
        validation_context_sds_secret_config: {name: trust}
      auto_host_sni: true
      auto_sni_san_validation: true
      max_session_keys: 0
  upstream_connection_options: {tcp_keepalive: {keepalive_probes: 4, keepalive_time: 4, keepalive_interval: 1}}
  load_balancing_policy: {policies: [{typed_extension_config: {name: pick, typed_config: {'@type': load_balancing_policies.random.v3.Random}}}]}
Cluster step.a.fa2d5eeaada4706a64f2 (437346c8):
  name: step.a.fa2d5eeaada4706a64f2
  type: EDS
  eds_cluster_config: {eds_config: {ads: {}, initial_fetch_timeout: 0s, resource_api_version: V3}}
  connect_timeout: 2s
  circuit_breakers: as in 01-gateway.yaml, Cluster step.a.2e373f27ce804d4b2841
  typed_extension_protocol_options: as in 01-gateway.yaml, Cluster step.a.2e373f27ce804d4b2841
  common_lb_config: {healthy_panic_threshold: {}, update_merge_window: 0s}
  transport_socket: as in 12-stock.yaml, Cluster step.a.2e373f27ce804d4b2841
  upstream_connection_options: {tcp_keepalive: {keepalive_probes: 4, keepalive_time: 4, keepalive_interval: 1}}
  load_balancing_policy: {policies: [{typed_extension_config: {name: pick, typed_config: {'@type': load_balancing_policies.random.v3.Random}}}]}
Cluster tag.a.88acbcd9506459132c0b (d81a6fb4): as in 01-gateway.yaml, Cluster tag.a.88acbcd9506459132c0b
Cluster version.0 (2976aa1a): {name: version.0}
Cluster picker (6e63e70f): as in 01-gateway.yaml, Cluster picker
Cluster chains (d5c9222c): as in 01-gateway.yaml, Cluster chains
Cluster replan (930e275b): as in 01-gateway.yaml, Cluster replan
ClusterLoadAssignment step.a.2e373f27ce804d4b2841 (1ba5d3e8): as in 01-gateway.yaml, ClusterLoadAssignment step.a.2e373f27ce804d4b2841
ClusterLoadAssignment step.a.fa2d5eeaada4706a64f2 (859f703a): as in 01-gateway.yaml, ClusterLoadAssignment step.a.fa2d5eeaada4706a64f2
