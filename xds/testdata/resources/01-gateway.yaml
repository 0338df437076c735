Listener calls (ceabb3c2):
  name: calls
  address: {socket_address: {address: 127.0.0.1, port_value: 8080}}
  filter_chains:
    - filters:
        - name: http
          typed_config:
            '@type': filters.network.http_connection_manager.v3.HttpConnectionManager
            stat_prefix: calls
            rds: {config_source: {ads: {}, initial_fetch_timeout: 0s, resource_api_version: V3}, route_config_name: calls}
            http_filters:
              - name: entry
                typed_config: {'@type': filters.http.lua.v3.Lua, default_source_code: {inline_string: "local config = {}\n<activation.lua>"}}
                disabled: true
              - {name: authenticate, typed_config: {'@type': filters.http.filter_chain.v3.FilterChainConfig}, disabled: true}
              - {name: buffer, typed_config: {'@type': filters.http.buffer.v3.Buffer, max_request_bytes: 1073741825}}
              - name: body_tag
                typed_config:
                  '@type': filters.http.json_to_metadata.v3.JsonToMetadata
                  request_rules:
                    rules: [{selectors: [{key: tag}], on_present: {metadata_namespace: body_tag, key: tag, type: STRING}}]
                    allow_empty_content_type: true
                    allow_content_types_regex: {regex: \C*}
                disabled: true
              - {name: name_tag, typed_config: {'@type': filters.http.lua.v3.Lua}, disabled: true}
              - {name: authorize, typed_config: {'@type': filters.http.rbac.v3.RBAC}, disabled: true}
              - name: limit
                typed_config: {'@type': filters.http.local_ratelimit.v3.LocalRateLimit, stat_prefix: limit}
                disabled: true
              - name: picker
                typed_config:
                  '@type': filters.http.ext_proc.v3.ExternalProcessor
                  grpc_service: {envoy_grpc: {cluster_name: picker}}
                  failure_mode_allow: true
                  processing_mode: {response_header_mode: SKIP}
                  message_timeout: 0.200s
                  allow_mode_override: true
                  metadata_options: {receiving_namespaces: {untyped: [tappet.order]}}
                  route_cache_action: CLEAR
                disabled: true
              - name: router
                typed_config:
                  '@type': filters.http.router.v3.Router
                  dynamic_stats: false
                  upstream_log:
                    - name: broken
                      filter: {response_flag_filter: {flags: [UF, UC, UR, UPE]}}
                      typed_config:
                        '@type': access_loggers.grpc.v3.HttpGrpcAccessLogConfig
                        common_config:
                          log_name: broken
                          grpc_service: {envoy_grpc: {cluster_name: tappet.control}}
                          buffer_flush_interval: 0.200s
                          custom_tags: [{tag: offer, value: '%UPSTREAM_METADATA(tappet:offer)%'}, {tag: label, value: '%UPSTREAM_METADATA(envoy.lb:hash_key)%'}]
                        additional_request_headers_to_log: [x-tappet-tag]
                        additional_response_headers_to_log: [x-tappet-error, x-tappet-refused]
                  suppress_envoy_headers: true
                  upstream_http_filters:
                    - name: why
                      typed_config:
                        '@type': common.matching.v3.ExtensionWithMatcher
                        xds_matcher:
                          matcher_list:
                            matchers:
                              - predicate:
                                  not_matcher:
                                    or_matcher:
                                      predicate:
                                        - single_predicate:
                                            input: {name: tag, typed_config: {'@type': envoy.type.matcher.v3.HttpResponseHeaderMatchInput, header_name: x-tappet-why}}
                                            value_match: {safe_regex: {google_re2: {}, regex: \C+}}
                                        - single_predicate:
                                            input: {name: tag, typed_config: {'@type': envoy.type.matcher.v3.HttpResponseHeaderMatchInput, header_name: x-tappet-ran}}
                                            value_match: {safe_regex: {google_re2: {}, regex: \C+}}
                                on_match: {action: {name: tag, typed_config: {'@type': filters.common.matcher.action.v3.SkipFilter}}}
                        extension_config:
                          name: lua
                          typed_config:
                            '@type': filters.http.lua.v3.Lua
                            default_source_code:
                              inline_string: |-
                                function envoy_on_response(reply)
                                  local headers, kept = reply:headers(), reply:streamInfo():dynamicMetadata()
                                  local why, ran = headers:get("x-tappet-why"), headers:get("x-tappet-ran")
                                  if why then kept:set("tappet", "why", why) end
                                  if ran then kept:set("tappet", "ran", ran) end
                                end
                    - name: offer
                      typed_config:
                        '@type': filters.http.header_mutation.v3.HeaderMutation
                        mutations:
                          request_mutations:
                            - append: {header: {key: x-tappet-offer, value: '%UPSTREAM_METADATA(tappet:offer)%'}, append_action: OVERWRITE_IF_EXISTS_OR_ADD}
                            - append: {header: {key: x-tappet-clock, value: '%DURATION%/%REQUEST_DURATION%'}, append_action: OVERWRITE_IF_EXISTS_OR_ADD}
                            - append: {header: {key: x-tappet-ran, value: '%DYNAMIC_METADATA(tappet:ran)%'}, append_action: OVERWRITE_IF_EXISTS_OR_ADD}
                    - {name: codec, typed_config: {'@type': filters.http.upstream_codec.v3.UpstreamCodec}}
            http_protocol_options: {accept_http_10: true, default_host_for_http_10: tappet, enable_trailers: true}
            server_header_transformation: PASS_THROUGH
            stream_idle_timeout: 0s
            request_timeout: 300s
            request_headers_timeout: 30s
            access_log:
              - name: errors
                filter:
                  and_filter:
                    filters:
                      - {status_code_filter: {comparison: {op: GE, value: {default_value: 400}}}}
                      - extension_filter:
                          name: envoy.access_loggers.extension_filters.cel
                          typed_config:
                            '@type': access_loggers.filters.cel.v3.ExpressionFilter
                            expression: response.code_details != 'via_upstream' && 'x-tappet-error' in response.headers
                typed_config:
                  '@type': access_loggers.grpc.v3.HttpGrpcAccessLogConfig
                  common_config: {log_name: errors, grpc_service: {envoy_grpc: {cluster_name: tappet.control}}, buffer_flush_interval: 0.200s}
                  additional_request_headers_to_log: [x-tappet-tag]
                  additional_response_headers_to_log: [x-tappet-error, x-tappet-refused]
            use_remote_address: true
            early_header_mutation_extensions:
              - name: prepare
                typed_config:
                  '@type': http.early_header_mutation.header_mutation.v3.HeaderMutation
                  mutations:
                    - {remove_on_match: {key_matcher: {prefix: x-tappet-}}}
                    - {remove_on_match: {key_matcher: {prefix: x-envoy-}}}
                    - {append: {header: {key: x-tappet-function, value: '%PATH(NQ:PATH)%/-'}, append_action: OVERWRITE_IF_EXISTS_OR_ADD}}
            generate_request_id: true
            preserve_external_request_id: true
            always_set_request_id_in_response: true
            upgrade_configs:
              - upgrade_type: websocket
                filters:
                  - as in this resource, above
                  - {name: authenticate, typed_config: {'@type': filters.http.filter_chain.v3.FilterChainConfig}, disabled: true}
                  - {name: name_tag, typed_config: {'@type': filters.http.lua.v3.Lua}, disabled: true}
                  - {name: authorize, typed_config: {'@type': filters.http.rbac.v3.RBAC}, disabled: true}
                  - as in this resource, above
                  - as in this resource, above
                  - as in this resource, above
            normalize_path: true
            request_id_extension:
              typed_config: {'@type': request_id.uuid.v3.UuidRequestIdConfig, pack_trace_reason: false, use_request_id_for_trace_sampling: false}
            local_reply_config:
              mappers:
                - filter: {response_flag_filter: {flags: [UT]}}
                  status_code: 504
                  body_format_override:
                    json_format: {error: timeout, message: the worker gave no answer in time; the call may have run}
                    omit_empty_values: true
                  headers_to_add: [{header: {key: x-tappet-error, value: timeout}, append_action: OVERWRITE_IF_EXISTS_OR_ADD}]
                - filter: {response_flag_filter: {flags: [UC, UR, UPE, LR, UF]}}
                  status_code: 502
                  body_format_override:
                    json_format: {error: connection_lost, message: the connection to the worker was lost; the call may have run}
                    omit_empty_values: true
                  headers_to_add: [{header: {key: x-tappet-error, value: connection_lost}, append_action: OVERWRITE_IF_EXISTS_OR_ADD}]
                - filter: {response_flag_filter: {flags: [UH, NC]}}
                  status_code: 503
                  body_format_override:
                    json_format:
                      error: no_worker
                      message: no worker that the tag "%ROUTE_NAME%" permits can take the call%DYNAMIC_METADATA(tappet:why)%
                    omit_empty_values: true
                  headers_to_add:
                    - {header: {key: x-tappet-error, value: no_worker}, append_action: OVERWRITE_IF_EXISTS_OR_ADD}
                    - {header: {key: retry-after, value: "1"}, append_action: OVERWRITE_IF_EXISTS_OR_ADD}
                - filter:
                    extension_filter:
                      name: envoy.access_loggers.extension_filters.cel
                      typed_config: {'@type': access_loggers.filters.cel.v3.ExpressionFilter, expression: response.code_details.contains('overload')}
                  status_code: 503
                  body_format_override: {json_format: {error: overloaded, message: the gateway is out of memory for requests}, omit_empty_values: true}
                  headers_to_add:
                    - {header: {key: x-tappet-error, value: overloaded}, append_action: OVERWRITE_IF_EXISTS_OR_ADD}
                    - {header: {key: retry-after, value: "1"}, append_action: OVERWRITE_IF_EXISTS_OR_ADD}
                - filter:
                    extension_filter:
                      name: envoy.access_loggers.extension_filters.cel
                      typed_config: {'@type': access_loggers.filters.cel.v3.ExpressionFilter, expression: response.code == 409}
                  status_code: 400
                  body_format_override:
                    json_format:
                      error: tag_conflict
                      message: the function is pinned to the tag "%ROUTE_NAME%", and the call names "%REQ(x-tappet-named?x-tapp-tag):200%"
                    omit_empty_values: true
                  headers_to_add: [{header: {key: x-tappet-error, value: tag_conflict}, append_action: OVERWRITE_IF_EXISTS_OR_ADD}]
                - filter:
                    extension_filter:
                      name: envoy.access_loggers.extension_filters.cel
                      typed_config: {'@type': access_loggers.filters.cel.v3.ExpressionFilter, expression: response.code == 413}
                  status_code: 413
                  body_format_override:
                    json_format: {error: too_large, message: the request body is larger than the max_body setting}
                    omit_empty_values: true
                  headers_to_add: [{header: {key: x-tappet-error, value: too_large}, append_action: OVERWRITE_IF_EXISTS_OR_ADD}]
                - filter:
                    extension_filter:
                      name: envoy.access_loggers.extension_filters.cel
                      typed_config:
                        '@type': access_loggers.filters.cel.v3.ExpressionFilter
                        expression: response.code_details.contains('response_payload_too_large')
                  status_code: 502
                  body_format_override:
                    json_format: {error: function_failed, message: the reply is too large for an OpenWhisk client; the call has run}
                    omit_empty_values: true
                  headers_to_add: [{header: {key: x-tappet-error, value: function_failed}, append_action: OVERWRITE_IF_EXISTS_OR_ADD}]
                - filter:
                    extension_filter:
                      name: envoy.access_loggers.extension_filters.cel
                      typed_config:
                        '@type': access_loggers.filters.cel.v3.ExpressionFilter
                        expression: response.code_details.contains('rbac_access_denied')
                  status_code: 403
                  body_format_override: {json_format: {error: forbidden, message: the caller may not use the tag "%ROUTE_NAME%"}, omit_empty_values: true}
                  headers_to_add: [{header: {key: x-tappet-error, value: forbidden}, append_action: OVERWRITE_IF_EXISTS_OR_ADD}]
                - filter:
                    extension_filter:
                      name: envoy.access_loggers.extension_filters.cel
                      typed_config: {'@type': access_loggers.filters.cel.v3.ExpressionFilter, expression: response.code_details.contains('jwt_authn')}
                  status_code: 401
                  body_format_override:
                    json_format: {error: unauthenticated, message: 'the token is not accepted: %LOCAL_REPLY_BODY%'}
                    omit_empty_values: true
                  headers_to_add: [{header: {key: x-tappet-error, value: unauthenticated}, append_action: OVERWRITE_IF_EXISTS_OR_ADD}]
                - filter:
                    extension_filter:
                      name: envoy.access_loggers.extension_filters.cel
                      typed_config:
                        '@type': access_loggers.filters.cel.v3.ExpressionFilter
                        expression: response.code == 401 && response.code_details != 'direct_response'
                  status_code: 401
                  body_format_override: {json_format: {error: unauthenticated, message: the key is not known}, omit_empty_values: true}
                  headers_to_add: [{header: {key: x-tappet-error, value: unauthenticated}, append_action: OVERWRITE_IF_EXISTS_OR_ADD}]
                - filter:
                    extension_filter:
                      name: envoy.access_loggers.extension_filters.cel
                      typed_config: {'@type': access_loggers.filters.cel.v3.ExpressionFilter, expression: response.code_details == 'local_rate_limited'}
                  status_code: 429
                  body_format_override: {json_format: {error: rate_limited, message: the call is over a rate limit}, omit_empty_values: true}
                  headers_to_add: [{header: {key: x-tappet-error, value: rate_limited}, append_action: OVERWRITE_IF_EXISTS_OR_ADD}]
                - filter:
                    extension_filter:
                      name: envoy.access_loggers.extension_filters.cel
                      typed_config: {'@type': access_loggers.filters.cel.v3.ExpressionFilter, expression: response.code_details != 'direct_response'}
                  body_format_override:
                    json_format: {error: bad_request, message: 'the gateway cannot take this request: %RESPONSE_CODE_DETAILS%'}
                    omit_empty_values: true
                  headers_to_add: [{header: {key: x-tappet-error, value: bad_request}, append_action: OVERWRITE_IF_EXISTS_OR_ADD}]
      transport_socket_connect_timeout: 30s
  traffic_direction: INBOUND
  enable_reuse_port: false
