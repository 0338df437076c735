Listener calls (ceabb3c2): as in 01-gateway.yaml, Listener calls
Listener direct (f76df226): as in 01-gateway.yaml, Listener direct
Listener replan (0a90d299): as in 01-gateway.yaml, Listener replan
Listener relay (46c7c80c): as in 01-gateway.yaml, Listener relay
Listener steps (b5052bfa): as in 01-gateway.yaml, Listener steps
RouteConfiguration direct (58cf8d11): as in 01-gateway.yaml, RouteConfiguration direct
RouteConfiguration relay (61ae41a7): as in 01-gateway.yaml, RouteConfiguration relay
RouteConfiguration calls (8f2ec83b):
  name: calls
  virtual_hosts:
    - name: unknown
      domains: ['*']
      matcher:
        matcher_list:
          matchers:
            - predicate: as in 01-gateway.yaml, RouteConfiguration calls
              on_match:
                matcher: as in 01-gateway.yaml, RouteConfiguration calls
        on_no_match:
          action:
            name: tag
            typed_config:
              '@type': envoy.config.route.v3.Route
              match: {prefix: ""}
              direct_response: as in 01-gateway.yaml, RouteConfiguration calls
              response_headers_to_add: as in 01-gateway.yaml, RouteConfiguration calls
      typed_per_filter_config: as in 01-gateway.yaml, RouteConfiguration calls
      retry_policy: as in 01-gateway.yaml, RouteConfiguration relay
      request_body_buffer_limit: "16777216"
    - as in 01-gateway.yaml, RouteConfiguration calls
    - name: functions-2
      domains: [/function/twice/*]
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
                    route: {cluster: chains, timeout: 0s, retry_policy: {num_retries: 0}}
                    request_headers_to_add: [{header: {key: x-tappet-version, value: "0"}, append_action: OVERWRITE_IF_EXISTS_OR_ADD}]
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
      retry_policy:
        retry_on: connect-failure,refused-stream,reset-before-request,retriable-headers
        num_retries: 1048576
        per_try_timeout: 0s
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
Cluster step.a.2e373f27ce804d4b2841 (4b90aa77): as in 01-gateway.yaml, Cluster step.a.2e373f27ce804d4b2841
Cluster step.a.fa2d5eeaada4706a64f2 (f88eebc3): as in 01-gateway.yaml, Cluster step.a.fa2d5eeaada4706a64f2
Cluster tag.a.88acbcd9506459132c0b (d81a6fb4): as in 01-gateway.yaml, Cluster tag.a.88acbcd9506459132c0b
Cluster version.0 (2976aa1a): {name: version.0}
Cluster picker (6e63e70f): as in 01-gateway.yaml, Cluster picker
Cluster chains (d5c9222c): as in 01-gateway.yaml, Cluster chains
Cluster replan (930e275b): as in 01-gateway.yaml, Cluster replan
ClusterLoadAssignment step.a.2e373f27ce804d4b2841 (1ba5d3e8): as in 01-gateway.yaml, ClusterLoadAssignment step.a.2e373f27ce804d4b2841
ClusterLoadAssignment step.a.fa2d5eeaada4706a64f2 (859f703a): as in 01-gateway.yaml, ClusterLoadAssignment step.a.fa2d5eeaada4706a64f2
