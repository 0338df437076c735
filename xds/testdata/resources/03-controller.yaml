Listener calls (30907423):
  name: calls
  address: {socket_address: {address: 127.0.0.1, port_value: 8080}}
  filter_chains:
    - filters:
        - name: http
          typed_config:
            '@type': filters.network.http_connection_manager.v3.HttpConnectionManager
            stat_prefix: calls
            rds: {config_source: {ads: {}, initial_fetch_timeout: 0s, resource_api_version: V3}, route_config_name: relay}
            http_filters: as in 01-gateway.yaml, Listener relay
            common_http_protocol_options: {idle_timeout: 180s, max_headers_count: 200}
            http_protocol_options: {enable_trailers: true}
            server_header_transformation: PASS_THROUGH
            max_request_headers_kb: 80
            stream_idle_timeout: 0s
            access_log: as in 01-gateway.yaml, Listener calls
            early_header_mutation_extensions: as in 01-gateway.yaml, Listener direct
            generate_request_id: false
            upgrade_configs: as in 01-gateway.yaml, Listener relay
            local_reply_config: as in 01-gateway.yaml, Listener direct
      transport_socket_connect_timeout: 30s
  traffic_direction: INBOUND
  enable_reuse_port: false
Listener direct (f76df226): as in 01-gateway.yaml, Listener direct
RouteConfiguration direct (58cf8d11): as in 01-gateway.yaml, RouteConfiguration direct
RouteConfiguration relay (61ae41a7): as in 01-gateway.yaml, RouteConfiguration relay
Cluster step.a.4132b7e77b6dd8f717a8 (118bfc7c):
  name: step.a.4132b7e77b6dd8f717a8
  type: EDS
  eds_cluster_config: {eds_config: {ads: {}, initial_fetch_timeout: 0s, resource_api_version: V3}}
  connect_timeout: 2s
  circuit_breakers: as in 01-gateway.yaml, Cluster step.a.2e373f27ce804d4b2841
  typed_extension_protocol_options: as in 01-gateway.yaml, Cluster step.a.2e373f27ce804d4b2841
  outlier_detection: as in 01-gateway.yaml, Cluster step.a.2e373f27ce804d4b2841
  common_lb_config: {healthy_panic_threshold: {}, update_merge_window: 0s}
  upstream_connection_options: {tcp_keepalive: {keepalive_probes: 4, keepalive_time: 4, keepalive_interval: 1}}
  load_balancing_policy: {policies: [{typed_extension_config: {name: pick, typed_config: {'@type': load_balancing_policies.random.v3.Random}}}]}
Cluster step.a.759e322670da2fe9fc56 (7b03de38):
  name: step.a.759e322670da2fe9fc56
  type: EDS
  eds_cluster_config: {eds_config: {ads: {}, initial_fetch_timeout: 0s, resource_api_version: V3}}
  connect_timeout: 2s
  circuit_breakers: as in 01-gateway.yaml, Cluster step.a.2e373f27ce804d4b2841
  typed_extension_protocol_options: as in 01-gateway.yaml, Cluster step.a.2e373f27ce804d4b2841
  common_lb_config: {healthy_panic_threshold: {}, update_merge_window: 0s}
  upstream_connection_options: {tcp_keepalive: {keepalive_probes: 4, keepalive_time: 4, keepalive_interval: 1}}
  load_balancing_policy: {policies: [{typed_extension_config: {name: pick, typed_config: {'@type': load_balancing_policies.random.v3.Random}}}]}
Cluster relay.a.5ddd4ee878ac3d1d9b02 (de100a80):
  name: relay.a.5ddd4ee878ac3d1d9b02
  cluster_type:
    name: envoy.clusters.composite
    typed_config: {'@type': clusters.composite.v3.ClusterConfig, clusters: [{name: step.a.4132b7e77b6dd8f717a8}]}
  lb_policy: CLUSTER_PROVIDED
  circuit_breakers: as in 01-gateway.yaml, Cluster step.a.2e373f27ce804d4b2841
Cluster relay.a.a8f7cc09660070268b8c (f5902154):
  name: relay.a.a8f7cc09660070268b8c
  cluster_type:
    name: envoy.clusters.composite
    typed_config: {'@type': clusters.composite.v3.ClusterConfig, clusters: [{name: step.a.759e322670da2fe9fc56}]}
  lb_policy: CLUSTER_PROVIDED
  circuit_breakers: as in 01-gateway.yaml, Cluster step.a.2e373f27ce804d4b2841
Cluster version.0 (2976aa1a): {name: version.0}
ClusterLoadAssignment step.a.4132b7e77b6dd8f717a8 (ea2ff548):
  cluster_name: step.a.4132b7e77b6dd8f717a8
  endpoints:
    - lb_endpoints:
        - endpoint:
            address: {socket_address: {address: 127.0.0.1, port_value: 9001}}
            hostname: 847e8a6e8cb1f34f338aea017b05c310.worker.tappet
          health_status: HEALTHY
          metadata: {filter_metadata: {envoy.lb: {hash_key: a}, tappet: {offer: worker=a&via=near}}}
          load_balancing_weight: 1
  policy: {overprovisioning_factor: 1000000}
ClusterLoadAssignment step.a.759e322670da2fe9fc56 (4991156d):
  cluster_name: step.a.759e322670da2fe9fc56
  endpoints:
    - lb_endpoints:
        - endpoint: as in 03-controller.yaml, ClusterLoadAssignment step.a.4132b7e77b6dd8f717a8
          health_status: HEALTHY
          metadata: {filter_metadata: {envoy.lb: {hash_key: a}, tappet: {offer: worker=a&via=near&wait}}}
          load_balancing_weight: 1
  policy: {overprovisioning_factor: 1000000}