Listener direct (f76df226):
  name: direct
  filter_chains:
    - filters:
        - name: http
          typed_config:
            '@type': filters.network.http_connection_manager.v3.HttpConnectionManager
            stat_prefix: direct
            rds: {config_source: {ads: {}, initial_fetch_timeout: 0s, resource_api_version: V3}, route_config_name: direct}
            http_filters:
              - {name: direct, typed_config: {'@type': filters.http.lua.v3.Lua}, disabled: true}
              - {name: buffer, typed_config: {'@type': filters.http.buffer.v3.Buffer, max_request_bytes: 1073741825}}
              - name: router
                typed_config:
                  '@type': filters.http.router.v3.Router
                  dynamic_stats: false
                  suppress_envoy_headers: true
                  upstream_http_filters:
                    - name: distrust
                      typed_config:
                        '@type': filters.http.header_mutation.v3.HeaderMutation
                        mutations:
                          response_mutations: [{remove_on_match: {key_matcher: {prefix: x-tappet-}}}, {remove_on_match: {key_matcher: {prefix: x-envoy-}}}]
                          response_trailers_mutations: [{remove_on_match: {key_matcher: {prefix: x-tappet-}}}, {remove_on_match: {key_matcher: {prefix: x-envoy-}}}]
                    - {name: codec, typed_config: {'@type': filters.http.upstream_codec.v3.UpstreamCodec}}
            common_http_protocol_options: {max_headers_count: 200}
            http_protocol_options: {enable_trailers: true}
            server_header_transformation: PASS_THROUGH
            max_request_headers_kb: 80
            stream_idle_timeout: 0s
            access_log:
              - as in 01-gateway.yaml, Listener calls
              - name: direct
                typed_config:
                  '@type': access_loggers.grpc.v3.HttpGrpcAccessLogConfig
                  common_config:
                    log_name: direct
                    grpc_service: {envoy_grpc: {cluster_name: tappet.control}}
                    buffer_flush_interval: 0.200s
                    custom_tags:
                      - {tag: offer, value: '%DYNAMIC_METADATA(tappet:asked:offer)%'}
                      - {tag: path, value: '%DYNAMIC_METADATA(tappet:asked:path)%'}
                      - {tag: tag, value: '%DYNAMIC_METADATA(tappet:asked:tag)%'}
                  additional_request_headers_to_log: [x-tappet-tag]
                  additional_response_headers_to_log: [x-tappet-error, x-tappet-refused]
            early_header_mutation_extensions:
              - name: prepare
                typed_config:
                  '@type': http.early_header_mutation.header_mutation.v3.HeaderMutation
                  mutations: [{append: {header: {key: x-tappet-spent, value: '%REQ(x-tappet-clock)%'}}}]
            generate_request_id: false
            upgrade_configs:
              - upgrade_type: websocket
                filters:
                  - {name: direct, typed_config: {'@type': filters.http.lua.v3.Lua}, disabled: true}
                  - as in this resource, above
            local_reply_config:
              mappers:
                - as in 01-gateway.yaml, Listener calls
                - as in 01-gateway.yaml, Listener calls
                - filter: {response_flag_filter: {flags: [UH, NC, NR]}}
                  status_code: 503
                  headers_to_add:
                    - {header: {key: x-tappet-refused, value: exhausted}, append_action: OVERWRITE_IF_EXISTS_OR_ADD}
                    - {header: {key: x-tappet-why, value: '%DYNAMIC_METADATA(tappet:why)%'}, append_action: OVERWRITE_IF_EXISTS_OR_ADD}
                    - {header: {key: x-tappet-ran, value: '%DYNAMIC_METADATA(tappet:ran)%'}, append_action: OVERWRITE_IF_EXISTS_OR_ADD}
                - filter: as in 01-gateway.yaml, Listener calls
                  status_code: 503
                  headers_to_add: as in this resource, above
  internal_listener: {}
