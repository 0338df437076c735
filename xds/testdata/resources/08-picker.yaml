Listener calls (ceabb3c2): as in 01-gateway.yaml, Listener calls
Listener direct (f76df226): as in 01-gateway.yaml, Listener direct
Listener replan (0a90d299): as in 01-gateway.yaml, Listener replan
Listener relay (46c7c80c): as in 01-gateway.yaml, Listener relay
Listener steps (b5052bfa): as in 01-gateway.yaml, Listener steps
RouteConfiguration direct (58cf8d11): as in 01-gateway.yaml, RouteConfiguration direct
RouteConfiguration relay (61ae41a7): as in 01-gateway.yaml, RouteConfiguration relay
RouteConfiguration calls (5d503468):
  name: calls
  virtual_hosts:
    - name: unknown
      domains: ['*']
      routes: as in 01-gateway.yaml, RouteConfiguration calls
      typed_per_filter_config:
        entry: as in 01-gateway.yaml, RouteConfiguration calls
        picker: {'@type': envoy.config.route.v3.FilterConfig, config: {'@type': filters.http.ext_proc.v3.ExtProcPerRoute, disabled: true}}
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
                    route:
                      inline_cluster_specifier_plugin:
                        extension:
                          name: picker
                          typed_config:
                            '@type': router.cluster_specifiers.priority_group.v3.PriorityGroupClusterSpecifier
                            priority_groups:
                              - {name: "1", clusters: [{cluster_name: tag.unit.2d17937b619bc2a28643, weight: 1}]}
                              - {name: "2", clusters: [{cluster_name: tag.unit.2a1f2d9eaf9ed482b1d1, weight: 1}]}
                              - {name: again-1, clusters: [{cluster_name: tag.unit.4a832649eebde86673de, weight: 1}]}
                              - {name: again-2, clusters: [{cluster_name: tag.unit.0c6818546196aa378807, weight: 1}]}
                              - {name: end, clusters: [{cluster_name: tag.end.d7e04356f3393fa6236d, weight: 1}]}
                            override_metadata_namespace: tappet.order
                      timeout: 0s
                      retry_policy:
                        retry_on: connect-failure,refused-stream,reset-before-request,retriable-headers
                        num_retries: 1048576
                        per_try_timeout: 256s
                        host_selection_retry_max_attempts: "1050"
                        retry_back_off: {base_interval: 0.001s, max_interval: 0.001s}
                        retriable_headers: [{name: x-tappet-refused, present_match: true}]
                        refresh_cluster_on_retry: true
                    typed_per_filter_config:
                      picker:
                        '@type': envoy.config.route.v3.FilterConfig
                        config:
                          '@type': filters.http.ext_proc.v3.ExtProcPerRoute
                          overrides: {grpc_initial_metadata: [{key: x-tappet-pick, value: order.5b799017986dfc8008bb}]}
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
Cluster step.a.a61268255ab98aceffe8 (914eef69):
  name: step.a.a61268255ab98aceffe8
  type: EDS
  eds_cluster_config: {eds_config: {ads: {}, initial_fetch_timeout: 0s, resource_api_version: V3}}
  connect_timeout: 2s
  circuit_breakers: as in 01-gateway.yaml, Cluster step.a.2e373f27ce804d4b2841
  typed_extension_protocol_options: as in 01-gateway.yaml, Cluster step.a.2e373f27ce804d4b2841
  common_lb_config: {healthy_panic_threshold: {}, update_merge_window: 0s}
  upstream_connection_options: {tcp_keepalive: {keepalive_probes: 4, keepalive_time: 4, keepalive_interval: 1}}
  load_balancing_policy: {policies: [{typed_extension_config: {name: pick, typed_config: {'@type': load_balancing_policies.random.v3.Random}}}]}
Cluster step.a.c7d93e257fb3edd1fd72 (4d074a04):
  name: step.a.c7d93e257fb3edd1fd72
  type: EDS
  eds_cluster_config: {eds_config: {ads: {}, initial_fetch_timeout: 0s, resource_api_version: V3}}
  connect_timeout: 2s
  circuit_breakers: as in 01-gateway.yaml, Cluster step.a.2e373f27ce804d4b2841
  typed_extension_protocol_options: as in 01-gateway.yaml, Cluster step.a.2e373f27ce804d4b2841
  outlier_detection: as in 01-gateway.yaml, Cluster step.a.2e373f27ce804d4b2841
  common_lb_config: {healthy_panic_threshold: {}, update_merge_window: 0s}
  upstream_connection_options: {tcp_keepalive: {keepalive_probes: 4, keepalive_time: 4, keepalive_interval: 1}}
  load_balancing_policy: {policies: [{typed_extension_config: {name: pick, typed_config: {'@type': load_balancing_policies.random.v3.Random}}}]}
