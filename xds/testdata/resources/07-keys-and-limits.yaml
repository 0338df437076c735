Listener calls (ceabb3c2): as in 01-gateway.yaml, Listener calls
Listener direct (f76df226): as in 01-gateway.yaml, Listener direct
Listener replan (0a90d299): as in 01-gateway.yaml, Listener replan
Listener relay (46c7c80c): as in 01-gateway.yaml, Listener relay
Listener steps (b5052bfa): as in 01-gateway.yaml, Listener steps
RouteConfiguration direct (261d2b71):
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
            local functions = {["f"]={["name"]="f",["names"]={},["timeout"]="60000",},}
            <base64.lua>
            <credentials.lua>
            <prefix.lua>
            <platform.lua>
            <openwhisk.lua>
            <direct.lua>
RouteConfiguration relay (61ae41a7): as in 01-gateway.yaml, RouteConfiguration relay
RouteConfiguration calls (3faaefea):
  name: calls
  virtual_hosts:
    - name: unknown
      domains: ['*']
      routes: as in 01-gateway.yaml, RouteConfiguration calls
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
                      cluster: tag.a.88acbcd9506459132c0b
                      timeout: 0s
                      rate_limits:
                        - actions:
                            - {generic_key: {descriptor_value: "0", descriptor_key: limit}}
                            - {metadata: {descriptor_key: key, metadata_key: {key: key, path: [{key: username}]}, default_value: '-'}}
                            - metadata:
                                descriptor_key: envoy.filters.http.jwt_authn
                                metadata_key: {key: envoy.filters.http.jwt_authn, path: [{key: claims}, {key: sub}]}
                                default_value: '-'
                    typed_per_filter_config:
                      authorize:
                        '@type': envoy.config.route.v3.FilterConfig
                        config:
                          '@type': filters.http.rbac.v3.RBACPerRoute
                          rbac:
                            rules:
                              policies:
                                callers:
                                  permissions: [{any: true}]
                                  principals:
                                    - sourced_metadata: {metadata_matcher: {filter: key, path: [{key: username}], value: {string_match: {exact: "63646566"}}}}
                                    - sourced_metadata:
                                        metadata_matcher:
                                          filter: envoy.filters.http.jwt_authn
                                          path: [{key: claims}, {key: iss}]
                                          value: {string_match: {exact: 'https://id.example.com'}}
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
    - name: unauthenticated
      domains: [unauthenticated]
      routes:
        - match: {prefix: ""}
          direct_response:
            status: 401
            body_format: {json_format: {error: unauthenticated, message: the call has no key or token}, omit_empty_values: true}
          response_headers_to_add:
            - {header: {key: x-tappet-error, value: unauthenticated}, append_action: OVERWRITE_IF_EXISTS_OR_ADD}
            - {header: {key: content-type, value: application/json}, append_action: OVERWRITE_IF_EXISTS_OR_ADD}
            - {header: {key: www-authenticate, value: Bearer realm="tappet"}, append_action: OVERWRITE_IF_EXISTS_OR_ADD}
  response_headers_to_remove: [x-tappet-refused, x-tappet-why, x-tappet-ran]
  request_headers_to_add: [{header: {key: x-tappet-tag, value: '%ROUTE_NAME%'}, append_action: OVERWRITE_IF_EXISTS_OR_ADD}]
  request_headers_to_remove: [x-tappet-function, x-tappet-key, x-tappet-jwt]
  vhost_header: x-tappet-function
  typed_per_filter_config:
    authenticate:
      '@type': envoy.config.route.v3.FilterConfig
      config:
        '@type': filters.http.filter_chain.v3.FilterChainConfigPerRoute
        filter_chain:
          filters:
            - name: key
              typed_config:
                '@type': filters.http.basic_auth.v3.BasicAuth
                users: {inline_string: "63646566:{SHA}bvmP/QUyYQJNhL/26jOWEB2Qdww=\n"}
                authentication_header: x-tappet-key
                allow_missing: true
                emit_dynamic_metadata: true
                realm: tappet
            - name: envoy.filters.http.jwt_authn
              typed_config:
                '@type': filters.http.jwt_authn.v3.JwtAuthentication
                providers:
                  issuer:
                    issuer: https://id.example.com
                    audiences: [tappet]
                    remote_jwks:
                      http_uri: {uri: 'https://id.example.com/keys', cluster: upstream.jwks.cc2e05b459bbe6c72bf9, timeout: 5s}
                      cache_duration: 35s
                      async_fetch: {fast_listener: true}
                    from_headers: [{name: x-tappet-jwt}]
                    payload_in_metadata: claims
                rules: [{match: {prefix: "", headers: [{name: x-tappet-jwt, present_match: true}]}, requires: {provider_name: issuer}}]
    authorize: {'@type': envoy.config.route.v3.FilterConfig, config: {'@type': filters.http.rbac.v3.RBACPerRoute}}
    buffer: {'@type': filters.http.buffer.v3.BufferPerRoute, buffer: {max_request_bytes: 16777216}}
    entry:
      '@type': envoy.config.route.v3.FilterConfig
      config:
        '@type': filters.http.lua.v3.LuaPerRoute
        source_code:
          inline_string: |-
            local config = {["aliases"]={},["jwt"]=true,["key_end"]=4,["keys"]=true,["namespace"]="guest",["routes"]={},}
            <base64.lua>
            <entry.lua>
            <activation.lua>
            <applicationerror.lua>
    limit:
      '@type': envoy.config.route.v3.FilterConfig
      config:
        '@type': filters.http.local_ratelimit.v3.LocalRateLimit
        stat_prefix: limit
        token_bucket: {max_tokens: 2147483647, tokens_per_fill: 2147483647, fill_interval: 1s}
        filter_enabled: {default_value: {numerator: 100}}
        filter_enforced: {default_value: {numerator: 100}}
        descriptors:
          - entries: [{key: limit, value: "0"}, {key: key}, {key: envoy.filters.http.jwt_authn}]
            token_bucket: {max_tokens: 100, tokens_per_fill: 100, fill_interval: 1s}
        always_consume_default_token_bucket: false
        max_dynamic_descriptors: 10000
        enable_retry_after_header: true
Cluster upstream.jwks.cc2e05b459bbe6c72bf9 (9ff7775a):
  name: upstream.jwks.cc2e05b459bbe6c72bf9
  type: STRICT_DNS
  connect_timeout: 2s
  load_assignment:
    cluster_name: upstream.jwks.cc2e05b459bbe6c72bf9
    endpoints: [{lb_endpoints: [{endpoint: {address: {socket_address: {address: id.example.com, port_value: 443}}}}]}]
    policy: {overprovisioning_factor: 1000000}
  circuit_breakers: as in 01-gateway.yaml, Cluster step.a.2e373f27ce804d4b2841
  typed_extension_protocol_options: as in 06-direct.yaml, Cluster upstream.a.1e7307e7352de1680ec7
  dns_lookup_family: V4_PREFERRED
  common_lb_config: {healthy_panic_threshold: {}, update_merge_window: 0s}
  transport_socket:
    name: envoy.transport_sockets.tls
    typed_config:
      '@type': transport_sockets.tls.v3.UpstreamTlsContext
      common_tls_context:
        tls_params: {tls_maximum_protocol_version: TLSv1_3}
        validation_context:
          trusted_ca: {filename: /etc/ssl/certs/ca-certificates.crt}
          match_typed_subject_alt_names: [{san_type: DNS, matcher: {exact: id.example.com}}]
      sni: id.example.com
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