Listener replan (0a90d299):
  name: replan
  filter_chains:
    - filters:
        - name: http
          typed_config:
            '@type': filters.network.http_connection_manager.v3.HttpConnectionManager
            stat_prefix: replan
            rds: {config_source: {ads: {}, initial_fetch_timeout: 0s, resource_api_version: V3}, route_config_name: calls}
            http_filters:
              - {name: buffer, typed_config: {'@type': filters.http.buffer.v3.Buffer, max_request_bytes: 1073741825}}
              - as in 01-gateway.yaml, Listener calls
              - {name: name_tag, typed_config: {'@type': filters.http.lua.v3.Lua}, disabled: true}
              - as in 01-gateway.yaml, Listener calls
              - as in 01-gateway.yaml, Listener calls
            common_http_protocol_options: {max_headers_count: 200}
            http_protocol_options: {enable_trailers: true}
            server_header_transformation: PASS_THROUGH
            max_request_headers_kb: 80
            stream_idle_timeout: 0s
            access_log: as in 01-gateway.yaml, Listener calls
            early_header_mutation_extensions:
              - name: prepare
                typed_config:
                  '@type': http.early_header_mutation.header_mutation.v3.HeaderMutation
                  mutations:
                    - {append: {header: {key: x-tappet-spent, value: '%REQ(x-tappet-clock)%'}}}
                    - {append: {header: {key: x-tappet-function, value: '%PATH(NQ:PATH)%/-'}, append_action: OVERWRITE_IF_EXISTS_OR_ADD}}
            generate_request_id: false
            upgrade_configs:
              - upgrade_type: websocket
                filters:
                  - {name: name_tag, typed_config: {'@type': filters.http.lua.v3.Lua}, disabled: true}
                  - as in 01-gateway.yaml, Listener calls
                  - as in 01-gateway.yaml, Listener calls
            local_reply_config: as in 01-gateway.yaml, Listener calls
  internal_listener: {}