Cluster step.b.116f66c28216e0b22949 (c025a26b):
  name: step.b.116f66c28216e0b22949
  type: EDS
  eds_cluster_config: {eds_config: {ads: {}, initial_fetch_timeout: 0s, resource_api_version: V3}}
  connect_timeout: 2s
  circuit_breakers: as in 01-gateway.yaml, Cluster step.a.2e373f27ce804d4b2841
  typed_extension_protocol_options: as in 01-gateway.yaml, Cluster step.a.2e373f27ce804d4b2841
  outlier_detection: as in 01-gateway.yaml, Cluster step.a.2e373f27ce804d4b2841
  common_lb_config: {healthy_panic_threshold: {}, update_merge_window: 0s}
  upstream_connection_options: {tcp_keepalive: {keepalive_probes: 4, keepalive_time: 4, keepalive_interval: 1}}
  load_balancing_policy: {policies: [{typed_extension_config: {name: pick, typed_config: {'@type': load_balancing_policies.random.v3.Random}}}]}
Cluster step.b.ecca54e474f2916f6a93 (652902c9):
  name: step.b.ecca54e474f2916f6a93
  type: EDS
  eds_cluster_config: {eds_config: {ads: {}, initial_fetch_timeout: 0s, resource_api_version: V3}}
  connect_timeout: 2s
  circuit_breakers: as in 01-gateway.yaml, Cluster step.a.2e373f27ce804d4b2841
  typed_extension_protocol_options: as in 01-gateway.yaml, Cluster step.a.2e373f27ce804d4b2841
  common_lb_config: {healthy_panic_threshold: {}, update_merge_window: 0s}
  upstream_connection_options: {tcp_keepalive: {keepalive_probes: 4, keepalive_time: 4, keepalive_interval: 1}}
  load_balancing_policy: {policies: [{typed_extension_config: {name: pick, typed_config: {'@type': load_balancing_policies.random.v3.Random}}}]}
Cluster tag.end.d7e04356f3393fa6236d (3e4d3c7b):
  name: tag.end.d7e04356f3393fa6236d
  type: EDS
  eds_cluster_config: {eds_config: {ads: {}, initial_fetch_timeout: 0s, resource_api_version: V3}}
  connect_timeout: 2s
  circuit_breakers: as in 01-gateway.yaml, Cluster step.a.2e373f27ce804d4b2841
  typed_extension_protocol_options: as in 01-gateway.yaml, Cluster step.a.2e373f27ce804d4b2841
  common_lb_config: {healthy_panic_threshold: {}, update_merge_window: 0s}
  load_balancing_policy: {policies: [{typed_extension_config: {name: pick, typed_config: {'@type': load_balancing_policies.random.v3.Random}}}]}
Cluster tag.unit.0c6818546196aa378807 (a4df2d50):
  name: tag.unit.0c6818546196aa378807
  type: EDS
  eds_cluster_config: {eds_config: {ads: {}, initial_fetch_timeout: 0s, resource_api_version: V3}}
  connect_timeout: 2s
  circuit_breakers: as in 01-gateway.yaml, Cluster step.a.2e373f27ce804d4b2841
  typed_extension_protocol_options: as in 01-gateway.yaml, Cluster step.a.2e373f27ce804d4b2841
  common_lb_config: {healthy_panic_threshold: {}, update_merge_window: 0s}
  load_balancing_policy: {policies: [{typed_extension_config: {name: pick, typed_config: {'@type': load_balancing_policies.random.v3.Random}}}]}
Cluster tag.unit.2a1f2d9eaf9ed482b1d1 (48d7ba78):
  name: tag.unit.2a1f2d9eaf9ed482b1d1
  type: EDS
  eds_cluster_config: {eds_config: {ads: {}, initial_fetch_timeout: 0s, resource_api_version: V3}}
  connect_timeout: 2s
  circuit_breakers: as in 01-gateway.yaml, Cluster step.a.2e373f27ce804d4b2841
  typed_extension_protocol_options: as in 01-gateway.yaml, Cluster step.a.2e373f27ce804d4b2841
  common_lb_config: {healthy_panic_threshold: {}, update_merge_window: 0s}
  load_balancing_policy: {policies: [{typed_extension_config: {name: pick, typed_config: {'@type': load_balancing_policies.random.v3.Random}}}]}
