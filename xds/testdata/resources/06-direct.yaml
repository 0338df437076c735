Listener calls (ceabb3c2): as in 01-gateway.yaml, Listener calls
Listener direct (f76df226): as in 01-gateway.yaml, Listener direct
Listener replan (0a90d299): as in 01-gateway.yaml, Listener replan
Listener relay (46c7c80c): as in 01-gateway.yaml, Listener relay
Listener steps (b5052bfa): as in 01-gateway.yaml, Listener steps
RouteConfiguration direct (b94af452):
  name: direct
  virtual_hosts: as in 01-gateway.yaml, RouteConfiguration direct
  request_headers_to_remove: [x-tappet-offer, x-tappet-stream]
  typed_per_filter_config:
    direct:
      '@type': envoy.config.route.v3.FilterConfig
      config:
        '@type': filters.http.lua.v3.LuaPerRoute
        source_code:
          inline_string: |-
            local functions = {["f"]={["idempotent"]=true,["name"]="f",["names"]={["a"]="tools/f",},["platform"]=true,["timeout"]="60000",},}
            <base64.lua>
            <credentials.lua>
            <prefix.lua>
            <platform.lua>
            <openwhisk.lua>
            <direct.lua>
RouteConfiguration relay (61ae41a7): as in 01-gateway.yaml, RouteConfiguration relay
RouteConfiguration calls (63c96916):
  name: calls
  virtual_hosts:
    - name: unknown
      domains: [/function/tools/*, '*']
      routes: as in 01-gateway.yaml, RouteConfiguration calls
      typed_per_filter_config:
        entry:
          '@type': envoy.config.route.v3.FilterConfig
          config:
            '@type': filters.http.lua.v3.LuaPerRoute
            source_code:
              inline_string: |-
                local config = {["aliases"]={["tools.f"]="f",},["key_end"]=4,["namespace"]="guest",["routes"]={},}
                <base64.lua>
                <entry.lua>
                <activation.lua>
                <applicationerror.lua>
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
                    route: {cluster: tag.a.60219752c562ea7cdcba, timeout: 0s}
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
      request_headers_to_add: [{header: {key: x-tappet-idempotent, value: "1"}, append_action: OVERWRITE_IF_EXISTS_OR_ADD}]
      retry_policy:
        retry_on: connect-failure,refused-stream,reset-before-request,reset,retriable-headers
        num_retries: 1048576
        per_try_timeout: 256s
        retry_host_predicate: [{name: untried, typed_config: {'@type': retry.host.previous_hosts.v3.PreviousHostsPredicate}}]
        host_selection_retry_max_attempts: "1050"
        retry_back_off: {base_interval: 0.001s, max_interval: 0.001s}
        retriable_headers: [{name: x-tappet-refused, present_match: true}]
      request_body_buffer_limit: "16777216"
  response_headers_to_remove: [x-tappet-refused, x-tappet-why, x-tappet-ran]
  request_headers_to_add: [{header: {key: x-tappet-tag, value: '%ROUTE_NAME%'}, append_action: OVERWRITE_IF_EXISTS_OR_ADD}]
  request_headers_to_remove: [x-tappet-function]
  vhost_header: x-tappet-function
  typed_per_filter_config: {buffer: {'@type': filters.http.buffer.v3.BufferPerRoute, buffer: {max_request_bytes: 16777216}}}
Cluster upstream.a.1e7307e7352de1680ec7 (09e242e3):
  name: upstream.a.1e7307e7352de1680ec7
  type: STRICT_DNS
  connect_timeout: 2s
  load_assignment:
    cluster_name: upstream.a.1e7307e7352de1680ec7
    endpoints: [{lb_endpoints: [{endpoint: {address: {socket_address: {address: wsk.example.com, port_value: 443}}}}]}]
    policy: {overprovisioning_factor: 1000000}
  health_checks:
    - timeout: 2s
      interval: 1s
      unhealthy_threshold: 2
      healthy_threshold: 1
      http_health_check: {host: wsk.example.com, path: /ping, expected_statuses: [{start: "200", end: "300"}]}
      no_traffic_interval: 1s
  circuit_breakers: as in 01-gateway.yaml, Cluster step.a.2e373f27ce804d4b2841
  typed_extension_protocol_options:
    envoy.extensions.upstreams.http.v3.HttpProtocolOptions:
      '@type': upstreams.http.v3.HttpProtocolOptions
      common_http_protocol_options: {idle_timeout: 0.500s, max_headers_count: 200}
      explicit_http_config: {http_protocol_options: {enable_trailers: true}}
  dns_lookup_family: V4_PREFERRED
  outlier_detection: as in 01-gateway.yaml, Cluster step.a.2e373f27ce804d4b2841
  common_lb_config: {healthy_panic_threshold: {}, update_merge_window: 0s}
  transport_socket:
    name: envoy.transport_sockets.tls
    typed_config:
      '@type': transport_sockets.tls.v3.UpstreamTlsContext
      common_tls_context:
        tls_params: {tls_maximum_protocol_version: TLSv1_3}
        validation_context:
          trusted_ca: {filename: /etc/ssl/cert.pem}
          match_typed_subject_alt_names: [{san_type: DNS, matcher: {exact: wsk.example.com}}]
      sni: wsk.example.com
  upstream_connection_options: {tcp_keepalive: {keepalive_probes: 4, keepalive_time: 4, keepalive_interval: 1}}
  ignore_health_on_host_removal: true
Cluster upstream.a.5c2f473065765510ec5b (ee697e1c):
  name: upstream.a.5c2f473065765510ec5b
  type: STRICT_DNS
  connect_timeout: 2s
  load_assignment:
    cluster_name: upstream.a.5c2f473065765510ec5b
    endpoints: [{lb_endpoints: [{endpoint: {address: {socket_address: {address: wsk.example.com, port_value: 443}}}}]}]
    policy: {overprovisioning_factor: 1000000}
  health_checks: as in 06-direct.yaml, Cluster upstream.a.1e7307e7352de1680ec7
  circuit_breakers: as in 01-gateway.yaml, Cluster step.a.2e373f27ce804d4b2841
  typed_extension_protocol_options: as in 06-direct.yaml, Cluster upstream.a.1e7307e7352de1680ec7
  dns_lookup_family: V4_PREFERRED
  common_lb_config: {healthy_panic_threshold: {}, update_merge_window: 0s}
  transport_socket: as in 06-direct.yaml, Cluster upstream.a.1e7307e7352de1680ec7
  upstream_connection_options: {tcp_keepalive: {keepalive_probes: 4, keepalive_time: 4, keepalive_interval: 1}}
  ignore_health_on_host_removal: true
Cluster step.a.3f17d74d9331de8c1b39 (d40714a7):
  name: step.a.3f17d74d9331de8c1b39
  type: EDS
  eds_cluster_config: {eds_config: {ads: {}, initial_fetch_timeout: 0s, resource_api_version: V3}}
  connect_timeout: 2s
  circuit_breakers: as in 01-gateway.yaml, Cluster step.a.2e373f27ce804d4b2841
  typed_extension_protocol_options: as in 01-gateway.yaml, Cluster step.a.2e373f27ce804d4b2841
  outlier_detection: as in 01-gateway.yaml, Cluster step.a.2e373f27ce804d4b2841
  common_lb_config: {healthy_panic_threshold: {}, update_merge_window: 0s}
  load_balancing_policy: {policies: [{typed_extension_config: {name: pick, typed_config: {'@type': load_balancing_policies.random.v3.Random}}}]}
Cluster step.a.f0a77c5a61b8a5e906c7 (3abd5d87):
  name: step.a.f0a77c5a61b8a5e906c7
  type: EDS
  eds_cluster_config: {eds_config: {ads: {}, initial_fetch_timeout: 0s, resource_api_version: V3}}
  connect_timeout: 2s
  circuit_breakers: as in 01-gateway.yaml, Cluster step.a.2e373f27ce804d4b2841
  typed_extension_protocol_options: as in 01-gateway.yaml, Cluster step.a.2e373f27ce804d4b2841
  common_lb_config: {healthy_panic_threshold: {}, update_merge_window: 0s}
  load_balancing_policy: {policies: [{typed_extension_config: {name: pick, typed_config: {'@type': load_balancing_policies.random.v3.Random}}}]}
Cluster reach.a.64f2b70ed0ff07fd7841 (32bd4f0d):
  name: reach.a.64f2b70ed0ff07fd7841
  cluster_type:
    name: envoy.clusters.composite
    typed_config:
      '@type': clusters.composite.v3.ClusterConfig
      clusters: [{name: upstream.a.1e7307e7352de1680ec7}, {name: upstream.a.1e7307e7352de1680ec7}]
  lb_policy: CLUSTER_PROVIDED
  circuit_breakers: as in 01-gateway.yaml, Cluster step.a.2e373f27ce804d4b2841
Cluster reach.a.690b6f39e06b8f03eecd (de9cb172):
  name: reach.a.690b6f39e06b8f03eecd
  cluster_type:
    name: envoy.clusters.composite
    typed_config:
      '@type': clusters.composite.v3.ClusterConfig
      clusters: [{name: upstream.a.5c2f473065765510ec5b}, {name: upstream.a.5c2f473065765510ec5b}]
  lb_policy: CLUSTER_PROVIDED
  circuit_breakers: as in 01-gateway.yaml, Cluster step.a.2e373f27ce804d4b2841
Cluster tag.a.60219752c562ea7cdcba (c7ec3298):
  name: tag.a.60219752c562ea7cdcba
  cluster_type:
    name: envoy.clusters.composite
    typed_config:
      '@type': clusters.composite.v3.ClusterConfig
      clusters: [{name: step.a.3f17d74d9331de8c1b39}, {name: step.a.f0a77c5a61b8a5e906c7}]
  lb_policy: CLUSTER_PROVIDED
  circuit_breakers: as in 01-gateway.yaml, Cluster step.a.2e373f27ce804d4b2841
Cluster version.0 (2976aa1a): {name: version.0}
Cluster picker (6e63e70f): as in 01-gateway.yaml, Cluster picker
Cluster chains (d5c9222c): as in 01-gateway.yaml, Cluster chains
Cluster replan (930e275b): as in 01-gateway.yaml, Cluster replan
ClusterLoadAssignment step.a.3f17d74d9331de8c1b39 (9696636b):
  cluster_name: step.a.3f17d74d9331de8c1b39
  endpoints:
    - lb_endpoints:
        - endpoint: {address: {envoy_internal_address: {server_listener_name: direct, endpoint_id: a}}}
          health_status: HEALTHY
          metadata:
            filter_metadata:
              envoy.lb: {hash_key: a}
              envoy.transport_socket_match: {local: "true"}
              tappet:
                offer: async=%2Fapi%2Fv1%2Fnamespaces%2F_%2Factions%2F%7Bname%7D%3Fblocking%3Dfalse&env=WSK_AUTH&host=wsk.example.com&key=a&kind=openwhisk&path=%2Fapi%2Fv1%2Fnamespaces%2F_%2Factions%2F%7Bname%7D%3Fblocking%3Dtrue%26result%3Dtrue&scheme=Basic&walk=reach.a.64f2b70ed0ff07fd7841&worker=a
          load_balancing_weight: 1
  policy: {overprovisioning_factor: 1000000}
ClusterLoadAssignment step.a.f0a77c5a61b8a5e906c7 (729c7d90):
  cluster_name: step.a.f0a77c5a61b8a5e906c7
  endpoints:
    - lb_endpoints:
        - endpoint: {address: {envoy_internal_address: {server_listener_name: direct, endpoint_id: a}}}
          health_status: HEALTHY
          metadata:
            filter_metadata:
              envoy.lb: {hash_key: a}
              envoy.transport_socket_match: {local: "true"}
              tappet:
                offer: async=%2Fapi%2Fv1%2Fnamespaces%2F_%2Factions%2F%7Bname%7D%3Fblocking%3Dfalse&env=WSK_AUTH&host=wsk.example.com&key=a&kind=openwhisk&path=%2Fapi%2Fv1%2Fnamespaces%2F_%2Factions%2F%7Bname%7D%3Fblocking%3Dtrue%26result%3Dtrue&scheme=Basic&walk=reach.a.690b6f39e06b8f03eecd&worker=a
          load_balancing_weight: 1
  policy: {overprovisioning_factor: 1000000}