Listener relay (46c7c80c):
  name: relay
  filter_chains:
    - filters:
        - name: http
          typed_config:
            '@type': filters.network.http_connection_manager.v3.HttpConnectionManager
            stat_prefix: relay
            rds: {config_source: {ads: {}, initial_fetch_timeout: 0s, resource_api_version: V3}, route_config_name: relay}
            http_filters:
              - {name: buffer, typed_config: {'@type': filters.http.buffer.v3.Buffer, max_request_bytes: 1073741825}}
              - as in 01-gateway.yaml, Listener calls
            common_http_protocol_options: {idle_timeout: 180s, max_headers_count: 200}
            http_protocol_options: {enable_trailers: true}
            server_header_transformation: PASS_THROUGH
            max_request_headers_kb: 80
            stream_idle_timeout: 0s
            access_log: as in 01-gateway.yaml, Listener calls
            early_header_mutation_extensions: as in 01-gateway.yaml, Listener direct
            generate_request_id: false
            upgrade_configs:
              - upgrade_type: websocket
                filters:
                  - as in 01-gateway.yaml, Listener calls
            local_reply_config: as in 01-gateway.yaml, Listener direct
  internal_listener: {}
Listener steps (b5052bfa):
  name: steps
  address: {pipe: {path: steps.sock}}
  filter_chains:
    - filters:
        - name: http
          typed_config:
            '@type': filters.network.http_connection_manager.v3.HttpConnectionManager
            stat_prefix: steps
            rds: {config_source: {ads: {}, initial_fetch_timeout: 0s, resource_api_version: V3}, route_config_name: calls}
            http_filters:
              - {name: buffer, typed_config: {'@type': filters.http.buffer.v3.Buffer, max_request_bytes: 1073741825}}
              - as in 01-gateway.yaml, Listener calls
              - as in 01-gateway.yaml, Listener calls
            common_http_protocol_options: {max_headers_count: 200}
            http_protocol_options: {enable_trailers: true}
            server_header_transformation: PASS_THROUGH
            max_request_headers_kb: 80
            stream_idle_timeout: 0s
            access_log: as in 01-gateway.yaml, Listener calls
            early_header_mutation_extensions:
              - name: prepare
                typed_config:
                  '@type': http.early_header_mutation.header_mutation.v3.HeaderMutation
                  mutations: [{append: {header: {key: x-tappet-function, value: '%PATH(NQ:PATH)%/-'}, append_action: OVERWRITE_IF_EXISTS_OR_ADD}}]
            generate_request_id: false
            upgrade_configs:
              - upgrade_type: websocket
                filters:
                  - as in 01-gateway.yaml, Listener calls
                  - as in 01-gateway.yaml, Listener calls
            local_reply_config: as in 01-gateway.yaml, Listener calls
