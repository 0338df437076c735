Listener calls (691c2491):
  name: calls
  address: {socket_address: {address: 127.0.0.1, port_value: 8080}}
  filter_chains:
    - filters:
        - name: http
          typed_config:
            '@type': filters.network.http_connection_manager.v3.HttpConnectionManager
            stat_prefix: calls
            rds: {config_source: {ads: {}, initial_fetch_timeout: 0s, resource_api_version: V3}, route_config_name: calls}
            http_filters: as in 01-gateway.yaml, Listener calls
            tracing:
              random_sampling: {value: 5}
              provider:
                name: otlp
                typed_config:
                  '@type': envoy.config.trace.v3.OpenTelemetryConfig
                  http_service: {http_uri: {uri: 'http://127.0.0.1:4318/v1/traces', cluster: collector, timeout: 5s}}
                  service_name: tappet-gateway
            http_protocol_options: {accept_http_10: true, default_host_for_http_10: tappet, enable_trailers: true}
            server_header_transformation: PASS_THROUGH
            stream_idle_timeout: 0s
            request_timeout: 300s
            request_headers_timeout: 30s
            access_log:
              - as in 01-gateway.yaml, Listener calls
              - name: calls
                typed_config:
                  '@type': access_loggers.stream.v3.StdoutAccessLog
                  log_format:
                    json_format:
                      attempts: '%UPSTREAM_REQUEST_ATTEMPT_COUNT%'
                      bytes_received: '%BYTES_RECEIVED%'
                      bytes_sent: '%BYTES_SENT%'
                      client: '%DOWNSTREAM_REMOTE_ADDRESS_WITHOUT_PORT%'
                      controller: '%RESP(x-tappet-controller)%'
                      error: '%RESP(x-tappet-error)%'
                      method: '%REQ(:method)%'
                      milliseconds: '%DURATION%'
                      path: '%PATH(NQ:PATH)%'
                      request_id: '%REQ(x-request-id)%'
                      status: '%RESPONSE_CODE%'
                      tag: '%ROUTE_NAME%'
                      time: '%START_TIME%'
                      trace_id: '%TRACE_ID%'
                      version: '%METADATA(VIRTUAL_HOST:tappet:version)%'
                      worker: '%RESP(x-tappet-worker)%'
                      zone: '%RESP(x-tappet-zone)%'
            use_remote_address: true
            early_header_mutation_extensions: as in 01-gateway.yaml, Listener calls
            generate_request_id: true
            preserve_external_request_id: true
            always_set_request_id_in_response: true
            upgrade_configs: as in 01-gateway.yaml, Listener calls
            normalize_path: true
            request_id_extension: as in 01-gateway.yaml, Listener calls
            local_reply_config: as in 01-gateway.yaml, Listener calls
      transport_socket_connect_timeout: 30s
  traffic_direction: INBOUND
  enable_reuse_port: false
