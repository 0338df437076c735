Listener calls (ceabb3c2): as in 01-gateway.yaml, Listener calls
Listener direct (f76df226): as in 01-gateway.yaml, Listener direct
Listener replan (0a90d299): as in 01-gateway.yaml, Listener replan
Listener relay (46c7c80c): as in 01-gateway.yaml, Listener relay
Listener steps (b5052bfa): as in 01-gateway.yaml, Listener steps
RouteConfiguration direct (58cf8d11): as in 01-gateway.yaml, RouteConfiguration direct
RouteConfiguration relay (3efc8873):
  name: relay
  virtual_hosts:
    - name: relay
      domains: ['*']
      routes:
        - match: as in 01-gateway.yaml, RouteConfiguration relay
          route:
            cluster_header: x-tappet-offer
            timeout: 0s
            retry_policy:
              retry_on: connect-failure,refused-stream,reset-before-request,reset,retriable-headers
              num_retries: 1048576
              retry_host_predicate: [{name: untried, typed_config: {'@type': retry.host.previous_hosts.v3.PreviousHostsPredicate}}]
              host_selection_retry_max_attempts: "4096"
              retry_back_off: {base_interval: 0.001s, max_interval: 0.001s}
              retriable_headers: [{name: x-tappet-refused, present_match: true}]
        - match: {prefix: "", headers: [{name: x-tappet-offer, string_match: {prefix: relay.}}]}
          route:
            cluster_header: x-tappet-offer
            timeout: 0s
            retry_policy:
              retry_on: connect-failure,refused-stream,reset-before-request,retriable-headers
              num_retries: 1048576
              retry_host_predicate: [{name: untried, typed_config: {'@type': retry.host.previous_hosts.v3.PreviousHostsPredicate}}]
              host_selection_retry_max_attempts: "4096"
              retry_back_off: {base_interval: 0.001s, max_interval: 0.001s}
              retriable_headers: [{name: x-tappet-refused, present_match: true}]
        - as in 01-gateway.yaml, RouteConfiguration relay
        - as in 01-gateway.yaml, RouteConfiguration relay
      request_body_buffer_limit: "1073741825"