Cluster tag.unit.2d17937b619bc2a28643 (d23601b6):
  name: tag.unit.2d17937b619bc2a28643
  type: EDS
  eds_cluster_config: {eds_config: {ads: {}, initial_fetch_timeout: 0s, resource_api_version: V3}}
  connect_timeout: 2s
  circuit_breakers: as in 01-gateway.yaml, Cluster step.a.2e373f27ce804d4b2841
  typed_extension_protocol_options: as in 01-gateway.yaml, Cluster step.a.2e373f27ce804d4b2841
  common_lb_config: {healthy_panic_threshold: {}, update_merge_window: 0s}
  load_balancing_policy: {policies: [{typed_extension_config: {name: pick, typed_config: {'@type': load_balancing_policies.random.v3.Random}}}]}
Cluster tag.unit.4a832649eebde86673de (ef67be23):
  name: tag.unit.4a832649eebde86673de
  type: EDS
  eds_cluster_config: {eds_config: {ads: {}, initial_fetch_timeout: 0s, resource_api_version: V3}}
  connect_timeout: 2s
  circuit_breakers: as in 01-gateway.yaml, Cluster step.a.2e373f27ce804d4b2841
  typed_extension_protocol_options: as in 01-gateway.yaml, Cluster step.a.2e373f27ce804d4b2841
  common_lb_config: {healthy_panic_threshold: {}, update_merge_window: 0s}
  load_balancing_policy: {policies: [{typed_extension_config: {name: pick, typed_config: {'@type': load_balancing_policies.random.v3.Random}}}]}
Cluster relay.a.17314667deb414c17ab3 (da80f3f6):
  name: relay.a.17314667deb414c17ab3
  cluster_type:
    name: envoy.clusters.composite
    typed_config: {'@type': clusters.composite.v3.ClusterConfig, clusters: [{name: step.a.a61268255ab98aceffe8}]}
  lb_policy: CLUSTER_PROVIDED
  circuit_breakers: as in 01-gateway.yaml, Cluster step.a.2e373f27ce804d4b2841
Cluster relay.a.66c3bef17c5f153feba9 (9e7b16df):
  name: relay.a.66c3bef17c5f153feba9
  cluster_type:
    name: envoy.clusters.composite
    typed_config: {'@type': clusters.composite.v3.ClusterConfig, clusters: [{name: step.a.c7d93e257fb3edd1fd72}]}
  lb_policy: CLUSTER_PROVIDED
  circuit_breakers: as in 01-gateway.yaml, Cluster step.a.2e373f27ce804d4b2841
Cluster relay.b.3f94e0f0c603133e7a41 (fad9b983):
  name: relay.b.3f94e0f0c603133e7a41
  cluster_type:
    name: envoy.clusters.composite
    typed_config: {'@type': clusters.composite.v3.ClusterConfig, clusters: [{name: step.b.ecca54e474f2916f6a93}]}
  lb_policy: CLUSTER_PROVIDED
  circuit_breakers: as in 01-gateway.yaml, Cluster step.a.2e373f27ce804d4b2841
Cluster relay.b.cf27af352b6ca5841c34 (98326649):
  name: relay.b.cf27af352b6ca5841c34
  cluster_type:
    name: envoy.clusters.composite
    typed_config: {'@type': clusters.composite.v3.ClusterConfig, clusters: [{name: step.b.116f66c28216e0b22949}]}
  lb_policy: CLUSTER_PROVIDED
  circuit_breakers: as in 01-gateway.yaml, Cluster step.a.2e373f27ce804d4b2841
Cluster version.0 (2976aa1a): {name: version.0}
Cluster picker (6e63e70f): as in 01-gateway.yaml, Cluster picker
Cluster chains (d5c9222c): as in 01-gateway.yaml, Cluster chains
Cluster replan (930e275b): as in 01-gateway.yaml, Cluster replan
ClusterLoadAssignment step.a.a61268255ab98aceffe8 (a3a6c15a):
  cluster_name: step.a.a61268255ab98aceffe8
  endpoints:
    - lb_endpoints:
        - endpoint:
            address: {socket_address: {address: 127.0.0.1, port_value: 9001}}
            hostname: bed941c1985f851e5470084c78500839.worker.tappet
          health_status: HEALTHY
          metadata: {filter_metadata: {envoy.lb: {hash_key: a}, tappet: {offer: worker=a&wait}}}
          load_balancing_weight: 1
  policy: {overprovisioning_factor: 1000000}