Listener direct (f76df226): as in 01-gateway.yaml, Listener direct
Listener replan (0a90d299): as in 01-gateway.yaml, Listener replan
Listener relay (46c7c80c): as in 01-gateway.yaml, Listener relay
Listener steps (b5052bfa): as in 01-gateway.yaml, Listener steps
RouteConfiguration direct (58cf8d11): as in 01-gateway.yaml, RouteConfiguration direct
RouteConfiguration relay (61ae41a7): as in 01-gateway.yaml, RouteConfiguration relay
RouteConfiguration calls (cfc820d3):
  name: calls
  virtual_hosts:
    - name: unknown
      domains: ['*']
      routes: as in 01-gateway.yaml, RouteConfiguration calls
      typed_per_filter_config: as in 01-gateway.yaml, RouteConfiguration calls
      metadata: {filter_metadata: {tappet: {version: 0}}}
    - name: functions-1
      domains: [/function/f/*]
      matcher:
        matcher_tree:
          input: {name: tag, typed_config: {'@type': envoy.type.matcher.v3.HttpRequestHeaderMatchInput, header_name: x-tappet-named}}
          exact_match_map: as in 01-gateway.yaml, RouteConfiguration calls
        on_no_match:
          matcher:
            matcher_list:
              matchers:
                - predicate: as in 01-gateway.yaml, RouteConfiguration calls
                  on_match:
                    matcher:
                      matcher_list:
                        matchers:
                          - predicate:
                              single_predicate:
                                input: {name: tag, typed_config: {'@type': envoy.type.matcher.v3.HttpRequestHeaderMatchInput, header_name: x-tappet-named}}
                                value_match: {safe_regex: {google_re2: {}, regex: \C+}}
                            on_match:
                              action:
                                name: tag
                                typed_config:
                                  '@type': envoy.config.route.v3.Route
                                  match: {prefix: ""}
                                  direct_response:
                                    status: 400
                                    body_format:
                                      json_format: {error: unknown_tag, message: 'the script has no tag "%REQ(x-tappet-named):200%"'}
                                      omit_empty_values: true
                                  response_headers_to_add: as in 01-gateway.yaml, RouteConfiguration calls
                      on_no_match:
                        action:
                          name: tag
                          typed_config:
                            '@type': envoy.config.route.v3.Route
                            match: {prefix: ""}
                            route: {cluster: replan, timeout: 0s, retry_policy: {num_retries: 0}}
                            request_headers_to_add: [{header: {key: x-tappet-named, value: '%REQ(x-tappet-tag)%'}, append_action: OVERWRITE_IF_EXISTS_OR_ADD}]
            on_no_match:
              matcher:
                matcher_list:
                  matchers:
                    - predicate: as in 01-gateway.yaml, RouteConfiguration calls
                      on_match: as in this resource, above
                on_no_match:
                  matcher:
                    matcher_list: as in this resource, above
                    on_no_match: as in 01-gateway.yaml, RouteConfiguration calls
      retry_policy: as in 01-gateway.yaml, RouteConfiguration calls
      request_body_buffer_limit: "16777216"
      metadata: {filter_metadata: {tappet: {version: 0}}}
  response_headers_to_remove: [x-tappet-refused, x-tappet-why, x-tappet-ran]
  request_headers_to_add: [{header: {key: x-tappet-tag, value: '%ROUTE_NAME%'}, append_action: OVERWRITE_IF_EXISTS_OR_ADD}]
  request_headers_to_remove: [x-tappet-function]
  vhost_header: x-tappet-function
  typed_per_filter_config:
    body_tag:
      '@type': envoy.config.route.v3.FilterConfig
      config: as in 01-gateway.yaml, Listener calls
    buffer: {'@type': filters.http.buffer.v3.BufferPerRoute, buffer: {max_request_bytes: 16777216}}
    name_tag:
      '@type': envoy.config.route.v3.FilterConfig
      config:
        '@type': filters.http.lua.v3.LuaPerRoute
        source_code: {inline_string: "local sources = {\"header\",\"query\",\"body\",}\n<nametag.lua>"}
Cluster collector (49672f37):
  name: collector
  type: STRICT_DNS
  connect_timeout: 2s
  load_assignment:
    cluster_name: collector
    endpoints: [{lb_endpoints: [{endpoint: {address: {socket_address: {address: 127.0.0.1, port_value: 4318}}}}]}]
    policy: {overprovisioning_factor: 1000000}
  circuit_breakers: as in 01-gateway.yaml, Cluster step.a.2e373f27ce804d4b2841
  typed_extension_protocol_options: as in 06-direct.yaml, Cluster upstream.a.1e7307e7352de1680ec7
  dns_lookup_family: V4_PREFERRED
  common_lb_config: {healthy_panic_threshold: {}, update_merge_window: 0s}
  upstream_connection_options: {tcp_keepalive: {keepalive_probes: 4, keepalive_time: 4, keepalive_interval: 1}}
Cluster step.a.2e373f27ce804d4b2841 (4b90aa77): as in 01-gateway.yaml, Cluster step.a.2e373f27ce804d4b2841
Cluster step.a.fa2d5eeaada4706a64f2 (f88eebc3): as in 01-gateway.yaml, Cluster step.a.fa2d5eeaada4706a64f2
Cluster tag.a.88acbcd9506459132c0b (d81a6fb4): as in 01-gateway.yaml, Cluster tag.a.88acbcd9506459132c0b
Cluster version.0 (2976aa1a): {name: version.0}
Cluster picker (6e63e70f): as in 01-gateway.yaml, Cluster picker
Cluster chains (d5c9222c): as in 01-gateway.yaml, Cluster chains
Cluster replan (930e275b): as in 01-gateway.yaml, Cluster replan
ClusterLoadAssignment step.a.2e373f27ce804d4b2841 (1ba5d3e8): as in 01-gateway.yaml, ClusterLoadAssignment step.a.2e373f27ce804d4b2841
ClusterLoadAssignment step.a.fa2d5eeaada4706a64f2 (859f703a): as in 01-gateway.yaml, ClusterLoadAssignment step.a.fa2d5eeaada4706a64f2