RouteConfiguration calls (9a239ed4):
  name: calls
  virtual_hosts:
    - as in 01-gateway.yaml, RouteConfiguration calls
    - name: functions-1
      domains: [/function/by-cookie/*]
      routes:
        - name: default
          match:
            prefix: ""
            headers:
              - {name: x-tapp-tag, string_match: {exact: default}, invert_match: true}
              - {name: x-tapp-tag, string_match: {exact: ""}, invert_match: true}
          direct_response: {status: 409}
        - {name: default, match: {prefix: ""}, route: {cluster: tag.a+1.970bbe8b870701d6f884, timeout: 0s}}
      retry_policy:
        retry_on: connect-failure,refused-stream,reset-before-request,retriable-headers
        num_retries: 1048576
        per_try_timeout: 256s
        retry_host_predicate: [{name: untried, typed_config: {'@type': retry.host.previous_hosts.v3.PreviousHostsPredicate}}]
        host_selection_retry_max_attempts: "4096"
        retry_back_off: {base_interval: 0.001s, max_interval: 0.001s}
        retriable_headers: [{name: x-tappet-refused, present_match: true}]
      request_body_buffer_limit: "16777216"
    - name: functions-2
      domains: [/function/by-header/*]
      routes:
        - name: sets
          match:
            prefix: ""
            headers:
              - {name: x-tapp-tag, string_match: {exact: sets}, invert_match: true}
              - {name: x-tapp-tag, string_match: {exact: ""}, invert_match: true}
          direct_response: {status: 409}
        - name: sets
          match: {prefix: ""}
          route:
            weighted_clusters:
              clusters:
                - {name: tag.a+1.e35c8217850e96032e24, weight: 2000}
                - {name: tag.a.2890e67e9704b471dd16, weight: 1000}
                - {name: tag.a+1.e35c8217850e96032e24, weight: 1000}
                - {name: tag.a.2890e67e9704b471dd16, weight: 2000}
              use_hash_policy: true
            timeout: 0s
            hash_policy:
              - {header: {header_name: x-device}, terminal: true}
              - {header: {header_name: ':path', regex_rewrite: {pattern: {regex: '^/function/([^/?]*)\C*'}, substitution: \1}}}
      retry_policy: as in this resource, above
      request_body_buffer_limit: "16777216"
    - name: functions-3
      domains: [/function/by-query/*]
      routes:
        - as in this resource, above
        - {name: default, match: {prefix: ""}, route: {cluster: tag.a+1.23a9d2ff4e1043580577, timeout: 0s}}
      retry_policy: as in this resource, above
      request_body_buffer_limit: "16777216"
  response_headers_to_remove: [x-tappet-refused, x-tappet-why, x-tappet-ran]
  request_headers_to_add: [{header: {key: x-tappet-tag, value: '%ROUTE_NAME%'}, append_action: OVERWRITE_IF_EXISTS_OR_ADD}]
  request_headers_to_remove: [x-tappet-function]
  vhost_header: x-tappet-function
  typed_per_filter_config: {buffer: {'@type': filters.http.buffer.v3.BufferPerRoute, buffer: {max_request_bytes: 16777216}}}
Cluster step.a+1.0f878e4ff4a43c1d0d9f (ee68ce39):
  name: step.a+1.0f878e4ff4a43c1d0d9f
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
      - typed_extension_config:
          name: pick
          typed_config:
            '@type': load_balancing_policies.maglev.v3.Maglev
            table_size: "4093"
            consistent_hashing_lb_config:
              hash_policy: as in 20-sticky.yaml, RouteConfiguration calls
Cluster step.a+1.3a340c83ad4de6e7400f (614a1829):
  name: step.a+1.3a340c83ad4de6e7400f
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
      - typed_extension_config:
          name: pick
          typed_config:
            '@type': load_balancing_policies.maglev.v3.Maglev
            table_size: "4093"
            consistent_hashing_lb_config:
              hash_policy:
                - {query_parameter: {name: device}, terminal: true}
                - {header: {header_name: ':path', regex_rewrite: {pattern: {regex: '^/function/([^/?]*)\C*'}, substitution: \1}}}
Cluster step.a+1.48d2de13f87cd84c2ae2 (66c9497f):
  name: step.a+1.48d2de13f87cd84c2ae2
  type: EDS
  eds_cluster_config: {eds_config: {ads: {}, initial_fetch_timeout: 0s, resource_api_version: V3}}
  connect_timeout: 2s
  circuit_breakers: as in 01-gateway.yaml, Cluster step.a.2e373f27ce804d4b2841
  typed_extension_protocol_options: as in 01-gateway.yaml, Cluster step.a.2e373f27ce804d4b2841
  common_lb_config: {healthy_panic_threshold: {}, update_merge_window: 0s}
  upstream_connection_options: {tcp_keepalive: {keepalive_probes: 4, keepalive_time: 4, keepalive_interval: 1}}
  load_balancing_policy: {policies: [{typed_extension_config: {name: pick, typed_config: {'@type': load_balancing_policies.random.v3.Random}}}]}
Cluster step.a+1.6f85b6a3b470c955417d (644bab14):
  name: step.a+1.6f85b6a3b470c955417d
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
      - typed_extension_config:
          name: pick
          typed_config:
            '@type': load_balancing_policies.ring_hash.v3.RingHash
            minimum_ring_size: "1024"
            consistent_hashing_lb_config:
              hash_policy: [{header: {header_name: ':path', regex_rewrite: {pattern: {regex: '^/function/([^/?]*)\C*'}, substitution: \1}}}]
Cluster step.a+1.7723c7f4e73332cd9dd1 (620d3684):
  name: step.a+1.7723c7f4e73332cd9dd1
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
      - typed_extension_config:
          name: pick
          typed_config:
            '@type': load_balancing_policies.maglev.v3.Maglev
            table_size: "4093"
            consistent_hashing_lb_config:
              hash_policy:
                - {cookie: {name: device}, terminal: true}
                - {header: {header_name: ':path', regex_rewrite: {pattern: {regex: '^/function/([^/?]*)\C*'}, substitution: \1}}}
Cluster step.a.2e373f27ce804d4b2841 (4b90aa77): as in 01-gateway.yaml, Cluster step.a.2e373f27ce804d4b2841
Cluster step.a.6630428f1ef9ee8b373b (4f6b6b94):
  name: step.a.6630428f1ef9ee8b373b
  type: EDS
  eds_cluster_config: {eds_config: {ads: {}, initial_fetch_timeout: 0s, resource_api_version: V3}}
  connect_timeout: 2s
  circuit_breakers: as in 01-gateway.yaml, Cluster step.a.2e373f27ce804d4b2841
  typed_extension_protocol_options: as in 01-gateway.yaml, Cluster step.a.2e373f27ce804d4b2841
  common_lb_config: {healthy_panic_threshold: {}, update_merge_window: 0s}
  upstream_connection_options: {tcp_keepalive: {keepalive_probes: 4, keepalive_time: 4, keepalive_interval: 1}}
  load_balancing_policy: {policies: [{typed_extension_config: {name: pick, typed_config: {'@type': load_balancing_policies.random.v3.Random}}}]}
Cluster tag.a+1.23a9d2ff4e1043580577 (b9bcb2e9):
  name: tag.a+1.23a9d2ff4e1043580577
  cluster_type:
    name: envoy.clusters.composite
    typed_config:
      '@type': clusters.composite.v3.ClusterConfig
      clusters:
        - {name: step.a+1.3a340c83ad4de6e7400f}
        - {name: step.a+1.3a340c83ad4de6e7400f}
        - {name: step.a+1.48d2de13f87cd84c2ae2}
        - {name: step.a+1.48d2de13f87cd84c2ae2}
  lb_policy: CLUSTER_PROVIDED
  circuit_breakers: as in 01-gateway.yaml, Cluster step.a.2e373f27ce804d4b2841
Cluster tag.a+1.32cf51d0f8382f7805dd (bafdf908):
  name: tag.a+1.32cf51d0f8382f7805dd
  cluster_type:
    name: envoy.clusters.composite
    typed_config:
      '@type': clusters.composite.v3.ClusterConfig
      clusters:
        - {name: step.a+1.6f85b6a3b470c955417d}
        - {name: step.a+1.6f85b6a3b470c955417d}
        - {name: step.a.2e373f27ce804d4b2841}
        - {name: step.a+1.48d2de13f87cd84c2ae2}
        - {name: step.a+1.48d2de13f87cd84c2ae2}
        - {name: step.a.6630428f1ef9ee8b373b}
  lb_policy: CLUSTER_PROVIDED
  circuit_breakers: as in 01-gateway.yaml, Cluster step.a.2e373f27ce804d4b2841
Cluster tag.a+1.3efd31b58fc901c23b4f (e906fb4c):
  name: tag.a+1.3efd31b58fc901c23b4f
  cluster_type:
    name: envoy.clusters.composite
    typed_config:
      '@type': clusters.composite.v3.ClusterConfig
      clusters:
        - {name: step.a+1.6f85b6a3b470c955417d}
        - {name: step.a+1.6f85b6a3b470c955417d}
        - {name: step.a+1.48d2de13f87cd84c2ae2}
        - {name: step.a+1.48d2de13f87cd84c2ae2}
  lb_policy: CLUSTER_PROVIDED
  circuit_breakers: as in 01-gateway.yaml, Cluster step.a.2e373f27ce804d4b2841
Cluster tag.a+1.970bbe8b870701d6f884 (5a19d5eb):
  name: tag.a+1.970bbe8b870701d6f884
  cluster_type:
    name: envoy.clusters.composite
    typed_config:
      '@type': clusters.composite.v3.ClusterConfig
      clusters:
        - {name: step.a+1.7723c7f4e73332cd9dd1}
        - {name: step.a+1.7723c7f4e73332cd9dd1}
        - {name: step.a+1.48d2de13f87cd84c2ae2}
        - {name: step.a+1.48d2de13f87cd84c2ae2}
  lb_policy: CLUSTER_PROVIDED
  circuit_breakers: as in 01-gateway.yaml, Cluster step.a.2e373f27ce804d4b2841
Cluster tag.a+1.e35c8217850e96032e24 (a805c263):
  name: tag.a+1.e35c8217850e96032e24
  cluster_type:
    name: envoy.clusters.composite
    typed_config:
      '@type': clusters.composite.v3.ClusterConfig
      clusters:
        - {name: step.a+1.0f878e4ff4a43c1d0d9f}
        - {name: step.a+1.0f878e4ff4a43c1d0d9f}
        - {name: step.a.2e373f27ce804d4b2841}
        - {name: step.a+1.48d2de13f87cd84c2ae2}
        - {name: step.a+1.48d2de13f87cd84c2ae2}
        - {name: step.a.6630428f1ef9ee8b373b}
  lb_policy: CLUSTER_PROVIDED
  circuit_breakers: as in 01-gateway.yaml, Cluster step.a.2e373f27ce804d4b2841
Cluster tag.a.2890e67e9704b471dd16 (9f06eed2):
  name: tag.a.2890e67e9704b471dd16
  cluster_type:
    name: envoy.clusters.composite
    typed_config:
      '@type': clusters.composite.v3.ClusterConfig
      clusters:
        - {name: step.a.2e373f27ce804d4b2841}
        - {name: step.a+1.0f878e4ff4a43c1d0d9f}
        - {name: step.a+1.0f878e4ff4a43c1d0d9f}
        - {name: step.a.6630428f1ef9ee8b373b}
        - {name: step.a+1.48d2de13f87cd84c2ae2}
        - {name: step.a+1.48d2de13f87cd84c2ae2}
  lb_policy: CLUSTER_PROVIDED
  circuit_breakers: as in 01-gateway.yaml, Cluster step.a.2e373f27ce804d4b2841
Cluster tag.a.a3c501f7bde0b5edc7bf (7b1d8969):
  name: tag.a.a3c501f7bde0b5edc7bf
  cluster_type:
    name: envoy.clusters.composite
    typed_config:
      '@type': clusters.composite.v3.ClusterConfig
      clusters:
        - {name: step.a.2e373f27ce804d4b2841}
        - {name: step.a+1.6f85b6a3b470c955417d}
        - {name: step.a+1.6f85b6a3b470c955417d}
        - {name: step.a.6630428f1ef9ee8b373b}
        - {name: step.a+1.48d2de13f87cd84c2ae2}
        - {name: step.a+1.48d2de13f87cd84c2ae2}
  lb_policy: CLUSTER_PROVIDED
  circuit_breakers: as in 01-gateway.yaml, Cluster step.a.2e373f27ce804d4b2841
Cluster version.0 (2976aa1a): {name: version.0}
Cluster picker (6e63e70f): as in 01-gateway.yaml, Cluster picker
Cluster chains (d5c9222c): as in 01-gateway.yaml, Cluster chains
Cluster replan (930e275b): as in 01-gateway.yaml, Cluster replan
ClusterLoadAssignment step.a+1.0f878e4ff4a43c1d0d9f (08a23726):
  cluster_name: step.a+1.0f878e4ff4a43c1d0d9f
  endpoints:
    - lb_endpoints:
        - as in 01-gateway.yaml, ClusterLoadAssignment step.a.2e373f27ce804d4b2841
        - endpoint:
            address: {socket_address: {address: 127.0.0.1, port_value: 9002}}
            hostname: 1e89c44a67c27673020ed363aa7eedb4.worker.tappet
          health_status: HEALTHY
          metadata: {filter_metadata: {envoy.lb: {hash_key: b}, tappet: {offer: worker=b}}}
          load_balancing_weight: 1
  policy: {overprovisioning_factor: 1000000}
ClusterLoadAssignment step.a+1.3a340c83ad4de6e7400f (d1762fc6):
  cluster_name: step.a+1.3a340c83ad4de6e7400f
  endpoints: as in 20-sticky.yaml, ClusterLoadAssignment step.a+1.0f878e4ff4a43c1d0d9f
  policy: {overprovisioning_factor: 1000000}
ClusterLoadAssignment step.a+1.48d2de13f87cd84c2ae2 (4ca81e9d):
  cluster_name: step.a+1.48d2de13f87cd84c2ae2
  endpoints: as in 20-sticky.yaml, ClusterLoadAssignment step.a+1.0f878e4ff4a43c1d0d9f
  policy: {overprovisioning_factor: 1000000}
ClusterLoadAssignment step.a+1.6f85b6a3b470c955417d (f0278440):
  cluster_name: step.a+1.6f85b6a3b470c955417d
  endpoints: as in 20-sticky.yaml, ClusterLoadAssignment step.a+1.0f878e4ff4a43c1d0d9f
  policy: {overprovisioning_factor: 1000000}
ClusterLoadAssignment step.a+1.7723c7f4e73332cd9dd1 (b151da14):
  cluster_name: step.a+1.7723c7f4e73332cd9dd1
  endpoints: as in 20-sticky.yaml, ClusterLoadAssignment step.a+1.0f878e4ff4a43c1d0d9f
  policy: {overprovisioning_factor: 1000000}
ClusterLoadAssignment step.a.2e373f27ce804d4b2841 (1ba5d3e8): as in 01-gateway.yaml, ClusterLoadAssignment step.a.2e373f27ce804d4b2841
ClusterLoadAssignment step.a.6630428f1ef9ee8b373b (23d4b731):
  cluster_name: step.a.6630428f1ef9ee8b373b
  endpoints: as in 01-gateway.yaml, ClusterLoadAssignment step.a.2e373f27ce804d4b2841
  policy: {overprovisioning_factor: 1000000}