ClusterLoadAssignment step.a.c7d93e257fb3edd1fd72 (89c4c3d6):
  cluster_name: step.a.c7d93e257fb3edd1fd72
  endpoints:
    - lb_endpoints:
        - endpoint: as in 08-picker.yaml, ClusterLoadAssignment step.a.a61268255ab98aceffe8
          health_status: HEALTHY
          metadata: {filter_metadata: {envoy.lb: {hash_key: a}, tappet: {offer: worker=a}}}
          load_balancing_weight: 1
  policy: {overprovisioning_factor: 1000000}
ClusterLoadAssignment step.b.116f66c28216e0b22949 (6d9c0e22):
  cluster_name: step.b.116f66c28216e0b22949
  endpoints:
    - lb_endpoints:
        - endpoint:
            address: {socket_address: {address: 127.0.0.1, port_value: 9002}}
            hostname: 438ea09a07e2ac1f57443ca4e47bd176.worker.tappet
          health_status: HEALTHY
          metadata: {filter_metadata: {envoy.lb: {hash_key: b}, tappet: {offer: worker=b}}}
          load_balancing_weight: 1
  policy: {overprovisioning_factor: 1000000}
ClusterLoadAssignment step.b.ecca54e474f2916f6a93 (9d59d8f6):
  cluster_name: step.b.ecca54e474f2916f6a93
  endpoints:
    - lb_endpoints:
        - endpoint: as in 08-picker.yaml, ClusterLoadAssignment step.b.116f66c28216e0b22949
          health_status: HEALTHY
          metadata: {filter_metadata: {envoy.lb: {hash_key: b}, tappet: {offer: worker=b&wait}}}
          load_balancing_weight: 1
  policy: {overprovisioning_factor: 1000000}
ClusterLoadAssignment tag.end.d7e04356f3393fa6236d (871f4c79): {cluster_name: tag.end.d7e04356f3393fa6236d, endpoints: [{}], policy: {overprovisioning_factor: 1000000}}
ClusterLoadAssignment tag.unit.0c6818546196aa378807 (d5e9ca9c):
  cluster_name: tag.unit.0c6818546196aa378807
  endpoints:
    - lb_endpoints:
        - endpoint: {address: {envoy_internal_address: {server_listener_name: relay}}}
          health_status: HEALTHY
          metadata:
            filter_metadata:
              envoy.lb: {hash_key: unit}
              envoy.transport_socket_match: {local: "true"}
              tappet: {offer: relay.b.3f94e0f0c603133e7a41}
          load_balancing_weight: 1
  policy: {overprovisioning_factor: 1000000}
ClusterLoadAssignment tag.unit.2a1f2d9eaf9ed482b1d1 (bc38fe47):
  cluster_name: tag.unit.2a1f2d9eaf9ed482b1d1
  endpoints:
    - lb_endpoints:
        - endpoint: {address: {envoy_internal_address: {server_listener_name: relay}}}
          health_status: HEALTHY
          metadata:
            filter_metadata:
              envoy.lb: {hash_key: unit}
              envoy.transport_socket_match: {local: "true"}
              tappet: {offer: relay.b.cf27af352b6ca5841c34}
          load_balancing_weight: 1
  policy: {overprovisioning_factor: 1000000}
ClusterLoadAssignment tag.unit.2d17937b619bc2a28643 (a22f2af5):
  cluster_name: tag.unit.2d17937b619bc2a28643
  endpoints:
    - lb_endpoints:
        - endpoint: {address: {envoy_internal_address: {server_listener_name: relay}}}
          health_status: HEALTHY
          metadata:
            filter_metadata:
              envoy.lb: {hash_key: unit}
              envoy.transport_socket_match: {local: "true"}
              tappet: {offer: relay.a.66c3bef17c5f153feba9}
          load_balancing_weight: 1
  policy: {overprovisioning_factor: 1000000}
ClusterLoadAssignment tag.unit.4a832649eebde86673de (202a055c):
  cluster_name: tag.unit.4a832649eebde86673de
  endpoints:
    - lb_endpoints:
        - endpoint: {address: {envoy_internal_address: {server_listener_name: relay}}}
          health_status: HEALTHY
          metadata:
            filter_metadata:
              envoy.lb: {hash_key: unit}
              envoy.transport_socket_match: {local: "true"}
              tappet: {offer: relay.a.17314667deb414c17ab3}
          load_balancing_weight: 1
  policy: {overprovisioning_factor: 1000000}