RouteConfiguration direct (58cf8d11):
  name: direct
  virtual_hosts:
    - name: direct
      domains: ['*']
      routes:
        - match: {prefix: ""}
          route:
            cluster_header: x-tappet-offer
            timeout: 0s
            retry_policy:
              retry_on: connect-failure,refused-stream,reset-before-request
              num_retries: 1048576
              retry_back_off: {base_interval: 0.001s, max_interval: 0.001s}
      request_body_buffer_limit: "1073741825"
  request_headers_to_remove: [x-tappet-offer, x-tappet-stream]
  typed_per_filter_config:
    direct:
      '@type': envoy.config.route.v3.FilterConfig
      config:
        '@type': filters.http.lua.v3.LuaPerRoute
        source_code:
          inline_string: |-
            local functions = {}
            <base64.lua>
            <credentials.lua>
            <prefix.lua>
            <platform.lua>
            <openwhisk.lua>
            <direct.lua>
RouteConfiguration relay (61ae41a7):
  name: relay
  virtual_hosts:
    - name: relay
      domains: ['*']
      routes:
        - match:
            prefix: ""
            headers: [{name: x-tappet-idempotent, present_match: true}, {name: x-tappet-offer, string_match: {prefix: relay.}}]
          route:
            cluster_header: x-tappet-offer
            timeout: 0s
            retry_policy:
              retry_on: connect-failure,refused-stream,reset-before-request,reset,retriable-headers
              num_retries: 1048576
              retry_host_predicate: [{name: untried, typed_config: {'@type': retry.host.previous_hosts.v3.PreviousHostsPredicate}}]
              host_selection_retry_max_attempts: "1050"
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
              host_selection_retry_max_attempts: "1050"
              retry_back_off: {base_interval: 0.001s, max_interval: 0.001s}
              retriable_headers: [{name: x-tappet-refused, present_match: true}]
        - match:
            prefix: ""
            headers: [{name: x-tappet-idempotent, present_match: true}, {name: x-tappet-offer, string_match: {prefix: probe.}}]
          route:
            cluster_header: x-tappet-offer
            timeout: 0s
            retry_policy:
              retry_on: connect-failure,refused-stream,reset-before-request,reset
              num_retries: 1048576
              retry_back_off: {base_interval: 0.001s, max_interval: 0.001s}
        - match: {prefix: "", headers: [{name: x-tappet-offer, string_match: {prefix: probe.}}]}
          route: as in 01-gateway.yaml, RouteConfiguration direct
      request_body_buffer_limit: "1073741825"
