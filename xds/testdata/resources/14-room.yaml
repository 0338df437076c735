Listener calls (f7360c9e):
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
              - name: grpc_status
                typed_config:
                  '@type': common.matching.v3.ExtensionWithMatcher
                  xds_matcher:
                    matcher_list:
                      matchers:
                        - predicate:
                            not_matcher:
                              single_predicate:
                                input: {name: tag, typed_config: {'@type': envoy.type.matcher.v3.HttpRequestHeaderMatchInput, header_name: te}}
                                value_match: {safe_regex: {google_re2: {}, regex: \C+}}
                          on_match: {action: {name: tag, typed_config: {'@type': filters.common.matcher.action.v3.SkipFilter}}}
                  extension_config:
                    name: lua
                    typed_config:
                      '@type': filters.http.lua.v3.Lua
                      default_source_code:
                        inline_string: |-
                          local statuses = {["bad_request"]="3",["connection_lost"]="13",["forbidden"]="7",["function_failed"]="13",["no_worker"]="14",["overloaded"]="14",["rate_limited"]="8",["step_failed"]="13",["tag_conflict"]="3",["timeout"]="4",["too_large"]="8",["unauthenticated"]="16",["unknown_function"]="12",["unknown_tag"]="3",}
                          <grpcstatus.lua>
                disabled: true
              - name: client
                typed_config: {'@type': filters.http.lua.v3.Lua, default_source_code: {inline_string: "local ranges = {}\n<client.lua>"}}
                disabled: true
              - {name: cors, typed_config: {'@type': filters.http.lua.v3.Lua}, disabled: true}
              - name: health
                typed_config:
                  '@type': filters.http.health_check.v3.HealthCheck
                  pass_through_mode: false
                  headers: [{name: ':path', present_match: true}]
                disabled: true
              - name: oddities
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
                                      input: {name: tag, typed_config: {'@type': envoy.type.matcher.v3.HttpRequestHeaderMatchInput, header_name: ':method'}}
                                      value_match: {exact: CONNECT}
                                  - single_predicate:
                                      input: {name: tag, typed_config: {'@type': envoy.type.matcher.v3.HttpRequestHeaderMatchInput, header_name: ':authority'}}
                                      value_match: {safe_regex: {google_re2: {}, regex: '\C*,\C*'}}
                                  - not_matcher:
                                      single_predicate:
                                        input: {name: tag, typed_config: {'@type': envoy.type.matcher.v3.HttpRequestHeaderMatchInput, header_name: ':path'}}
                                        value_match: {safe_regex: {google_re2: {}, regex: '[ -~]*'}}
                          on_match: {action: {name: tag, typed_config: {'@type': filters.common.matcher.action.v3.SkipFilter}}}
                  extension_config:
                    name: lua
                    typed_config: {'@type': filters.http.lua.v3.Lua, default_source_code: {inline_string: "local _ = {}\n<oddities.lua>"}}
              - name: entry
                typed_config:
                  '@type': filters.http.lua.v3.Lua
                  default_source_code: {inline_string: "local config = {}\n<activation.lua>\n<applicationerror.lua>"}
                disabled: true
              - {name: authenticate, typed_config: {'@type': filters.http.filter_chain.v3.FilterChainConfig}, disabled: true}
              - name: quota
                typed_config:
                  '@type': filters.http.ext_proc.v3.ExternalProcessor
                  grpc_service: {envoy_grpc: {cluster_name: quota}}
                  failure_mode_allow: true
                  processing_mode: {response_header_mode: SKIP, response_trailer_mode: SEND}
                  request_attributes: [source.address]
                  message_timeout: 0.500s
                  forward_rules: {allowed_headers: {patterns: [{exact: x-tappet-client}, {exact: x-tappet-key-name}, {exact: x-tappet-subject}]}}
                disabled: true
              - {name: early_tag, typed_config: {'@type': filters.http.lua.v3.Lua}, disabled: true}
              - {name: buffer, typed_config: {'@type': filters.http.buffer.v3.Buffer, max_request_bytes: 1073741825}}
              - as in 01-gateway.yaml, Listener calls
              - {name: name_tag, typed_config: {'@type': filters.http.lua.v3.Lua}, disabled: true}
              - {name: authorize, typed_config: {'@type': filters.http.rbac.v3.RBAC}, disabled: true}
              - as in 01-gateway.yaml, Listener calls
              - name: queue
                typed_config: {'@type': filters.http.lua.v3.Lua, default_source_code: {inline_string: "local config = {}\n<enqueue.lua>"}}
                disabled: true
              - as in 01-gateway.yaml, Listener calls
              - {name: shortcut, typed_config: {'@type': filters.http.filter_chain.v3.FilterChainConfig}, disabled: true}
              - name: trailers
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
                                      input: {name: tag, typed_config: {'@type': envoy.type.matcher.v3.HttpRequestHeaderMatchInput, header_name: trailer}}
                                      value_match: {safe_regex: {google_re2: {}, regex: \C+}}
                                  - single_predicate:
                                      input: {name: tag, typed_config: {'@type': envoy.type.matcher.v3.HttpRequestHeaderMatchInput, header_name: x-tappet-chunked}}
                                      value_match: {safe_regex: {google_re2: {}, regex: \C+}}
                          on_match: {action: {name: tag, typed_config: {'@type': filters.common.matcher.action.v3.SkipFilter}}}
                  extension_config:
                    name: lua
                    typed_config: {'@type': filters.http.lua.v3.Lua, default_source_code: {inline_string: "local _ = {}\n<trailers.lua>"}}
              - name: router
                typed_config:
                  '@type': filters.http.router.v3.Router
                  dynamic_stats: false
                  upstream_log: as in 01-gateway.yaml, Listener calls
                  suppress_envoy_headers: true
                  upstream_http_filters:
                    - as in 01-gateway.yaml, Listener calls
                    - name: offer
                      typed_config:
                        '@type': filters.http.header_mutation.v3.HeaderMutation
                        mutations:
                          request_mutations:
                            - as in 01-gateway.yaml, Listener calls
                            - as in 01-gateway.yaml, Listener calls
                            - as in 01-gateway.yaml, Listener calls
                            - append: {header: {key: x-tappet-why, value: '%DYNAMIC_METADATA(tappet:why)%'}, append_action: OVERWRITE_IF_EXISTS_OR_ADD}
                    - {name: codec, typed_config: {'@type': filters.http.upstream_codec.v3.UpstreamCodec}}
            common_http_protocol_options: {max_headers_count: 4000}
            http_protocol_options:
              accept_http_10: true
              default_host_for_http_10: tappet
              enable_trailers: true
              allow_custom_methods: true
              ignore_http_11_upgrade:
                - {safe_regex: {regex: '(?i)\C{0,8}'}}
                - {safe_regex: {regex: '(?i)\C{10,}'}}
                - {safe_regex: {regex: '(?i)[^w]\C*'}}
                - {safe_regex: {regex: '(?i)\C[^e]\C*'}}
                - {safe_regex: {regex: '(?i)\C{2}[^b]\C*'}}
                - {safe_regex: {regex: '(?i)\C{3}[^s]\C*'}}
                - {safe_regex: {regex: '(?i)\C{4}[^o]\C*'}}
                - {safe_regex: {regex: '(?i)\C{5}[^c]\C*'}}
                - {safe_regex: {regex: '(?i)\C{6}[^k]\C*'}}
                - {safe_regex: {regex: '(?i)\C{7}[^e]\C*'}}
                - {safe_regex: {regex: '(?i)\C{8}[^t]'}}
            http2_protocol_options:
              initial_stream_window_size: 1048576
              initial_connection_window_size: 2147483647
              max_consecutive_inbound_frames_with_empty_payload: 100
              override_stream_error_on_invalid_http_message: true
              max_header_field_size_kb: 256
              stream_reset_burst: "10000"
              stream_reset_rate: "1000"
            server_header_transformation: PASS_THROUGH
            max_request_headers_kb: 256
            stream_idle_timeout: 0s
            request_timeout: 300s
            request_headers_timeout: 30s
            access_log:
              - name: errors
                filter:
                  and_filter:
                    filters:
                      - or_filter:
                          filters:
                            - {status_code_filter: {comparison: {op: GE, value: {default_value: 400}}}}
                            - {header_filter: {header: {name: te, present_match: true}}}
                      - as in 01-gateway.yaml, Listener calls
                typed_config:
                  '@type': access_loggers.grpc.v3.HttpGrpcAccessLogConfig
                  common_config:
                    log_name: errors
                    grpc_service: {envoy_grpc: {cluster_name: tappet.control}}
                    buffer_flush_interval: 0.200s
                    custom_tags:
                      - {tag: path, value: '%FILTER_STATE(tappet.PATHNQ.PATH:PLAIN)%'}
                      - {tag: tag, value: '%FILTER_STATE(tappet.ROUTE_NAME:PLAIN)%'}
                      - {tag: asked, value: '%REQ(x-tappet-named?x-tapp-tag):200%'}
                      - {tag: chain, value: '%REQ(x-tappet-chain)%'}
                      - {tag: spent, value: '%REQ(x-tappet-spent)%'}
                      - {tag: background, value: '%REQ(x-tappet-background)%'}
                      - {tag: prepare, value: '%REQ(x-tappet-prepare)%'}
                  additional_request_headers_to_log: [x-tappet-tag]
                  additional_response_headers_to_log: [x-tappet-error, x-tappet-refused]
              - name: hang-ups
                filter: {and_filter: {filters: [{status_code_filter: {comparison: {value: {}}}}, {response_flag_filter: {flags: [DC, DR]}}]}}
                typed_config:
                  '@type': access_loggers.grpc.v3.HttpGrpcAccessLogConfig
                  common_config:
                    log_name: hang-ups
                    grpc_service: {envoy_grpc: {cluster_name: tappet.control}}
                    buffer_flush_interval: 0.200s
                    custom_tags:
                      - {tag: path, value: '%FILTER_STATE(tappet.PATHNQ.PATH:PLAIN)%'}
                      - {tag: tag, value: '%FILTER_STATE(tappet.ROUTE_NAME:PLAIN)%'}
                  additional_request_headers_to_log: [x-tappet-tag]
                  additional_response_headers_to_log: [x-tappet-error, x-tappet-refused]
              - name: direct
                filter: {header_filter: {header: {name: x-tappet-worker, present_match: true}}}
                typed_config:
                  '@type': access_loggers.grpc.v3.HttpGrpcAccessLogConfig
                  common_config:
                    log_name: direct
                    grpc_service: {envoy_grpc: {cluster_name: tappet.control}}
                    buffer_flush_interval: 0.200s
                    custom_tags:
                      - {tag: path, value: '%FILTER_STATE(tappet.PATHNQ.PATH:PLAIN)%'}
                      - {tag: tag, value: '%FILTER_STATE(tappet.ROUTE_NAME:PLAIN)%'}
                      - {tag: offer, value: '%METADATA(ROUTE:tappet:offer)%'}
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
                    - {append: {header: {key: x-tappet-scheme, value: '%REQ(x-forwarded-proto)%'}, append_action: OVERWRITE_IF_EXISTS_OR_ADD}}
                    - {append: {header: {key: x-tappet-referer, value: '%REQ(referer)%'}, append_action: OVERWRITE_IF_EXISTS_OR_ADD}}
                    - append: {header: {key: x-tappet-chunked, value: '%REQ(transfer-encoding)%'}, append_action: OVERWRITE_IF_EXISTS_OR_ADD}
                    - append:
                        header: {key: x-tappet-function, value: '%PATH(NQ:PATH)%/-%REQ(expect):12%'}
                        append_action: OVERWRITE_IF_EXISTS_OR_ADD
            generate_request_id: true
            preserve_external_request_id: true
            always_set_request_id_in_response: true
            proxy_100_continue: true
            upgrade_configs:
              - upgrade_type: websocket
                filters:
                  - name: declined
                    typed_config: {'@type': filters.http.lua.v3.Lua, default_source_code: {inline_string: "local _ = {}\n<declined.lua>"}}
                  - as in this resource, above
                  - as in this resource, above
                  - {name: cors, typed_config: {'@type': filters.http.lua.v3.Lua}, disabled: true}
                  - as in this resource, above
                  - as in this resource, above
                  - as in this resource, above
                  - {name: authenticate, typed_config: {'@type': filters.http.filter_chain.v3.FilterChainConfig}, disabled: true}
                  - as in this resource, above
                  - {name: early_tag, typed_config: {'@type': filters.http.lua.v3.Lua}, disabled: true}
                  - {name: name_tag, typed_config: {'@type': filters.http.lua.v3.Lua}, disabled: true}
                  - {name: authorize, typed_config: {'@type': filters.http.rbac.v3.RBAC}, disabled: true}
                  - as in 01-gateway.yaml, Listener calls
                  - as in this resource, above
                  - as in 01-gateway.yaml, Listener calls
                  - as in this resource, above
                  - as in this resource, above
            normalize_path: true
            request_id_extension: as in 01-gateway.yaml, Listener calls
            local_reply_config:
              mappers:
                - filter:
                    and_filter:
                      filters: [{header_filter: {header: {name: x-tappet-worker, present_match: true}}}, {response_flag_filter: {flags: [UMSDR]}}]
                  status_code: 504
                  body_format_override: as in 01-gateway.yaml, Listener calls
                  headers_to_add:
                    - {header: {key: x-tappet-error, value: timeout}, append_action: OVERWRITE_IF_EXISTS_OR_ADD}
                    - {header: {key: x-tappet-worker, value: '%REQ(x-tappet-worker)%'}, append_action: OVERWRITE_IF_EXISTS_OR_ADD}
                    - {header: {key: x-tappet-zone, value: '%METADATA(ROUTE:tappet:zone)%'}, append_action: OVERWRITE_IF_EXISTS_OR_ADD}
                - filter:
                    and_filter:
                      filters:
                        - {header_filter: {header: {name: x-tappet-worker, present_match: true}}}
                        - {response_flag_filter: {flags: [UC, UR, UPE, LR, UF]}}
                  status_code: 502
                  body_format_override: as in 01-gateway.yaml, Listener calls
                  headers_to_add:
                    - {header: {key: x-tappet-error, value: connection_lost}, append_action: OVERWRITE_IF_EXISTS_OR_ADD}
                    - {header: {key: x-tappet-worker, value: '%REQ(x-tappet-worker)%'}, append_action: OVERWRITE_IF_EXISTS_OR_ADD}
                    - {header: {key: x-tappet-zone, value: '%METADATA(ROUTE:tappet:zone)%'}, append_action: OVERWRITE_IF_EXISTS_OR_ADD}
                - as in 01-gateway.yaml, Listener calls
                - as in 01-gateway.yaml, Listener calls
                - filter:
                    and_filter:
                      filters:
                        - {response_flag_filter: {flags: [UH, NC]}}
                        - extension_filter:
                            name: envoy.access_loggers.extension_filters.cel
                            typed_config: {'@type': access_loggers.filters.cel.v3.ExpressionFilter, expression: '''x-tappet-background'' in request.headers'}
                  status_code: 503
                  body_format_override: as in 01-gateway.yaml, Listener calls
                  headers_to_add:
                    - {header: {key: x-tappet-error, value: no_worker}, append_action: OVERWRITE_IF_EXISTS_OR_ADD}
                    - {header: {key: retry-after, value: "1"}, append_action: OVERWRITE_IF_EXISTS_OR_ADD}
                    - {header: {key: x-tappet-ran-on, value: '%DYNAMIC_METADATA(tappet:ran)%'}, append_action: OVERWRITE_IF_EXISTS_OR_ADD}
                - filter:
                    extension_filter:
                      name: envoy.access_loggers.extension_filters.cel
                      typed_config:
                        '@type': access_loggers.filters.cel.v3.ExpressionFilter
                        expression: response.code == 408 && ('x-tappet-stream' in request.headers || 'x-tappet-continued' in request.headers)
                  status_code: 504
                  body_format_override:
                    json_format: {error: timeout, message: the request was not sent within the gateway's --upload-timeout; the call may have run}
                    omit_empty_values: true
                  headers_to_add: [{header: {key: x-tappet-error, value: timeout}, append_action: OVERWRITE_IF_EXISTS_OR_ADD}]
                - filter:
                    extension_filter:
                      name: envoy.access_loggers.extension_filters.cel
                      typed_config:
                        '@type': access_loggers.filters.cel.v3.ExpressionFilter
                        expression: response.code_details.contains('exceeded_retry_buffer')
                  status_code: 503
                  body_format_override:
                    json_format: {error: no_worker, message: workers refused the call until its start could be kept no longer}
                    omit_empty_values: true
                  headers_to_add: as in 01-gateway.yaml, Listener calls
                - filter:
                    extension_filter:
                      name: envoy.access_loggers.extension_filters.cel
                      typed_config:
                        '@type': access_loggers.filters.cel.v3.ExpressionFilter
                        expression: response.code_details in ['http1.codec_error', 'http1.invalid_url']
                  status_code: 400
                  body_format_override:
                    json_format:
                      error: bad_request
                      message: the request is not valid HTTP/1.1; in a path or a query, all but visible ASCII must be percent-encoded
                    omit_empty_values: true
                  headers_to_add: [{header: {key: x-tappet-error, value: bad_request}, append_action: OVERWRITE_IF_EXISTS_OR_ADD}]
                - filter:
                    extension_filter:
                      name: envoy.access_loggers.extension_filters.cel
                      typed_config:
                        '@type': access_loggers.filters.cel.v3.ExpressionFilter
                        expression: response.code == 404 && response.code_details != 'direct_response'
                  status_code: 404
                  body_format_override: {json_format: {error: unknown_function, message: the request's target is not a path}, omit_empty_values: true}
                  headers_to_add: [{header: {key: x-tappet-error, value: unknown_function}, append_action: OVERWRITE_IF_EXISTS_OR_ADD}]
                - as in 01-gateway.yaml, Listener calls
                - as in 01-gateway.yaml, Listener calls
                - as in 01-gateway.yaml, Listener calls
                - as in 01-gateway.yaml, Listener calls
                - as in 01-gateway.yaml, Listener calls
                - as in 01-gateway.yaml, Listener calls
                - as in 01-gateway.yaml, Listener calls
                - as in 01-gateway.yaml, Listener calls
                - as in 01-gateway.yaml, Listener calls
                - filter:
                    extension_filter:
                      name: envoy.access_loggers.extension_filters.cel
                      typed_config:
                        '@type': access_loggers.filters.cel.v3.ExpressionFilter
                        expression: '!(response.code_details in [''direct_response'', ''lua_response'', ''health_check_ok'', ''health_check_failed'', ''supervisor''])'
                  body_format_override: as in 01-gateway.yaml, Listener calls
                  headers_to_add: [{header: {key: x-tappet-error, value: bad_request}, append_action: OVERWRITE_IF_EXISTS_OR_ADD}]
      transport_socket_connect_timeout: 30s
  traffic_direction: INBOUND
  enable_reuse_port: false
Listener direct (bc94371e):
  name: direct
  filter_chains:
    - filters:
        - name: http
          typed_config:
            '@type': filters.network.http_connection_manager.v3.HttpConnectionManager
            stat_prefix: direct
            rds: {config_source: {ads: {}, initial_fetch_timeout: 0s, resource_api_version: V3}, route_config_name: direct}
            http_filters:
              - {name: upload, typed_config: {'@type': filters.http.filter_chain.v3.FilterChainConfig}, disabled: true}
              - {name: direct, typed_config: {'@type': filters.http.lua.v3.Lua}, disabled: true}
              - {name: buffer, typed_config: {'@type': filters.http.buffer.v3.Buffer, max_request_bytes: 1073741825}}
              - as in 14-room.yaml, Listener calls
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
                          request_trailers_mutations: [{remove_on_match: {key_matcher: {prefix: x-tappet-}}}, {remove_on_match: {key_matcher: {prefix: x-envoy-}}}]
                    - {name: codec, typed_config: {'@type': filters.http.upstream_codec.v3.UpstreamCodec}}
            common_http_protocol_options: {max_headers_count: 4100}
            http_protocol_options: {enable_trailers: true, allow_custom_methods: true}
            server_header_transformation: PASS_THROUGH
            max_request_headers_kb: 512
            stream_idle_timeout: 0s
            access_log:
              - as in 14-room.yaml, Listener calls
              - as in 01-gateway.yaml, Listener direct
            early_header_mutation_extensions: as in 01-gateway.yaml, Listener direct
            generate_request_id: false
            proxy_100_continue: true
            upgrade_configs:
              - upgrade_type: websocket
                filters:
                  - {name: upload, typed_config: {'@type': filters.http.filter_chain.v3.FilterChainConfig}, disabled: true}
                  - {name: direct, typed_config: {'@type': filters.http.lua.v3.Lua}, disabled: true}
                  - as in 14-room.yaml, Listener calls
                  - as in this resource, above
            local_reply_config:
              mappers:
                - as in 01-gateway.yaml, Listener calls
                - as in 01-gateway.yaml, Listener calls
                - as in 01-gateway.yaml, Listener direct
                - as in 01-gateway.yaml, Listener direct
                - filter: as in 01-gateway.yaml, Listener calls
                  status_code: 413
                  body_format_override:
                    json_format: {error: too_large, message: the request body is larger than the function's max_upload; the call may have begun}
                    omit_empty_values: true
                  headers_to_add: [{header: {key: x-tappet-error, value: too_large}, append_action: OVERWRITE_IF_EXISTS_OR_ADD}]
  internal_listener: {}
Listener replan (8601cb43):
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
              - as in 14-room.yaml, Listener calls
              - as in 14-room.yaml, Listener calls
            common_http_protocol_options: {max_headers_count: 4100}
            http_protocol_options: {enable_trailers: true, allow_custom_methods: true}
            server_header_transformation: PASS_THROUGH
            max_request_headers_kb: 512
            stream_idle_timeout: 0s
            access_log:
              - as in 14-room.yaml, Listener calls
            early_header_mutation_extensions: as in 01-gateway.yaml, Listener replan
            generate_request_id: false
            proxy_100_continue: true
            upgrade_configs:
              - upgrade_type: websocket
                filters:
                  - {name: name_tag, typed_config: {'@type': filters.http.lua.v3.Lua}, disabled: true}
                  - as in 01-gateway.yaml, Listener calls
                  - as in 14-room.yaml, Listener calls
                  - as in 14-room.yaml, Listener calls
            local_reply_config:
              mappers:
                - as in 01-gateway.yaml, Listener calls
                - as in 01-gateway.yaml, Listener calls
                - as in 14-room.yaml, Listener calls
                - as in 14-room.yaml, Listener calls
                - as in 14-room.yaml, Listener calls
                - as in 14-room.yaml, Listener calls
                - as in 14-room.yaml, Listener calls
                - as in 01-gateway.yaml, Listener calls
                - as in 01-gateway.yaml, Listener calls
                - as in 01-gateway.yaml, Listener calls
                - as in 01-gateway.yaml, Listener calls
                - as in 01-gateway.yaml, Listener calls
                - as in 01-gateway.yaml, Listener calls
                - as in 01-gateway.yaml, Listener calls
                - as in 01-gateway.yaml, Listener calls
                - as in 01-gateway.yaml, Listener calls
                - as in 14-room.yaml, Listener calls
  internal_listener: {}
Listener relay (66918746):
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
              - as in 14-room.yaml, Listener calls
              - as in 01-gateway.yaml, Listener calls
            common_http_protocol_options: {idle_timeout: 180s, max_headers_count: 4100}
            http_protocol_options: {enable_trailers: true, allow_custom_methods: true}
            server_header_transformation: PASS_THROUGH
            max_request_headers_kb: 512
            stream_idle_timeout: 0s
            access_log: as in 14-room.yaml, Listener replan
            early_header_mutation_extensions: as in 01-gateway.yaml, Listener direct
            generate_request_id: false
            proxy_100_continue: true
            upgrade_configs:
              - upgrade_type: websocket
                filters:
                  - as in 14-room.yaml, Listener calls
                  - as in 01-gateway.yaml, Listener calls
            local_reply_config: as in 01-gateway.yaml, Listener direct
  internal_listener: {}
Listener steps (a17c4e52):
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
              - as in 14-room.yaml, Listener calls
              - as in 14-room.yaml, Listener calls
            common_http_protocol_options: {max_headers_count: 4100}
            http_protocol_options: {enable_trailers: true, allow_custom_methods: true}
            server_header_transformation: PASS_THROUGH
            max_request_headers_kb: 512
            stream_idle_timeout: 0s
            access_log: as in 14-room.yaml, Listener replan
            early_header_mutation_extensions: as in 01-gateway.yaml, Listener steps
            generate_request_id: false
            proxy_100_continue: true
            upgrade_configs:
              - upgrade_type: websocket
                filters:
                  - as in 01-gateway.yaml, Listener calls
                  - as in 14-room.yaml, Listener calls
                  - as in 14-room.yaml, Listener calls
            local_reply_config: as in 14-room.yaml, Listener replan
Listener room (a2f11cea):
  name: room
  filter_chains:
    - filters:
        - name: http
          typed_config:
            '@type': filters.network.http_connection_manager.v3.HttpConnectionManager
            stat_prefix: room
            route_config:
              virtual_hosts:
                - name: room
                  domains: ['*']
                  routes:
                    - match: {prefix: "", headers: [{name: x-tappet-stream, present_match: true}]}
                      route: {cluster_header: x-tappet-leg, timeout: 0s}
                      typed_per_filter_config: {buffer: {'@type': filters.http.buffer.v3.BufferPerRoute, disabled: true}}
                    - {match: {prefix: ""}, route: {cluster_header: x-tappet-leg, timeout: 0s}}
            http_filters:
              - {name: buffer, typed_config: {'@type': filters.http.buffer.v3.Buffer, max_request_bytes: 1073741825}}
              - name: hold
                typed_config:
                  '@type': filters.http.ext_proc.v3.ExternalProcessor
                  grpc_service: {envoy_grpc: {cluster_name: tappet.room}}
                  processing_mode: {response_header_mode: SKIP}
                  message_timeout: 3600s
                  forward_rules: {allowed_headers: {patterns: [{prefix: x-tappet-}, {exact: ':path'}, {exact: content-length}, {exact: x-request-id}]}}
                  route_cache_action: CLEAR
              - name: hop
                typed_config:
                  '@type': filters.http.stateful_session.v3.StatefulSession
                  session_state:
                    name: envoy.http.stateful_session.header
                    typed_config: {'@type': http.stateful_session.header.v3.HeaderBasedSessionState, name: x-tappet-address}
                  strict: true
              - as in 14-room.yaml, Listener calls
              - as in 01-gateway.yaml, Listener calls
            common_http_protocol_options: {max_headers_count: 4100}
            http_protocol_options: {enable_trailers: true, allow_custom_methods: true}
            server_header_transformation: PASS_THROUGH
            max_request_headers_kb: 512
            stream_idle_timeout: 0s
            access_log: as in 14-room.yaml, Listener replan
            early_header_mutation_extensions: as in 01-gateway.yaml, Listener direct
            generate_request_id: false
            proxy_100_continue: true
            upgrade_configs:
              - upgrade_type: websocket
                filters:
                  - as in this resource, above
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
                            typed_config: {'@type': access_loggers.filters.cel.v3.ExpressionFilter, expression: '''x-tappet-leg'' in request.headers'}
                        - {response_flag_filter: {flags: [UF]}}
                  status_code: 503
                  headers_to_add: as in 01-gateway.yaml, Listener direct
                - filter:
                    and_filter:
                      filters:
                        - as in this resource, above
                        - extension_filter:
                            name: envoy.access_loggers.extension_filters.cel
                            typed_config:
                              '@type': access_loggers.filters.cel.v3.ExpressionFilter
                              expression: response.code_details.contains('remote_refused_stream')
                  status_code: 503
                  headers_to_add: as in 01-gateway.yaml, Listener direct
                - filter:
                    and_filter:
                      filters:
                        - as in this resource, above
                        - extension_filter:
                            name: envoy.access_loggers.extension_filters.cel
                            typed_config: {'@type': access_loggers.filters.cel.v3.ExpressionFilter, expression: '''x-tappet-idempotent'' in request.headers'}
                        - {response_flag_filter: {flags: [UC, UR, UPE, LR]}}
                  status_code: 503
                  headers_to_add: as in 01-gateway.yaml, Listener direct
                - as in 01-gateway.yaml, Listener calls
                - as in 01-gateway.yaml, Listener calls
                - as in 01-gateway.yaml, Listener direct
                - as in 01-gateway.yaml, Listener direct
                - filter:
                    extension_filter:
                      name: envoy.access_loggers.extension_filters.cel
                      typed_config:
                        '@type': access_loggers.filters.cel.v3.ExpressionFilter
                        expression: response.code_details.startsWith('ext_proc_error')
                  status_code: 503
                  body_format_override:
                    json_format: {error: no_worker, message: 'no worker took the call, and the gateway''s waiting room does not answer'}
                    omit_empty_values: true
                  headers_to_add: as in 01-gateway.yaml, Listener calls
  internal_listener: {}
Listener tickets (1107ea68):
  name: tickets
  address: {pipe: {path: tickets.sock}}
  filter_chains:
    - filters:
        - name: http
          typed_config:
            '@type': filters.network.http_connection_manager.v3.HttpConnectionManager
            stat_prefix: tickets
            route_config:
              virtual_hosts:
                - name: tickets
                  domains: ['*']
                  routes: as in 14-room.yaml, Listener room
            http_filters:
              - as in 14-room.yaml, Listener room
              - as in 14-room.yaml, Listener calls
              - name: router
                typed_config:
                  '@type': filters.http.router.v3.Router
                  dynamic_stats: false
                  suppress_envoy_headers: true
                  upstream_http_filters:
                    - as in 01-gateway.yaml, Listener calls
                    - {name: codec, typed_config: {'@type': filters.http.upstream_codec.v3.UpstreamCodec}}
            common_http_protocol_options: {max_headers_count: 4100}
            http_protocol_options: {enable_trailers: true, allow_custom_methods: true}
            http2_protocol_options:
              initial_stream_window_size: 2097152
              initial_connection_window_size: 2147483647
              allow_connect: true
              override_stream_error_on_invalid_http_message: true
              connection_keepalive: {interval: 1.500s, timeout: 5s, interval_jitter: {value: 5}}
              enable_huffman_encoding: false
              max_header_field_size_kb: 80
              stream_reset_burst: "1073741824"
              stream_reset_rate: "1073741824"
            server_header_transformation: PASS_THROUGH
            max_request_headers_kb: 512
            stream_idle_timeout: 0s
            access_log: as in 14-room.yaml, Listener replan
            generate_request_id: false
            proxy_100_continue: true
            upgrade_configs:
              - upgrade_type: websocket
                filters: as in this resource, above
            local_reply_config:
              mappers:
                - filter:
                    extension_filter:
                      name: envoy.access_loggers.extension_filters.cel
                      typed_config: {'@type': access_loggers.filters.cel.v3.ExpressionFilter, expression: "true"}
                  status_code: 503
                  headers_to_add:
                    - {header: {key: x-tappet-refused, value: not_reached}, append_action: OVERWRITE_IF_EXISTS_OR_ADD}
                    - {header: {key: x-tappet-why, value: '%DYNAMIC_METADATA(tappet:why)%'}, append_action: OVERWRITE_IF_EXISTS_OR_ADD}
                    - {header: {key: x-tappet-ran, value: '%DYNAMIC_METADATA(tappet:ran)%'}, append_action: OVERWRITE_IF_EXISTS_OR_ADD}
Listener expect (3fd7572e):
  name: expect
  filter_chains:
    - filters:
        - name: http
          typed_config:
            '@type': filters.network.http_connection_manager.v3.HttpConnectionManager
            stat_prefix: expect
            rds: {config_source: {ads: {}, initial_fetch_timeout: 0s, resource_api_version: V3}, route_config_name: calls}
            http_filters:
              - as in 14-room.yaml, Listener calls
              - {name: authenticate, typed_config: {'@type': filters.http.filter_chain.v3.FilterChainConfig}, disabled: true}
              - as in 14-room.yaml, Listener calls
              - {name: early_tag, typed_config: {'@type': filters.http.lua.v3.Lua}, disabled: true}
              - {name: buffer, typed_config: {'@type': filters.http.buffer.v3.Buffer, max_request_bytes: 1073741825}}
              - as in 01-gateway.yaml, Listener calls
              - {name: name_tag, typed_config: {'@type': filters.http.lua.v3.Lua}, disabled: true}
              - {name: authorize, typed_config: {'@type': filters.http.rbac.v3.RBAC}, disabled: true}
              - as in 01-gateway.yaml, Listener calls
              - as in 14-room.yaml, Listener calls
              - as in 01-gateway.yaml, Listener calls
              - {name: shortcut, typed_config: {'@type': filters.http.filter_chain.v3.FilterChainConfig}, disabled: true}
              - as in 14-room.yaml, Listener calls
              - as in 14-room.yaml, Listener calls
            common_http_protocol_options: {max_headers_count: 4100}
            http_protocol_options: {enable_trailers: true, allow_custom_methods: true}
            server_header_transformation: PASS_THROUGH
            max_request_headers_kb: 512
            stream_idle_timeout: 0s
            access_log:
              - as in 14-room.yaml, Listener calls
              - as in 14-room.yaml, Listener calls
            early_header_mutation_extensions: as in 01-gateway.yaml, Listener steps
            generate_request_id: false
            upgrade_configs:
              - upgrade_type: websocket
                filters:
                  - as in 14-room.yaml, Listener calls
                  - {name: authenticate, typed_config: {'@type': filters.http.filter_chain.v3.FilterChainConfig}, disabled: true}
                  - as in 14-room.yaml, Listener calls
                  - {name: early_tag, typed_config: {'@type': filters.http.lua.v3.Lua}, disabled: true}
                  - {name: name_tag, typed_config: {'@type': filters.http.lua.v3.Lua}, disabled: true}
                  - {name: authorize, typed_config: {'@type': filters.http.rbac.v3.RBAC}, disabled: true}
                  - as in 01-gateway.yaml, Listener calls
                  - as in 14-room.yaml, Listener calls
                  - as in 01-gateway.yaml, Listener calls
                  - as in 14-room.yaml, Listener calls
                  - as in 14-room.yaml, Listener calls
            local_reply_config: as in 14-room.yaml, Listener calls
  internal_listener: {}
RouteConfiguration direct (58cf8d11): as in 01-gateway.yaml, RouteConfiguration direct
RouteConfiguration relay (61ae41a7): as in 01-gateway.yaml, RouteConfiguration relay
RouteConfiguration calls (fe831513):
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
                local config = {["aliases"]={},["key_end"]=4,["namespace"]="guest",["queue"]={["activation_prefix"]="7a99e7",["key_names"]={},["tag_header"]="x-tapp-tag",["whose"]={},},["routes"]={},}
                <base64.lua>
                <entry.lua>
                <activation.lua>
                <applicationerror.lua>
        queue: {'@type': envoy.config.route.v3.FilterConfig, config: {}}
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
                    route: {cluster: tag.near.afd1cb8f0623be95ceef, timeout: 0s}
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
    - name: queue
      domains: [queue]
      routes:
        - match: {prefix: ""}
          route: {cluster: queue, timeout: 0s}
          request_headers_to_add:
            - {header: {key: x-tappet-version, value: "0"}, append_action: OVERWRITE_IF_EXISTS_OR_ADD}
            - {header: {key: x-tappet-max-body, value: "16777216"}, append_action: OVERWRITE_IF_EXISTS_OR_ADD}
  response_headers_to_remove: [x-tappet-refused, x-tappet-why, x-tappet-ran]
  request_headers_to_add: [{header: {key: x-tappet-tag, value: '%ROUTE_NAME%'}, append_action: OVERWRITE_IF_EXISTS_OR_ADD}]
  request_headers_to_remove: [x-tappet-function]
  vhost_header: x-tappet-function
  typed_per_filter_config: {buffer: {'@type': filters.http.buffer.v3.BufferPerRoute, buffer: {max_request_bytes: 16777216}}}
  metadata:
    filter_metadata: {tappet: {room: '{"rooms":{"default":["tag.room.a.b747ee08072256913bc0"]},"pins":"c4021652ced09273ad9c"}'}}
Cluster step.far.14708277cf7d66b4473e (3bb95972):
  name: step.far.14708277cf7d66b4473e
  type: EDS
  eds_cluster_config: {eds_config: {ads: {}, initial_fetch_timeout: 0s, resource_api_version: V3}}
  connect_timeout: 2s
  circuit_breakers: as in 01-gateway.yaml, Cluster step.a.2e373f27ce804d4b2841
  typed_extension_protocol_options:
    envoy.extensions.upstreams.http.v3.HttpProtocolOptions:
      '@type': upstreams.http.v3.HttpProtocolOptions
      common_http_protocol_options: {idle_timeout: 60s, max_headers_count: 200, max_response_headers_kb: 80}
      explicit_http_config:
        http2_protocol_options: as in 14-room.yaml, Listener tickets
  outlier_detection: as in 01-gateway.yaml, Cluster step.a.2e373f27ce804d4b2841
  common_lb_config: {healthy_panic_threshold: {}, update_merge_window: 0s, override_host_status: {statuses: [HEALTHY, UNHEALTHY]}}
  upstream_connection_options: {tcp_keepalive: {keepalive_probes: 4, keepalive_time: 4, keepalive_interval: 1}}
  load_balancing_policy: {policies: [{typed_extension_config: {name: pick, typed_config: {'@type': load_balancing_policies.random.v3.Random}}}]}
Cluster step.near.3350035521b3872415e6 (5a9097aa):
  name: step.near.3350035521b3872415e6
  type: EDS
  eds_cluster_config: {eds_config: {ads: {}, initial_fetch_timeout: 0s, resource_api_version: V3}}
  connect_timeout: 2s
  circuit_breakers: as in 01-gateway.yaml, Cluster step.a.2e373f27ce804d4b2841
  typed_extension_protocol_options: as in 01-gateway.yaml, Cluster step.a.2e373f27ce804d4b2841
  common_lb_config: {healthy_panic_threshold: {}, update_merge_window: 0s}
  load_balancing_policy: {policies: [{typed_extension_config: {name: pick, typed_config: {'@type': load_balancing_policies.random.v3.Random}}}]}
Cluster step.near.8b3495f85946ce6a18c5 (bdac436e):
  name: step.near.8b3495f85946ce6a18c5
  type: EDS
  eds_cluster_config: {eds_config: {ads: {}, initial_fetch_timeout: 0s, resource_api_version: V3}}
  connect_timeout: 2s
  circuit_breakers: as in 01-gateway.yaml, Cluster step.a.2e373f27ce804d4b2841
  typed_extension_protocol_options: as in 14-room.yaml, Cluster step.far.14708277cf7d66b4473e
  outlier_detection: as in 01-gateway.yaml, Cluster step.a.2e373f27ce804d4b2841
  common_lb_config: {healthy_panic_threshold: {}, update_merge_window: 0s, override_host_status: {statuses: [HEALTHY, UNHEALTHY]}}
  upstream_connection_options: {tcp_keepalive: {keepalive_probes: 4, keepalive_time: 4, keepalive_interval: 1}}
  load_balancing_policy: {policies: [{typed_extension_config: {name: pick, typed_config: {'@type': load_balancing_policies.random.v3.Random}}}]}
Cluster step.near_.94fca2e8411770efb31a (29f5cc5d):
  name: step.near_.94fca2e8411770efb31a
  type: EDS
  eds_cluster_config: {eds_config: {ads: {}, initial_fetch_timeout: 0s, resource_api_version: V3}}
  connect_timeout: 2s
  circuit_breakers: as in 01-gateway.yaml, Cluster step.a.2e373f27ce804d4b2841
  typed_extension_protocol_options: as in 14-room.yaml, Cluster step.far.14708277cf7d66b4473e
  outlier_detection: as in 01-gateway.yaml, Cluster step.a.2e373f27ce804d4b2841
  common_lb_config: {healthy_panic_threshold: {}, update_merge_window: 0s, override_host_status: {statuses: [HEALTHY, UNHEALTHY]}}
  upstream_connection_options: {tcp_keepalive: {keepalive_probes: 4, keepalive_time: 4, keepalive_interval: 1}}
  load_balancing_policy: {policies: [{typed_extension_config: {name: pick, typed_config: {'@type': load_balancing_policies.random.v3.Random}}}]}
Cluster step.stand-ins.5e3d0618a9d1130560b8 (57d6d4d2):
  name: step.stand-ins.5e3d0618a9d1130560b8
  type: EDS
  eds_cluster_config: {eds_config: {ads: {}, initial_fetch_timeout: 0s, resource_api_version: V3}}
  connect_timeout: 2s
  circuit_breakers: as in 01-gateway.yaml, Cluster step.a.2e373f27ce804d4b2841
  typed_extension_protocol_options: as in 01-gateway.yaml, Cluster step.a.2e373f27ce804d4b2841
  common_lb_config: {healthy_panic_threshold: {}, update_merge_window: 0s}
  load_balancing_policy: {policies: [{typed_extension_config: {name: pick, typed_config: {'@type': load_balancing_policies.random.v3.Random}}}]}
Cluster tag.room.a.b747ee08072256913bc0 (911f089e):
  name: tag.room.a.b747ee08072256913bc0
  load_assignment:
    cluster_name: tag.room.a.b747ee08072256913bc0
    endpoints:
      - lb_endpoints:
          - endpoint: {address: {envoy_internal_address: {server_listener_name: room}}}
            metadata: {filter_metadata: {tappet: {offer: tag.room.a.b747ee08072256913bc0}}}
    policy: {overprovisioning_factor: 1000000}
  circuit_breakers: as in 01-gateway.yaml, Cluster step.a.2e373f27ce804d4b2841
  typed_extension_protocol_options: as in 01-gateway.yaml, Cluster step.a.2e373f27ce804d4b2841
  metadata:
    filter_metadata:
      tappet:
        room: '{"wait":10000000000,"calls":1000,"places":{"workers":[{"label":"a","address":"127.0.0.1:9001"}],"ways":[{"controller":{"leg":"step.far.14708277cf7d66b4473e","address":"127.0.0.1:9002"},"leg":"step.a.c6eba4102b379d955627","stands_in_for":"127.0.0.1:9003","ranges":[[0,1]]},{"controller":{"leg":"step.near.8b3495f85946ce6a18c5","address":"127.0.0.1:9003"},"leg":"step.a.9e09e6359282ef08d470","ranges":[[0,1]]}]},"legs":["step.far.14708277cf7d66b4473e","step.near.8b3495f85946ce6a18c5","step.near_.94fca2e8411770efb31a"]}'
Cluster tappet.room (0228e7d4):
  name: tappet.room
  load_assignment:
    cluster_name: tappet.room
    endpoints: [{lb_endpoints: [{endpoint: {address: {pipe: {path: room.sock}}}}]}]
    policy: {overprovisioning_factor: 1000000}
  circuit_breakers: as in 01-gateway.yaml, Cluster step.a.2e373f27ce804d4b2841
  typed_extension_protocol_options: as in 14-room.yaml, Cluster step.far.14708277cf7d66b4473e
Cluster probe.near_.d7cbbb3fdc044b5e1208 (bcc8a50c):
  name: probe.near_.d7cbbb3fdc044b5e1208
  cluster_type:
    name: envoy.clusters.composite
    typed_config:
      '@type': clusters.composite.v3.ClusterConfig
      clusters: [{name: step.near_.94fca2e8411770efb31a}, {name: step.stand-ins.5e3d0618a9d1130560b8}]
  lb_policy: CLUSTER_PROVIDED
  circuit_breakers: as in 01-gateway.yaml, Cluster step.a.2e373f27ce804d4b2841
Cluster relay.far.c85d19e804a0a0a4bb2c (56998ea3):
  name: relay.far.c85d19e804a0a0a4bb2c
  cluster_type:
    name: envoy.clusters.composite
    typed_config: {'@type': clusters.composite.v3.ClusterConfig, clusters: [{name: step.far.14708277cf7d66b4473e}]}
  lb_policy: CLUSTER_PROVIDED
  circuit_breakers: as in 01-gateway.yaml, Cluster step.a.2e373f27ce804d4b2841
Cluster tag.near.afd1cb8f0623be95ceef (26d23548):
  name: tag.near.afd1cb8f0623be95ceef
  cluster_type:
    name: envoy.clusters.composite
    typed_config:
      '@type': clusters.composite.v3.ClusterConfig
      clusters:
        - {name: step.near.8b3495f85946ce6a18c5}
        - {name: step.near.3350035521b3872415e6}
        - {name: tag.room.a.b747ee08072256913bc0}
        - {name: replan}
  lb_policy: CLUSTER_PROVIDED
  circuit_breakers: as in 01-gateway.yaml, Cluster step.a.2e373f27ce804d4b2841
Cluster version.0 (2976aa1a): {name: version.0}
Cluster picker (6e63e70f): as in 01-gateway.yaml, Cluster picker
Cluster chains (d5c9222c): as in 01-gateway.yaml, Cluster chains
Cluster replan (930e275b): as in 01-gateway.yaml, Cluster replan
Cluster queue (6232cb62):
  name: queue
  load_assignment:
    cluster_name: queue
    endpoints: [{lb_endpoints: [{endpoint: {address: {pipe: {path: queue.sock}}}}]}]
    policy: {overprovisioning_factor: 1000000}
  circuit_breakers: as in 01-gateway.yaml, Cluster step.a.2e373f27ce804d4b2841
  typed_extension_protocol_options: as in 01-gateway.yaml, Cluster step.a.2e373f27ce804d4b2841
ClusterLoadAssignment step.far.14708277cf7d66b4473e (7d31fa01):
  cluster_name: step.far.14708277cf7d66b4473e
  endpoints:
    - lb_endpoints:
        - endpoint: as in 02-stand-ins.yaml, ClusterLoadAssignment step.far.c883504f4bd969aef0a8
          health_status: HEALTHY
          metadata: {filter_metadata: {envoy.lb: {hash_key: far}, tappet: {offer: relay.a.674a509e9ef58a9ff936, watch: true}}}
          load_balancing_weight: 1
  policy: {overprovisioning_factor: 1000000}
ClusterLoadAssignment step.near.3350035521b3872415e6 (df2344f9):
  cluster_name: step.near.3350035521b3872415e6
  endpoints:
    - lb_endpoints:
        - endpoint: {address: {envoy_internal_address: {server_listener_name: relay}}}
          health_status: HEALTHY
          metadata:
            filter_metadata:
              envoy.lb: {hash_key: near}
              envoy.transport_socket_match: {local: "true"}
              tappet: {offer: probe.near_.d7cbbb3fdc044b5e1208}
          load_balancing_weight: 1
  policy: {overprovisioning_factor: 1000000}
ClusterLoadAssignment step.near.8b3495f85946ce6a18c5 (0d857d6b):
  cluster_name: step.near.8b3495f85946ce6a18c5
  endpoints:
    - lb_endpoints:
        - endpoint: as in 02-stand-ins.yaml, ClusterLoadAssignment step.near.6fac95de7277e2df8a63
          health_status: HEALTHY
          metadata: {filter_metadata: {envoy.lb: {hash_key: near}, tappet: {offer: relay.a.e8b92d9ffd6b46f5dc26, watch: true}}}
          load_balancing_weight: 1
  policy: {overprovisioning_factor: 1000000}
ClusterLoadAssignment step.near_.94fca2e8411770efb31a (69be3192):
  cluster_name: step.near_.94fca2e8411770efb31a
  endpoints:
    - lb_endpoints:
        - endpoint: as in 02-stand-ins.yaml, ClusterLoadAssignment step.near.6fac95de7277e2df8a63
          health_status: HEALTHY
          metadata: {filter_metadata: {envoy.lb: {hash_key: 'near?'}, tappet: {offer: relay.a.e8b92d9ffd6b46f5dc26, watch: true}}}
          load_balancing_weight: 1
  policy: {overprovisioning_factor: 1000000}
ClusterLoadAssignment step.stand-ins.5e3d0618a9d1130560b8 (511a35dc):
  cluster_name: step.stand-ins.5e3d0618a9d1130560b8
  endpoints:
    - lb_endpoints:
        - endpoint: {address: {envoy_internal_address: {server_listener_name: relay}}}
          health_status: HEALTHY
          metadata:
            filter_metadata:
              envoy.lb: {hash_key: stand-ins}
              envoy.transport_socket_match: {local: "true"}
              tappet: {offer: relay.far.c85d19e804a0a0a4bb2c}
          load_balancing_weight: 1
  policy: {overprovisioning_factor: 1000000}
