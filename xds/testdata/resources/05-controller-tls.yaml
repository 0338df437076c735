Listener calls (5794ab22):
  name: calls
  address: {socket_address: {address: 127.0.0.1, port_value: 8080}}
  filter_chains:
    - filters: as in 03-controller.yaml, Listener calls
      transport_socket:
        name: envoy.transport_sockets.tls
        typed_config:
          '@type': transport_sockets.tls.v3.DownstreamTlsContext
          common_tls_context:
            tls_certificate_sds_secret_configs: [{name: identity, sds_config: {path_config_source: {path: ./identity.json}}}]
            combined_validation_context:
              default_validation_context: {match_typed_subject_alt_names: [{san_type: URI, matcher: {prefix: 'tappet://gateway/'}}]}
              validation_context_sds_secret_config: {name: trust, sds_config: {path_config_source: {path: ./trust.json}}}
          require_client_certificate: true
      transport_socket_connect_timeout: 30s
  traffic_direction: INBOUND
  enable_reuse_port: false
Listener direct (f76df226): as in 01-gateway.yaml, Listener direct
RouteConfiguration direct (58cf8d11): as in 01-gateway.yaml, RouteConfiguration direct
RouteConfiguration relay (61ae41a7): as in 01-gateway.yaml, RouteConfiguration relay
Cluster step.a.4132b7e77b6dd8f717a8 (0a6e09a4):
  name: step.a.4132b7e77b6dd8f717a8
  type: EDS
  eds_cluster_config: {eds_config: {ads: {}, initial_fetch_timeout: 0s, resource_api_version: V3}}
  connect_timeout: 2s
  circuit_breakers: as in 01-gateway.yaml, Cluster step.a.2e373f27ce804d4b2841
  typed_extension_protocol_options: as in 01-gateway.yaml, Cluster step.a.2e373f27ce804d4b2841
  outlier_detection: as in 01-gateway.yaml, Cluster step.a.2e373f27ce804d4b2841
  upstream_bind_config: {socket_options: [{description: TCP_USER_TIMEOUT, level: "6", name: "18", int_value: "8000"}]}
  common_lb_config: {healthy_panic_threshold: {}, update_merge_window: 0s}
  transport_socket: as in 04-tls.yaml, Cluster step.a.2e373f27ce804d4b2841
  upstream_connection_options: {tcp_keepalive: {keepalive_probes: 4, keepalive_time: 4, keepalive_interval: 1}}
  load_balancing_policy: {policies: [{typed_extension_config: {name: pick, typed_config: {'@type': load_balancing_policies.random.v3.Random}}}]}
Cluster step.a.759e322670da2fe9fc56 (13ec2c37):
  name: step.a.759e322670da2fe9fc56
  type: EDS
  eds_cluster_config: {eds_config: {ads: {}, initial_fetch_timeout: 0s, resource_api_version: V3}}
  connect_timeout: 2s
  circuit_breakers: as in 01-gateway.yaml, Cluster step.a.2e373f27ce804d4b2841
  typed_extension_protocol_options: as in 01-gateway.yaml, Cluster step.a.2e373f27ce804d4b2841
  upstream_bind_config: {socket_options: [{description: TCP_USER_TIMEOUT, level: "6", name: "18", int_value: "8000"}]}
  common_lb_config: {healthy_panic_threshold: {}, update_merge_window: 0s}
  transport_socket: as in 04-tls.yaml, Cluster step.a.2e373f27ce804d4b2841
  upstream_connection_options: {tcp_keepalive: {keepalive_probes: 4, keepalive_time: 4, keepalive_interval: 1}}
  load_balancing_policy: {policies: [{typed_extension_config: {name: pick, typed_config: {'@type': load_balancing_policies.random.v3.Random}}}]}
Cluster relay.a.5ddd4ee878ac3d1d9b02 (de100a80): as in 03-controller.yaml, Cluster relay.a.5ddd4ee878ac3d1d9b02
Cluster relay.a.a8f7cc09660070268b8c (f5902154): as in 03-controller.yaml, Cluster relay.a.a8f7cc09660070268b8c
Cluster version.0 (2976aa1a): {name: version.0}
ClusterLoadAssignment step.a.4132b7e77b6dd8f717a8 (ea2ff548): as in 03-controller.yaml, ClusterLoadAssignment step.a.4132b7e77b6dd8f717a8
ClusterLoadAssignment step.a.759e322670da2fe9fc56 (4991156d): as in 03-controller.yaml, ClusterLoadAssignment step.a.759e322670da2fe9fc56
