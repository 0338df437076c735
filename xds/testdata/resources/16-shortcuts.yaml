Listener calls (f7360c9e): as in 14-room.yaml, Listener calls
Listener direct (bc94371e): as in 14-room.yaml, Listener direct
Listener replan (8601cb43): as in 14-room.yaml, Listener replan
Listener relay (66918746): as in 14-room.yaml, Listener relay
Listener steps (a17c4e52): as in 14-room.yaml, Listener steps
Listener room (a2f11cea): as in 14-room.yaml, Listener room
Listener tickets (1107ea68): as in 14-room.yaml, Listener tickets
Listener expect (3fd7572e): as in 14-room.yaml, Listener expect
RouteConfiguration direct (75e22dec):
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
            local functions = {["again"]={["idempotent"]=true,["name"]="again",["names"]={},["platform"]=true,["timeout"]="60000",},["f"]={["name"]="f",["names"]={},["platform"]=true,["timeout"]="60000",},}
            <base64.lua>
            <credentials.lua>
            <prefix.lua>
            <platform.lua>
            <openwhisk.lua>
            <direct.lua>
RouteConfiguration relay (61ae41a7): as in 01-gateway.yaml, RouteConfiguration relay
RouteConfiguration calls (69a1d3e3):
  name: calls
  virtual_hosts:
    - name: unknown
      domains: ['*']
      routes: as in 01-gateway.yaml, RouteConfiguration calls
      typed_per_filter_config:
        entry:
          '@type': envoy.config.route.v3.FilterConfig
          config:
            '@type': filters.http.lua.v3.LuaPerRoute
            source_code:
              inline_string: |-
                local config = {["aliases"]={},["key_end"]=4,["namespace"]="guest",["queue"]={["activation_prefix"]="7a99e7",["key_names"]={},["openwhisk"]=true,["tag_header"]="x-tapp-tag",["whose"]={["again"]="theirs",["f"]="theirs",},},["routes"]={},}
                <base64.lua>
                <entry.lua>
                <activation.lua>
                <applicationerror.lua>
        queue: {'@type': envoy.config.route.v3.FilterConfig, config: {}}
    - name: functions-1
      domains: [/function/again/*]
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
                    route: {cluster: tag.whisk.4f9077ceee0cee6497a3, timeout: 0s}
              native:
                action:
                  name: tag
                  typed_config:
                    '@type': envoy.config.route.v3.Route
                    name: native
                    match: {prefix: ""}
                    route: {cluster: tag.a.8aea115688d8488fc779, timeout: 0s}
                    request_headers_to_add: [{header: {key: x-tappet-rules, value: calls=5&with=%%21default}, append_action: OVERWRITE_IF_EXISTS_OR_ADD}]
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
      typed_per_filter_config: {shortcut: {'@type': envoy.config.route.v3.FilterConfig, disabled: true}}
      retry_policy: as in 06-direct.yaml, RouteConfiguration calls
      request_body_buffer_limit: "16777216"
    - name: functions-2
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
                    route: {cluster: tag.whisk.4f9077ceee0cee6497a3, timeout: 0s}
                    metadata: {filter_metadata: {envoy.filters.http.lua: {start: start.de6262073cc22a31c3d0}}}
              native:
                action:
                  name: tag
                  typed_config:
                    '@type': envoy.config.route.v3.Route
                    name: native
                    match: {prefix: ""}
                    route: {cluster: tag.a.8aea115688d8488fc779, timeout: 0s}
                    typed_per_filter_config: {shortcut: {'@type': envoy.config.route.v3.FilterConfig, disabled: true}}
                    request_headers_to_add: [{header: {key: x-tappet-rules, value: calls=5&with=%%21default}, append_action: OVERWRITE_IF_EXISTS_OR_ADD}]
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
    - as in 14-room.yaml, RouteConfiguration calls
    - name: shortcut.whisk.0167fcd787290390e84f
      domains: [shortcut.whisk.0167fcd787290390e84f]
      routes:
        - match: {prefix: ""}
          route:
            inline_cluster_specifier_plugin:
              extension:
                name: picker
                typed_config:
                  '@type': router.cluster_specifiers.priority_group.v3.PriorityGroupClusterSpecifier
                  priority_groups:
                    - {name: first, clusters: [{cluster_name: shortcut.whisk.0167fcd787290390e84f, weight: 1}]}
                    - {name: resume, clusters: [{cluster_name: resume, weight: 1}]}
                  override_metadata_namespace: tappet.order
            timeout: 0s
            retry_policy:
              retry_on: connect-failure,refused-stream,reset-before-request,retriable-headers
              num_retries: 1
              retry_back_off: {base_interval: 0.001s, max_interval: 0.001s}
              retriable_headers: [{name: x-tappet-refused, present_match: true}]
              refresh_cluster_on_retry: true
          metadata: {filter_metadata: {tappet: {offer: worker=whisk, zone: cloud}}}
      request_body_buffer_limit: "16777216"
  response_headers_to_remove: [x-tappet-refused, x-tappet-why, x-tappet-ran]
  request_headers_to_add: [{header: {key: x-tappet-tag, value: '%ROUTE_NAME%'}, append_action: OVERWRITE_IF_EXISTS_OR_ADD}]
  request_headers_to_remove: [x-tappet-function]
  vhost_header: x-tappet-function
  typed_per_filter_config:
    buffer: {'@type': filters.http.buffer.v3.BufferPerRoute, buffer: {max_request_bytes: 16777216}}
    shortcut:
      '@type': envoy.config.route.v3.FilterConfig
      config:
        '@type': filters.http.filter_chain.v3.FilterChainConfigPerRoute
        filter_chain:
          filters:
            - {name: route, typed_config: {'@type': filters.http.header_mutation.v3.HeaderMutation}}
            - name: keep
              typed_config:
                '@type': filters.http.set_filter_state.v3.Config
                on_request_headers:
                  - object_key: tappet.headers
                    factory_key: envoy.string
                    format_string:
                      text_format_source:
                        inline_string: |
                          x-tappet-tag %ROUTE_NAME%
                          :authority %REQ(:authority)%
                          :method %REQ(:method)%
                          :path %REQ(:path)%
                          authorization %REQ(authorization)%
                          content-type %REQ(content-type)%
                          referer %REQ(referer)%
                          x-forwarded-host %REQ(x-forwarded-host)%
                          x-forwarded-prefix %REQ(x-forwarded-prefix)%
                          x-tappet-chunked %REQ(x-tappet-chunked)%
                          x-tappet-named %REQ(x-tappet-named)%
                          x-tappet-outer-prefix %REQ(x-tappet-outer-prefix)%
                          x-tappet-prefix %REQ(x-tappet-prefix)%
                          x-tappet-referer %REQ(x-tappet-referer)%
                          x-tappet-worker %REQ(x-tappet-worker)%
                      omit_empty_values: true
                    skip_if_empty: true
                  - object_key: tappet.ROUTE_NAME
                    factory_key: envoy.string
                    format_string: {text_format_source: {inline_string: '%ROUTE_NAME%'}, omit_empty_values: true}
                    skip_if_empty: true
                  - object_key: tappet.PATHNQ.PATH
                    factory_key: envoy.string
                    format_string: {text_format_source: {inline_string: '%PATH(NQ:PATH)%'}, omit_empty_values: true}
                    skip_if_empty: true
            - name: envoy.filters.http.lua
              typed_config:
                '@type': filters.http.lua.v3.Lua
                default_source_code:
                  inline_string: |-
                    local starts = {["start.de6262073cc22a31c3d0"]={["workers"]={{["offer"]="async=%2Fapi%2Fv1%2Fnamespaces%2F_%2Factions%2F%7Bname%7D%3Fblocking%3Dfalse&file=whisk.auth&host=whisk.example&key=whisk&kind=openwhisk&path=%2Fapi%2Fv1%2Fnamespaces%2F_%2Factions%2F%7Bname%7D%3Fblocking%3Dtrue%26result%3Dtrue&scheme=Basic&walk=reach.whisk.77dbb2ab94126ee7f309&worker=whisk&zone=cloud",["seed"]=3929437796,["shortcuts"]={["60000"]="shortcut.whisk.0167fcd787290390e84f",},["weight"]=1000,},},},}
                    local functions = {["again"]={["idempotent"]=true,["name"]="again",["names"]={},["platform"]=true,["timeout"]="60000",},["f"]={["name"]="f",["names"]={},["platform"]=true,["timeout"]="60000",},}
                    <base64.lua>
                    <credentials.lua>
                    <prefix.lua>
                    <platform.lua>
                    <shortcut.lua>
                shared_vm_id: shortcut
  metadata:
    filter_metadata:
      tappet:
        room: '{"rooms":{"default":["tag.room.a.a276deecb198a8c2a4c7"],"native":["tag.room.a.c723cc242f3d054180aa"]},"rules":{"native":["calls=5\u0026with=%21default"]},"pins":"15a9564b627dbce9434d"}'
Cluster upstream.whisk.2ca89f44b289341b8acc (6f5ea07d):
  name: upstream.whisk.2ca89f44b289341b8acc
  type: STRICT_DNS
  connect_timeout: 2s
  load_assignment:
    cluster_name: upstream.whisk.2ca89f44b289341b8acc
    endpoints: [{lb_endpoints: [{endpoint: {address: {socket_address: {address: whisk.example, port_value: 80}}}}]}]
    policy: {overprovisioning_factor: 1000000}
  health_checks:
    - timeout: 2s
      interval: 1s
      unhealthy_threshold: 2
      healthy_threshold: 1
      http_health_check: {host: whisk.example, path: /ping, expected_statuses: [{start: "200", end: "300"}]}
      no_traffic_interval: 1s
  circuit_breakers: as in 01-gateway.yaml, Cluster step.a.2e373f27ce804d4b2841
  typed_extension_protocol_options: as in 06-direct.yaml, Cluster upstream.a.1e7307e7352de1680ec7
  dns_lookup_family: V4_PREFERRED
  outlier_detection: as in 01-gateway.yaml, Cluster step.a.2e373f27ce804d4b2841
  common_lb_config: {healthy_panic_threshold: {}, update_merge_window: 0s}
  upstream_connection_options: {tcp_keepalive: {keepalive_probes: 4, keepalive_time: 4, keepalive_interval: 1}}
  ignore_health_on_host_removal: true
Cluster upstream.whisk.3f13f2d0e7de5431cf2c (4730fbba):
  name: upstream.whisk.3f13f2d0e7de5431cf2c
  type: STRICT_DNS
  connect_timeout: 2s
  load_assignment:
    cluster_name: upstream.whisk.3f13f2d0e7de5431cf2c
    endpoints: [{lb_endpoints: [{endpoint: {address: {socket_address: {address: whisk.example, port_value: 80}}}}]}]
    policy: {overprovisioning_factor: 1000000}
  health_checks: as in 16-shortcuts.yaml, Cluster upstream.whisk.2ca89f44b289341b8acc
  circuit_breakers: as in 01-gateway.yaml, Cluster step.a.2e373f27ce804d4b2841
  typed_extension_protocol_options: as in 06-direct.yaml, Cluster upstream.a.1e7307e7352de1680ec7
  dns_lookup_family: V4_PREFERRED
  common_lb_config: {healthy_panic_threshold: {}, update_merge_window: 0s}
  upstream_connection_options: {tcp_keepalive: {keepalive_probes: 4, keepalive_time: 4, keepalive_interval: 1}}
  ignore_health_on_host_removal: true
Cluster upstream.whisk.7887ab2e64e74caf8c0a (fb2960a6):
  name: upstream.whisk.7887ab2e64e74caf8c0a
  type: STRICT_DNS
  connect_timeout: 2s
  load_assignment:
    cluster_name: upstream.whisk.7887ab2e64e74caf8c0a
    endpoints: [{lb_endpoints: [{endpoint: {address: {socket_address: {address: whisk.example, port_value: 80}}}}]}]
    policy: {overprovisioning_factor: 1000000}
  health_checks: as in 16-shortcuts.yaml, Cluster upstream.whisk.2ca89f44b289341b8acc
  circuit_breakers: as in 01-gateway.yaml, Cluster step.a.2e373f27ce804d4b2841
  typed_extension_protocol_options:
    envoy.extensions.upstreams.http.v3.HttpProtocolOptions:
      '@type': upstreams.http.v3.HttpProtocolOptions
      common_http_protocol_options: {idle_timeout: 0.500s, max_headers_count: 200, max_stream_duration: 60s}
      explicit_http_config: {http_protocol_options: {enable_trailers: true}}
  dns_lookup_family: V4_PREFERRED
  outlier_detection: as in 01-gateway.yaml, Cluster step.a.2e373f27ce804d4b2841
  common_lb_config: {healthy_panic_threshold: {}, update_merge_window: 0s}
  upstream_connection_options: {tcp_keepalive: {keepalive_probes: 4, keepalive_time: 4, keepalive_interval: 1}}
  ignore_health_on_host_removal: true
Cluster step.a.39872eaa05e36c0cec2c (f7d8ebdd):
  name: step.a.39872eaa05e36c0cec2c
  type: EDS
  eds_cluster_config: {eds_config: {ads: {}, initial_fetch_timeout: 0s, resource_api_version: V3}}
  connect_timeout: 2s
  circuit_breakers: as in 01-gateway.yaml, Cluster step.a.2e373f27ce804d4b2841
  typed_extension_protocol_options: as in 14-room.yaml, Cluster step.far.14708277cf7d66b4473e
  common_lb_config: {healthy_panic_threshold: {}, update_merge_window: 0s, override_host_status: {statuses: [HEALTHY, UNHEALTHY]}}
  upstream_connection_options: {tcp_keepalive: {keepalive_probes: 4, keepalive_time: 4, keepalive_interval: 1}}
  load_balancing_policy: {policies: [{typed_extension_config: {name: pick, typed_config: {'@type': load_balancing_policies.random.v3.Random}}}]}
Cluster step.a.a2186c27811cd3cf091f (bbb9c107):
  name: step.a.a2186c27811cd3cf091f
  type: EDS
  eds_cluster_config: {eds_config: {ads: {}, initial_fetch_timeout: 0s, resource_api_version: V3}}
  connect_timeout: 2s
  circuit_breakers: as in 01-gateway.yaml, Cluster step.a.2e373f27ce804d4b2841
  typed_extension_protocol_options: as in 14-room.yaml, Cluster step.far.14708277cf7d66b4473e
  outlier_detection: as in 01-gateway.yaml, Cluster step.a.2e373f27ce804d4b2841
  common_lb_config: {healthy_panic_threshold: {}, update_merge_window: 0s, override_host_status: {statuses: [HEALTHY, UNHEALTHY]}}
  upstream_connection_options: {tcp_keepalive: {keepalive_probes: 4, keepalive_time: 4, keepalive_interval: 1}}
  load_balancing_policy: {policies: [{typed_extension_config: {name: pick, typed_config: {'@type': load_balancing_policies.random.v3.Random}}}]}
Cluster step.a.bdad97e549016e1c2db0 (4d583896):
  name: step.a.bdad97e549016e1c2db0
  type: EDS
  eds_cluster_config: {eds_config: {ads: {}, initial_fetch_timeout: 0s, resource_api_version: V3}}
  connect_timeout: 2s
  circuit_breakers: as in 01-gateway.yaml, Cluster step.a.2e373f27ce804d4b2841
  typed_extension_protocol_options: as in 14-room.yaml, Cluster step.far.14708277cf7d66b4473e
  outlier_detection: as in 01-gateway.yaml, Cluster step.a.2e373f27ce804d4b2841
  common_lb_config: {healthy_panic_threshold: {}, update_merge_window: 0s, override_host_status: {statuses: [HEALTHY, UNHEALTHY]}}
  upstream_connection_options: {tcp_keepalive: {keepalive_probes: 4, keepalive_time: 4, keepalive_interval: 1}}
  load_balancing_policy: {policies: [{typed_extension_config: {name: pick, typed_config: {'@type': load_balancing_policies.random.v3.Random}}}]}
Cluster step.whisk.7638fcf48e22843cc1de (5809e48a):
  name: step.whisk.7638fcf48e22843cc1de
  type: EDS
  eds_cluster_config: {eds_config: {ads: {}, initial_fetch_timeout: 0s, resource_api_version: V3}}
  connect_timeout: 2s
  circuit_breakers: as in 01-gateway.yaml, Cluster step.a.2e373f27ce804d4b2841
  typed_extension_protocol_options: as in 01-gateway.yaml, Cluster step.a.2e373f27ce804d4b2841
  common_lb_config: {healthy_panic_threshold: {}, update_merge_window: 0s}
  load_balancing_policy: {policies: [{typed_extension_config: {name: pick, typed_config: {'@type': load_balancing_policies.random.v3.Random}}}]}
Cluster step.whisk.9f66a77e8399e8cd70a4 (f9943aa9):
  name: step.whisk.9f66a77e8399e8cd70a4
  type: EDS
  eds_cluster_config: {eds_config: {ads: {}, initial_fetch_timeout: 0s, resource_api_version: V3}}
  connect_timeout: 2s
  circuit_breakers: as in 01-gateway.yaml, Cluster step.a.2e373f27ce804d4b2841
  typed_extension_protocol_options: as in 01-gateway.yaml, Cluster step.a.2e373f27ce804d4b2841
  outlier_detection: as in 01-gateway.yaml, Cluster step.a.2e373f27ce804d4b2841
  common_lb_config: {healthy_panic_threshold: {}, update_merge_window: 0s}
  load_balancing_policy: {policies: [{typed_extension_config: {name: pick, typed_config: {'@type': load_balancing_policies.random.v3.Random}}}]}
Cluster tag.room.a.a276deecb198a8c2a4c7 (c8b35161):
  name: tag.room.a.a276deecb198a8c2a4c7
  load_assignment:
    cluster_name: tag.room.a.a276deecb198a8c2a4c7
    endpoints:
      - lb_endpoints:
          - endpoint: {address: {envoy_internal_address: {server_listener_name: room}}}
            metadata: {filter_metadata: {tappet: {offer: tag.room.a.a276deecb198a8c2a4c7}}}
    policy: {overprovisioning_factor: 1000000}
  circuit_breakers: as in 01-gateway.yaml, Cluster step.a.2e373f27ce804d4b2841
  typed_extension_protocol_options: as in 01-gateway.yaml, Cluster step.a.2e373f27ce804d4b2841
  metadata:
    filter_metadata:
      tappet:
        room: '{"wait":10000000000,"calls":1000,"places":{"workers":[{"label":"a","address":"127.0.0.1:9001"}],"ways":[{"rank":1,"leg":"step.a.bdad97e549016e1c2db0","ranges":[[0,1]]}]},"legs":["step.a.bdad97e549016e1c2db0"],"direct":true}'
Cluster tag.room.a.c723cc242f3d054180aa (91515bef):
  name: tag.room.a.c723cc242f3d054180aa
  load_assignment:
    cluster_name: tag.room.a.c723cc242f3d054180aa
    endpoints:
      - lb_endpoints:
          - endpoint: {address: {envoy_internal_address: {server_listener_name: room}}}
            metadata: {filter_metadata: {tappet: {offer: tag.room.a.c723cc242f3d054180aa}}}
    policy: {overprovisioning_factor: 1000000}
  circuit_breakers: as in 01-gateway.yaml, Cluster step.a.2e373f27ce804d4b2841
  typed_extension_protocol_options: as in 01-gateway.yaml, Cluster step.a.2e373f27ce804d4b2841
  metadata:
    filter_metadata:
      tappet:
        room: '{"wait":10000000000,"calls":1000,"places":{"workers":[{"label":"a","address":"127.0.0.1:9001"}],"ways":[{"leg":"step.a.a2186c27811cd3cf091f","ranges":[[0,1]]}]},"legs":["step.a.a2186c27811cd3cf091f"],"citing":["step.a.a2186c27811cd3cf091f"]}'
Cluster tappet.room (0228e7d4): as in 14-room.yaml, Cluster tappet.room
Cluster reach.whisk.6b95a057a89d5191f34a (1d15845b):
  name: reach.whisk.6b95a057a89d5191f34a
  cluster_type:
    name: envoy.clusters.composite
    typed_config:
      '@type': clusters.composite.v3.ClusterConfig
      clusters: [{name: upstream.whisk.3f13f2d0e7de5431cf2c}, {name: upstream.whisk.3f13f2d0e7de5431cf2c}]
  lb_policy: CLUSTER_PROVIDED
  circuit_breakers: as in 01-gateway.yaml, Cluster step.a.2e373f27ce804d4b2841
Cluster reach.whisk.77dbb2ab94126ee7f309 (f0b66fcd):
  name: reach.whisk.77dbb2ab94126ee7f309
  cluster_type:
    name: envoy.clusters.composite
    typed_config:
      '@type': clusters.composite.v3.ClusterConfig
      clusters: [{name: upstream.whisk.2ca89f44b289341b8acc}, {name: upstream.whisk.2ca89f44b289341b8acc}]
  lb_policy: CLUSTER_PROVIDED
  circuit_breakers: as in 01-gateway.yaml, Cluster step.a.2e373f27ce804d4b2841
Cluster tag.a.8aea115688d8488fc779 (c4e717f1):
  name: tag.a.8aea115688d8488fc779
  cluster_type:
    name: envoy.clusters.composite
    typed_config:
      '@type': clusters.composite.v3.ClusterConfig
      clusters: [{name: step.a.a2186c27811cd3cf091f}, {name: tag.room.a.c723cc242f3d054180aa}, {name: replan}]
  lb_policy: CLUSTER_PROVIDED
  circuit_breakers: as in 01-gateway.yaml, Cluster step.a.2e373f27ce804d4b2841
Cluster tag.whisk.4f9077ceee0cee6497a3 (418971f2):
  name: tag.whisk.4f9077ceee0cee6497a3
  cluster_type:
    name: envoy.clusters.composite
    typed_config:
      '@type': clusters.composite.v3.ClusterConfig
      clusters:
        - {name: step.whisk.9f66a77e8399e8cd70a4}
        - {name: step.a.bdad97e549016e1c2db0}
        - {name: step.whisk.7638fcf48e22843cc1de}
        - {name: step.a.39872eaa05e36c0cec2c}
        - {name: tag.room.a.a276deecb198a8c2a4c7}
        - {name: replan}
  lb_policy: CLUSTER_PROVIDED
  circuit_breakers: as in 01-gateway.yaml, Cluster step.a.2e373f27ce804d4b2841
Cluster dead_end (96916732):
  name: dead_end
  load_assignment:
    cluster_name: dead_end
    endpoints: [{lb_endpoints: [{endpoint: {address: {envoy_internal_address: {server_listener_name: dead_end}}}}]}]
    policy: {overprovisioning_factor: 1000000}
  circuit_breakers: as in 01-gateway.yaml, Cluster step.a.2e373f27ce804d4b2841
  typed_extension_protocol_options: as in 01-gateway.yaml, Cluster step.a.2e373f27ce804d4b2841
Cluster resume (4b3419a7):
  name: resume
  load_assignment:
    cluster_name: resume
    endpoints: [{lb_endpoints: [{endpoint: {address: {envoy_internal_address: {server_listener_name: replan}}}}]}]
    policy: {overprovisioning_factor: 1000000}
  circuit_breakers: as in 01-gateway.yaml, Cluster step.a.2e373f27ce804d4b2841
  typed_extension_protocol_options:
    envoy.extensions.upstreams.http.v3.HttpProtocolOptions:
      '@type': upstreams.http.v3.HttpProtocolOptions
      common_http_protocol_options: {idle_timeout: 60s, max_headers_count: 200}
      explicit_http_config: {http_protocol_options: {enable_trailers: true}}
      http_filters:
        - name: resume
          typed_config:
            '@type': filters.http.lua.v3.Lua
            default_source_code: {inline_string: "local kept = \"tappet.headers\"\n<resume.lua>"}
            shared_vm_id: resume
        - as in 01-gateway.yaml, Listener calls
        - {name: codec, typed_config: {'@type': filters.http.upstream_codec.v3.UpstreamCodec}}
Cluster shortcut.whisk.0167fcd787290390e84f (7ebad71a):
  name: shortcut.whisk.0167fcd787290390e84f
  cluster_type:
    name: envoy.clusters.composite
    typed_config:
      '@type': clusters.composite.v3.ClusterConfig
      clusters: [{name: upstream.whisk.7887ab2e64e74caf8c0a}, {name: dead_end}]
  lb_policy: CLUSTER_PROVIDED
  circuit_breakers: as in 01-gateway.yaml, Cluster step.a.2e373f27ce804d4b2841
  typed_extension_protocol_options:
    envoy.extensions.upstreams.http.v3.HttpProtocolOptions:
      '@type': upstreams.http.v3.HttpProtocolOptions
      common_http_protocol_options: {idle_timeout: 60s, max_headers_count: 200}
      explicit_http_config: {http_protocol_options: {enable_trailers: true}}
      http_filters:
        - name: openwhisk
          typed_config:
            '@type': common.matching.v3.ExtensionWithMatcher
            xds_matcher:
              matcher_list:
                matchers:
                  - predicate:
                      not_matcher:
                        not_matcher:
                          single_predicate:
                            input: {name: tag, typed_config: {'@type': envoy.type.matcher.v3.HttpResponseHeaderMatchInput, header_name: ':status'}}
                            value_match: {exact: "200"}
                    on_match: {action: {name: tag, typed_config: {'@type': filters.common.matcher.action.v3.SkipFilter}}}
            extension_config:
              name: lua
              typed_config:
                '@type': filters.http.lua.v3.Lua
                default_source_code: {inline_string: "local offer = {[\"file\"]=true,[\"kind\"]=\"openwhisk\",}\n<openwhisk.lua>\n<shortcutreply.lua>"}
                shared_vm_id: shortcut
        - name: distrust
          typed_config:
            '@type': filters.http.header_mutation.v3.HeaderMutation
            mutations:
              request_mutations:
                - {append: {header: {key: referer, value: '%REQ(x-tappet-referer)%'}, append_action: OVERWRITE_IF_EXISTS_OR_ADD}}
                - {remove_on_match: {key_matcher: {prefix: x-tappet-}}}
                - {remove_on_match: {key_matcher: {prefix: x-envoy-}}}
                - {append: {header: {key: x-tappet-worker, value: whisk}, append_action: OVERWRITE_IF_EXISTS_OR_ADD}}
              response_mutations:
                - {remove_on_match: {key_matcher: {prefix: x-tappet-}}}
                - {remove_on_match: {key_matcher: {prefix: x-envoy-}}}
                - {append: {header: {key: x-tappet-worker, value: whisk}, append_action: OVERWRITE_IF_EXISTS_OR_ADD}}
                - {append: {header: {key: x-tappet-zone, value: cloud}, append_action: OVERWRITE_IF_EXISTS_OR_ADD}}
              response_trailers_mutations: [{remove_on_match: {key_matcher: {prefix: x-tappet-}}}, {remove_on_match: {key_matcher: {prefix: x-envoy-}}}]
              request_trailers_mutations: [{remove_on_match: {key_matcher: {prefix: x-tappet-}}}, {remove_on_match: {key_matcher: {prefix: x-envoy-}}}]
        - {name: codec, typed_config: {'@type': filters.http.upstream_codec.v3.UpstreamCodec}}
Cluster version.0 (2976aa1a): {name: version.0}
Cluster picker (6e63e70f): as in 01-gateway.yaml, Cluster picker
Cluster chains (d5c9222c): as in 01-gateway.yaml, Cluster chains
Cluster replan (930e275b): as in 01-gateway.yaml, Cluster replan
Cluster queue (6232cb62): as in 14-room.yaml, Cluster queue
ClusterLoadAssignment step.a.39872eaa05e36c0cec2c (163865d5):
  cluster_name: step.a.39872eaa05e36c0cec2c
  endpoints:
    - lb_endpoints:
        - endpoint: as in 08-picker.yaml, ClusterLoadAssignment step.a.a61268255ab98aceffe8
          health_status: HEALTHY
          metadata: {filter_metadata: {envoy.lb: {hash_key: a}, tappet: {offer: worker=a&spilled}}}
          load_balancing_weight: 1
  policy: {overprovisioning_factor: 1000000}
ClusterLoadAssignment step.a.a2186c27811cd3cf091f (37862fcb):
  cluster_name: step.a.a2186c27811cd3cf091f
  endpoints:
    - lb_endpoints:
        - endpoint: as in 08-picker.yaml, ClusterLoadAssignment step.a.a61268255ab98aceffe8
          health_status: HEALTHY
          metadata: {filter_metadata: {envoy.lb: {hash_key: a}, tappet: {offer: worker=a&rule=1, watch: true}}}
          load_balancing_weight: 1
  policy: {overprovisioning_factor: 1000000}
ClusterLoadAssignment step.a.bdad97e549016e1c2db0 (21ca595f):
  cluster_name: step.a.bdad97e549016e1c2db0
  endpoints:
    - lb_endpoints:
        - endpoint: as in 08-picker.yaml, ClusterLoadAssignment step.a.a61268255ab98aceffe8
          health_status: HEALTHY
          metadata: {filter_metadata: {envoy.lb: {hash_key: a}, tappet: {offer: worker=a&spilled, watch: true}}}
          load_balancing_weight: 1
  policy: {overprovisioning_factor: 1000000}
ClusterLoadAssignment step.whisk.7638fcf48e22843cc1de (75db3add):
  cluster_name: step.whisk.7638fcf48e22843cc1de
  endpoints:
    - lb_endpoints:
        - endpoint: {address: {envoy_internal_address: {server_listener_name: direct, endpoint_id: whisk}}}
          health_status: HEALTHY
          metadata:
            filter_metadata:
              envoy.lb: {hash_key: whisk}
              envoy.transport_socket_match: {local: "true"}
              tappet:
                offer: async=%2Fapi%2Fv1%2Fnamespaces%2F_%2Factions%2F%7Bname%7D%3Fblocking%3Dfalse&file=whisk.auth&host=whisk.example&key=whisk&kind=openwhisk&path=%2Fapi%2Fv1%2Fnamespaces%2F_%2Factions%2F%7Bname%7D%3Fblocking%3Dtrue%26result%3Dtrue&scheme=Basic&walk=reach.whisk.6b95a057a89d5191f34a&worker=whisk&zone=cloud
          load_balancing_weight: 1
  policy: {overprovisioning_factor: 1000000}
ClusterLoadAssignment step.whisk.9f66a77e8399e8cd70a4 (13e1508c):
  cluster_name: step.whisk.9f66a77e8399e8cd70a4
  endpoints:
    - lb_endpoints:
        - endpoint: {address: {envoy_internal_address: {server_listener_name: direct, endpoint_id: whisk}}}
          health_status: HEALTHY
          metadata:
            filter_metadata:
              envoy.lb: {hash_key: whisk}
              envoy.transport_socket_match: {local: "true"}
              tappet:
                offer: async=%2Fapi%2Fv1%2Fnamespaces%2F_%2Factions%2F%7Bname%7D%3Fblocking%3Dfalse&file=whisk.auth&host=whisk.example&key=whisk&kind=openwhisk&path=%2Fapi%2Fv1%2Fnamespaces%2F_%2Factions%2F%7Bname%7D%3Fblocking%3Dtrue%26result%3Dtrue&scheme=Basic&walk=reach.whisk.77dbb2ab94126ee7f309&worker=whisk&zone=cloud
          load_balancing_weight: 1
  policy: {overprovisioning_factor: 1000000}