RouteConfiguration calls (86f4b31b):
  name: calls
  virtual_hosts:
    - name: unknown
      domains: ['*']
      routes:
        - match: {prefix: ""}
          direct_response:
            status: 404
            body_format:
              json_format: {error: unknown_function, message: 'no function is at %PATH(NQ:PATH):200%; calls go to /function/NAME'}
              omit_empty_values: true
          response_headers_to_add:
            - {header: {key: x-tappet-error, value: unknown_function}, append_action: OVERWRITE_IF_EXISTS_OR_ADD}
            - {header: {key: content-type, value: application/json}, append_action: OVERWRITE_IF_EXISTS_OR_ADD}
      typed_per_filter_config:
        entry:
          '@type': envoy.config.route.v3.FilterConfig
          config:
            '@type': filters.http.lua.v3.LuaPerRoute
            source_code:
              inline_string: |-
                local config = {["aliases"]={},["key_end"]=4,["namespace"]="guest",["routes"]={},}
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
                    route: {cluster: tag.a.88acbcd9506459132c0b, timeout: 0s}
        on_no_match:
          matcher:
            matcher_list:
              matchers:
                - predicate:
                    and_matcher:
                      predicate:
                        - single_predicate:
                            input: {name: tag, typed_config: {'@type': envoy.type.matcher.v3.HttpRequestHeaderMatchInput, header_name: x-tappet-tag}}
                            value_match: {safe_regex: {google_re2: {}, regex: \C+}}
                        - not_matcher:
                            single_predicate:
                              input: {name: tag, typed_config: {'@type': envoy.type.matcher.v3.HttpRequestHeaderMatchInput, header_name: x-tappet-tag}}
                              value_match: {exact: default}
                  on_match:
                    matcher:
                      matcher_list:
                        matchers:
                          - predicate:
                              single_predicate:
                                input: {name: tag, typed_config: {'@type': envoy.type.matcher.v3.HttpRequestHeaderMatchInput, header_name: x-tapp-tag}}
                                value_match: {safe_regex: {google_re2: {}, regex: \C+}}
                            on_match:
                              action:
                                name: tag
                                typed_config:
                                  '@type': envoy.config.route.v3.Route
                                  match: {prefix: ""}
                                  direct_response:
                                    status: 400
                                    body_format: {json_format: {error: unknown_tag, message: 'the script has no tag "%REQ(x-tapp-tag):200%"'}, omit_empty_values: true}
                                  response_headers_to_add:
                                    - {header: {key: x-tappet-error, value: unknown_tag}, append_action: OVERWRITE_IF_EXISTS_OR_ADD}
                                    - {header: {key: content-type, value: application/json}, append_action: OVERWRITE_IF_EXISTS_OR_ADD}
                      on_no_match:
                        action:
                          name: tag
                          typed_config:
                            '@type': envoy.config.route.v3.Route
                            match: {prefix: ""}
                            route: {cluster: replan, timeout: 0s, retry_policy: {num_retries: 0}}
                            request_headers_to_add: [{header: {key: x-tapp-tag, value: '%REQ(x-tappet-tag)%'}, append_action: OVERWRITE_IF_EXISTS_OR_ADD}]
            on_no_match:
              matcher:
                matcher_list:
                  matchers:
                    - predicate:
                        single_predicate:
                          input: {name: tag, typed_config: {'@type': envoy.type.matcher.v3.HttpRequestHeaderMatchInput, header_name: x-tappet-step}}
                          value_match: {safe_regex: {google_re2: {}, regex: \C+}}
                      on_match: as in this resource, above
                on_no_match:
                  matcher:
                    matcher_list: as in this resource, above
                    on_no_match: as in this resource, above
      retry_policy:
        retry_on: connect-failure,refused-stream,reset-before-request,retriable-headers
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
Cluster step.a.2e373f27ce804d4b2841 (4b90aa77):
  name: step.a.2e373f27ce804d4b2841
  type: EDS
  eds_cluster_config: {eds_config: {ads: {}, initial_fetch_timeout: 0s, resource_api_version: V3}}
  connect_timeout: 2s
  circuit_breakers:
    thresholds: [{max_connections: 1073741824, max_pending_requests: 1073741824, max_requests: 1073741824, max_retries: 1073741824}]
  typed_extension_protocol_options:
    envoy.extensions.upstreams.http.v3.HttpProtocolOptions:
      '@type': upstreams.http.v3.HttpProtocolOptions
      common_http_protocol_options: {idle_timeout: 60s, max_headers_count: 200}
      explicit_http_config: {http_protocol_options: {enable_trailers: true}}
  outlier_detection:
    interval: 0.500s
    base_ejection_time: 1s
    max_ejection_percent: 100
    enforcing_consecutive_5xx: 0
    enforcing_success_rate: 0
    split_external_local_origin_errors: true
    consecutive_local_origin_failure: 3
    enforcing_local_origin_success_rate: 0
    max_ejection_time: 5s
  common_lb_config: {healthy_panic_threshold: {}, update_merge_window: 0s}
  upstream_connection_options: {tcp_keepalive: {keepalive_probes: 4, keepalive_time: 4, keepalive_interval: 1}}
  load_balancing_policy: {policies: [{typed_extension_config: {name: pick, typed_config: {'@type': load_balancing_policies.random.v3.Random}}}]}
