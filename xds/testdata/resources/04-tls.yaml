Listener calls (6eef492a):
  name: calls
  address: {socket_address: {address: 127.0.0.1, port_value: 8080}}
  filter_chains:
    - filters: as in 01-gateway.yaml, Listener calls
      transport_socket:
        name: envoy.transport_sockets.tls
        typed_config:
          '@type': transport_sockets.tls.v3.DownstreamTlsContext
          common_tls_context:
            tls_certificate_sds_secret_configs: [{name: serving, sds_config: {path_config_source: {path: ./serving.json}}}]
            alpn_protocols: [h2, http/1.1]
      transport_socket_connect_timeout: 30s
  traffic_direction: INBOUND
  enable_reuse_port: false
Listener direct (f76df226): as in 01-gateway.yaml, Listener direct
Listener replan (0a90d299): as in 01-gateway.yaml, Listener replan
Listener relay (46c7c80c): as in 01-gateway.yaml, Listener relay
Listener steps (b5052bfa): as in 01-gateway.yaml, Listener steps
RouteConfiguration direct (58cf8d11): as in 01-gateway.yaml, RouteConfiguration direct
RouteConfiguration relay (61ae41a7): as in 01-gateway.yaml, RouteConfiguration relay
RouteConfiguration calls (86f4b31b): as in 01-gateway.yaml, RouteConfiguration calls
Cluster step.a.2e373f27ce804d4b2841 (590e43b4):
  name: step.a.2e373f27ce804d4b2841
  type: EDS
  eds_cluster_config: {eds_config: {ads: {}, initial_fetch_timeout: 0s, resource_api_version: V3}}
  connect_timeout: 2s
  circuit_breakers: as in 01-gateway.yaml, Cluster step.a.2e373f27ce804d4b2841
  typed_extension_protocol_options: as in 01-gateway.yaml, Cluster step.a.2e373f27ce804d4b2841
  outlier_detection: as in 01-gateway.yaml, Cluster step.a.2e373f27ce804d4b2841
  upstream_bind_config: {socket_options: [{description: TCP_USER_TIMEOUT, level: "6", name: "18", int_value: "8000"}]}
  common_lb_config: {healthy_panic_threshold: {}, update_merge_window: 0s}
  transport_socket:
    name: envoy.transport_sockets.tls
    typed_config:
      '@type': transport_sockets.tls.v3.UpstreamTlsContext
      common_tls_context:
        tls_params: {tls_maximum_protocol_version: TLSv1_2}
        tls_certificate_sds_secret_configs: [{name: identity, sds_config: {path_config_source: {path: ./identity.json}}}]
        validation_context_sds_secret_config: {name: trust, sds_config: {path_config_source: {path: ./trust.json}}}
      auto_host_sni: true
      auto_sni_san_validation: true
      max_session_keys: 0
  upstream_connection_options: {tcp_keepalive: {keepalive_probes: 4, keepalive_time: 4, keepalive_interval: 1}}
  load_balancing_policy: {policies: [{typed_extension_config: {name: pick, typed_config: {'@type': load_balancing_policies.random.v3.Random}}}]}
Cluster step.a.fa2d5eeaada4706a64f2 (c1389f81):
  name: step.a.fa2d5eeaada4706a64f2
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
Cluster tag.a.88acbcd9506459132c0b (d81a6fb4): as in 01-gateway.yaml, Cluster tag.a.88acbcd9506459132c0b
Cluster version.0 (2976aa1a): {name: version.0}
Cluster picker (6e63e70f): as in 01-gateway.yaml, Cluster picker
Cluster chains (d5c9222c): as in 01-gateway.yaml, Cluster chains
Cluster replan (930e275b): as in 01-gateway.yaml, Cluster replan
ClusterLoadAssignment step.a.2e373f27ce804d4b2841 (1ba5d3e8): as in 01-gateway.yaml, ClusterLoadAssignment step.a.2e373f27ce804d4b2841
ClusterLoadAssignment step.a.fa2d5eeaada4706a64f2 (859f703a): as in 01-gateway.yaml, ClusterLoadAssignment step.a.fa2d5eeaada4706a64f2
