Listener calls (83b27f72):
  name: calls
  address: {socket_address: {address: 127.0.0.1, port_value: 8080}}
  filter_chains:
    - filters:
        - name: http
          typed_config:
            '@type': filters.network.http_connection_manager.v3.HttpConnectionManager
            stat_prefix: calls
            rds: {config_source: {ads: {}, initial_fetch_timeout: 0s, resource_api_version: V3}, route_config_name: relay}
            http_filters:
              - {name: buffer, typed_config: {'@type': filters.http.buffer.v3.Buffer, max_request_bytes: 1073741825}}
              - name: hop
                typed_config:
                  '@type': filters.http.stateful_session.v3.StatefulSession
                  session_state:
                    name: envoy.http.stateful_session.header
                    typed_config: {'@type': http.stateful_session.header.v3.HeaderBasedSessionState, name: x-tappet-next-address}
                  strict: true
                disabled: true
              - as in 14-room.yaml, Listener calls
              - as in 01-gateway.yaml, Listener calls
            common_http_protocol_options: {idle_timeout: 180s, max_headers_count: 4100}
            http_protocol_options: {enable_trailers: true, allow_custom_methods: true}
            http2_protocol_options:
              initial_stream_window_size: 2097152
              initial_connection_window_size: 2147483647
              allow_connect: true
              override_stream_error_on_invalid_http_message: true
              connection_keepalive: {interval: 1.500s, timeout: 5s, interval_jitter: {value: 5}}
              enable_huffman_encoding: false
              max_header_field_size_kb: 256
              stream_reset_burst: "1073741824"
              stream_reset_rate: "1073741824"
            server_header_transformation: PASS_THROUGH
            max_request_headers_kb: 512
            stream_idle_timeout: 0s
            access_log:
              - name: errors
                filter: as in 14-room.yaml, Listener calls
                typed_config: as in 01-gateway.yaml, Listener calls
            early_header_mutation_extensions: as in 01-gateway.yaml, Listener direct
            generate_request_id: false
            proxy_100_continue: true
            upgrade_configs:
              - upgrade_type: websocket
                filters:
                  - as in this resource, above
                  - as in 14-room.yaml, Listener calls
                  - as in 01-gateway.yaml, Listener calls
            local_reply_config:
              mappers:
                - filter:
                    and_filter:
                      filters:
                        - extension_filter:
                            name: envoy.access_loggers.extension_filters.cel
                            typed_config: {'@type': access_loggers.filters.cel.v3.ExpressionFilter, expression: '''x-tappet-next-leg'' in request.headers'}
                        - {response_flag_filter: {flags: [UF]}}
                  status_code: 503
                  headers_to_add: as in 01-gateway.yaml, Listener direct
                - filter:
                    and_filter:
                      filters:
                        - as in this resource, above
                        - as in 14-room.yaml, Listener room
                  status_code: 503
                  headers_to_add: as in 01-gateway.yaml, Listener direct
                - filter:
                    and_filter:
                      filters:
                        - as in this resource, above
                        - as in 14-room.yaml, Listener room
                        - {response_flag_filter: {flags: [UC, UR, UPE, LR]}}
                  status_code: 503
                  headers_to_add: as in 01-gateway.yaml, Listener direct
                - as in 01-gateway.yaml, Listener calls
                - as in 01-gateway.yaml, Listener calls
                - as in 01-gateway.yaml, Listener direct
                - as in 01-gateway.yaml, Listener direct
      transport_socket_connect_timeout: 30s
  traffic_direction: INBOUND
  enable_reuse_port: false
Listener direct (d52609e6):
  name: direct
  filter_chains:
    - filters:
        - name: http
          typed_config:
            '@type': filters.network.http_connection_manager.v3.HttpConnectionManager
            stat_prefix: direct
            rds: {config_source: {ads: {}, initial_fetch_timeout: 0s, resource_api_version: V3}, route_config_name: direct}
            http_filters: as in 14-room.yaml, Listener direct
            common_http_protocol_options: {max_headers_count: 4100}
            http_protocol_options: {enable_trailers: true, allow_custom_methods: true}
            server_header_transformation: PASS_THROUGH
            max_request_headers_kb: 512
            stream_idle_timeout: 0s
            access_log:
              - as in 15-room-controller.yaml, Listener calls
              - as in 01-gateway.yaml, Listener direct
            early_header_mutation_extensions: as in 01-gateway.yaml, Listener direct
            generate_request_id: false
            proxy_100_continue: true
            upgrade_configs: as in 14-room.yaml, Listener direct
            local_reply_config: as in 14-room.yaml, Listener direct
  internal_listener: {}
RouteConfiguration direct (58cf8d11): as in 01-gateway.yaml, RouteConfiguration direct
RouteConfiguration relay (a8fe1657):
  name: relay
  virtual_hosts:
    - name: relay
      domains: ['*']
      routes:
        - match: {prefix: "", headers: [{name: x-tappet-next-leg, present_match: true}]}
          route: {cluster_header: x-tappet-next-leg, timeout: 0s}
          typed_per_filter_config:
            hop:
              '@type': envoy.config.route.v3.FilterConfig
              config:
                '@type': filters.http.stateful_session.v3.StatefulSessionPerRoute
                stateful_session:
                  session_state: as in 15-room-controller.yaml, Listener calls
                  strict: true
        - as in 01-gateway.yaml, RouteConfiguration relay
        - as in 01-gateway.yaml, RouteConfiguration relay
        - as in 01-gateway.yaml, RouteConfiguration relay
        - as in 01-gateway.yaml, RouteConfiguration relay
      request_body_buffer_limit: "1073741825"
Cluster step.a.9e09e6359282ef08d470 (7d6c1c77):
  name: step.a.9e09e6359282ef08d470
  type: EDS
  eds_cluster_config: {eds_config: {ads: {}, initial_fetch_timeout: 0s, resource_api_version: V3}}
  connect_timeout: 2s
  circuit_breakers: as in 01-gateway.yaml, Cluster step.a.2e373f27ce804d4b2841
  typed_extension_protocol_options: as in 14-room.yaml, Cluster step.far.14708277cf7d66b4473e
  outlier_detection: as in 01-gateway.yaml, Cluster step.a.2e373f27ce804d4b2841
  common_lb_config: {healthy_panic_threshold: {}, update_merge_window: 0s, override_host_status: {statuses: [HEALTHY, UNHEALTHY]}}
  upstream_connection_options: {tcp_keepalive: {keepalive_probes: 4, keepalive_time: 4, keepalive_interval: 1}}
  load_balancing_policy: {policies: [{typed_extension_config: {name: pick, typed_config: {'@type': load_balancing_policies.random.v3.Random}}}]}
Cluster step.a.bc46462eca2be26727fb (c3e0b08d):
  name: step.a.bc46462eca2be26727fb
  type: EDS
  eds_cluster_config: {eds_config: {ads: {}, initial_fetch_timeout: 0s, resource_api_version: V3}}
  connect_timeout: 2s
  circuit_breakers: as in 01-gateway.yaml, Cluster step.a.2e373f27ce804d4b2841
  typed_extension_protocol_options: as in 14-room.yaml, Cluster step.far.14708277cf7d66b4473e
  common_lb_config: {healthy_panic_threshold: {}, update_merge_window: 0s, override_host_status: {statuses: [HEALTHY, UNHEALTHY]}}
  upstream_connection_options: {tcp_keepalive: {keepalive_probes: 4, keepalive_time: 4, keepalive_interval: 1}}
  load_balancing_policy: {policies: [{typed_extension_config: {name: pick, typed_config: {'@type': load_balancing_policies.random.v3.Random}}}]}
Cluster relay.a.19e2e6ca6dc6eafb2e48 (70f14e72):
  name: relay.a.19e2e6ca6dc6eafb2e48
  cluster_type:
    name: envoy.clusters.composite
    typed_config: {'@type': clusters.composite.v3.ClusterConfig, clusters: [{name: step.a.bc46462eca2be26727fb}]}
  lb_policy: CLUSTER_PROVIDED
  circuit_breakers: as in 01-gateway.yaml, Cluster step.a.2e373f27ce804d4b2841
Cluster relay.a.e8b92d9ffd6b46f5dc26 (37926e58):
  name: relay.a.e8b92d9ffd6b46f5dc26
  cluster_type:
    name: envoy.clusters.composite
    typed_config: {'@type': clusters.composite.v3.ClusterConfig, clusters: [{name: step.a.9e09e6359282ef08d470}]}
  lb_policy: CLUSTER_PROVIDED
  circuit_breakers: as in 01-gateway.yaml, Cluster step.a.2e373f27ce804d4b2841
Cluster version.0 (2976aa1a): {name: version.0}
ClusterLoadAssignment step.a.9e09e6359282ef08d470 (1cd381b6):
  cluster_name: step.a.9e09e6359282ef08d470
  endpoints:
    - lb_endpoints:
        - endpoint: as in 03-controller.yaml, ClusterLoadAssignment step.a.4132b7e77b6dd8f717a8
          health_status: HEALTHY
          metadata: {filter_metadata: {envoy.lb: {hash_key: a}, tappet: {offer: worker=a&via=near, watch: true}}}
          load_balancing_weight: 1
  policy: {overprovisioning_factor: 1000000}
ClusterLoadAssignment step.a.bc46462eca2be26727fb (ff9075fc):
  cluster_name: step.a.bc46462eca2be26727fb
  endpoints: as in 03-controller.yaml, ClusterLoadAssignment step.a.759e322670da2fe9fc56
  policy: {overprovisioning_factor: 1000000}