Cluster step.a.fa2d5eeaada4706a64f2 (f88eebc3):
  name: step.a.fa2d5eeaada4706a64f2
  type: EDS
  eds_cluster_config: {eds_config: {ads: {}, initial_fetch_timeout: 0s, resource_api_version: V3}}
  connect_timeout: 2s
  circuit_breakers: as in 01-gateway.yaml, Cluster step.a.2e373f27ce804d4b2841
  typed_extension_protocol_options: as in 01-gateway.yaml, Cluster step.a.2e373f27ce804d4b2841
  common_lb_config: {healthy_panic_threshold: {}, update_merge_window: 0s}
  upstream_connection_options: {tcp_keepalive: {keepalive_probes: 4, keepalive_time: 4, keepalive_interval: 1}}
  load_balancing_policy: {policies: [{typed_extension_config: {name: pick, typed_config: {'@type': load_balancing_policies.random.v3.Random}}}]}
Cluster tag.a.88acbcd9506459132c0b (d81a6fb4):
  name: tag.a.88acbcd9506459132c0b
  cluster_type:
    name: envoy.clusters.composite
    typed_config:
      '@type': clusters.composite.v3.ClusterConfig
      clusters: [{name: step.a.2e373f27ce804d4b2841}, {name: step.a.fa2d5eeaada4706a64f2}]
  lb_policy: CLUSTER_PROVIDED
  circuit_breakers: as in 01-gateway.yaml, Cluster step.a.2e373f27ce804d4b2841
Cluster version.0 (2976aa1a): {name: version.0}
Cluster picker (6e63e70f):
  name: picker
  load_assignment:
    cluster_name: picker
    endpoints: [{lb_endpoints: [{endpoint: {address: {pipe: {path: picker.sock}}}}]}]
    policy: {overprovisioning_factor: 1000000}
  circuit_breakers: as in 01-gateway.yaml, Cluster step.a.2e373f27ce804d4b2841
  typed_extension_protocol_options:
    envoy.extensions.upstreams.http.v3.HttpProtocolOptions: {'@type': upstreams.http.v3.HttpProtocolOptions, explicit_http_config: {http2_protocol_options: {}}}
Cluster chains (d5c9222c):
  name: chains
  load_assignment:
    cluster_name: chains
    endpoints: [{lb_endpoints: [{endpoint: {address: {pipe: {path: chains.sock}}}}]}]
    policy: {overprovisioning_factor: 1000000}
  circuit_breakers: as in 01-gateway.yaml, Cluster step.a.2e373f27ce804d4b2841
  typed_extension_protocol_options: as in 01-gateway.yaml, Cluster step.a.2e373f27ce804d4b2841
Cluster replan (930e275b):
  name: replan
  load_assignment:
    cluster_name: replan
    endpoints: [{lb_endpoints: [{endpoint: {address: {envoy_internal_address: {server_listener_name: replan}}}}]}]
    policy: {overprovisioning_factor: 1000000}
  circuit_breakers: as in 01-gateway.yaml, Cluster step.a.2e373f27ce804d4b2841
  typed_extension_protocol_options: as in 01-gateway.yaml, Cluster step.a.2e373f27ce804d4b2841
ClusterLoadAssignment step.a.2e373f27ce804d4b2841 (1ba5d3e8):
  cluster_name: step.a.2e373f27ce804d4b2841
  endpoints:
    - lb_endpoints:
        - endpoint:
            address: {socket_address: {address: 127.0.0.1, port_value: 9001}}
            hostname: 7cc94d8d11b79ac0f7f27b5cfbeb7670.worker.tappet
          health_status: HEALTHY
          metadata: {filter_metadata: {envoy.lb: {hash_key: a}, tappet: {offer: worker=a}}}
          load_balancing_weight: 1
  policy: {overprovisioning_factor: 1000000}
ClusterLoadAssignment step.a.fa2d5eeaada4706a64f2 (859f703a):
  cluster_name: step.a.fa2d5eeaada4706a64f2
  endpoints:
    - lb_endpoints:
        - endpoint: as in 01-gateway.yaml, ClusterLoadAssignment step.a.2e373f27ce804d4b2841
          health_status: HEALTHY
          metadata: {filter_metadata: {envoy.lb: {hash_key: a}, tappet: {offer: worker=a&wait}}}
          load_balancing_weight: 1
  policy: {overprovisioning_factor: 1000000}
