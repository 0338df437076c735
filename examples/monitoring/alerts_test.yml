# Each alert is quiet for 20 minutes, on the nearest thing that is no cause for it, and then fires.
rule_files: [alerts.yml]

tests:
  - interval: 1m
    input_series:
      - {series: 'tappet_policy_version{instance="a"}', values: 3x20 stale}
    alert_rule_test:
      - {alertname: TappetControlPlaneMissing, eval_time: 20m}
      - alertname: TappetControlPlaneMissing
        eval_time: 45m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations: {summary: 'No control plane answers. Calls go on, but changes wait and the other alerts are blind.'}

  - interval: 1m
    input_series:
      - {series: 'tappet_invariant_broken{invariant="stays",instance="a"}', values: 0x20 1x30}
      - {series: 'tappet_invariant_broken{invariant="stays",instance="b"}', values: 0x20 1x30}
    alert_rule_test:
      - {alertname: TappetInvariantBroken, eval_time: 20m}
      - alertname: TappetInvariantBroken
        eval_time: 45m
        exp_alerts:
          - exp_labels: {severity: critical, invariant: stays}
            exp_annotations: {summary: 'The live topology breaks stays. tappet status gives the scenario.'}

  - interval: 1m
    input_series:
      - {series: 'tappet_gateway_errors_total{tag="edge",code="no_worker"}', values: 4x20 5+9x30}
      - {series: 'tappet_gateway_errors_total{tag="edge",code="timeout"}', values: 0+9x50}
    alert_rule_test:
      - {alertname: TappetCallsTurnedAway, eval_time: 20m}
      - alertname: TappetCallsTurnedAway
        eval_time: 45m
        exp_alerts:
          - exp_labels: {severity: critical, tag: edge}
            exp_annotations: {summary: 'Calls with the tag edge find no worker.'}

  - interval: 1m
    input_series:
      - {series: 'tappet_calls_total{function="f",outcome="ok"}', values: 0+100x50}
      - {series: 'tappet_calls_total{function="f",outcome="4xx"}', values: 0+50x50}
      - {series: 'tappet_calls_total{function="f",outcome="5xx"}', values: 0+7x20 149+9x30}
    alert_rule_test:
      - {alertname: TappetFunctionFailing, eval_time: 20m}
      - alertname: TappetFunctionFailing
        eval_time: 45m
        exp_alerts:
          - exp_labels: {severity: critical, function: f}
            exp_annotations: {summary: 'More than 5% of the calls to f fail.'}

  - interval: 1m
    input_series:
      - {series: 'tappet_cold_starts_total{function="f",worker="w",outcome="ok"}', values: 0+1x50}
      - {series: 'tappet_cold_starts_total{function="f",worker="w",outcome="failed"}', values: 1x20 2+1x30}
    alert_rule_test:
      - {alertname: TappetColdStartsFailing, eval_time: 20m}
      - alertname: TappetColdStartsFailing
        eval_time: 45m
        exp_alerts:
          - exp_labels: {severity: warning, function: f, worker: w}
            exp_annotations: {summary: 'f does not start on w. See tappet logs.'}

  - interval: 1m
    input_series:
      - {series: 'tappet_function_slo_met_ratio{function="f"}', values: 0.95x20 0.94x30}
    alert_rule_test:
      - {alertname: TappetSLOMissed, eval_time: 20m}
      - alertname: TappetSLOMissed
        eval_time: 45m
        exp_alerts:
          - exp_labels: {severity: warning, function: f}
            exp_annotations: {summary: 'Fewer than 95% of the calls to f meet its SLO.'}

  - interval: 1m
    input_series:
      - {series: 'tappet_queued_calls{worker="w"}', values: 0x13 5x6 0 5x30}
    alert_rule_test:
      - {alertname: TappetWorkerSaturated, eval_time: 20m}
      - alertname: TappetWorkerSaturated
        eval_time: 45m
        exp_alerts:
          - exp_labels: {severity: warning, worker: w}
            exp_annotations: {summary: 'Calls have been queuing on w for ten minutes.'}

  - interval: 1m
    input_series:
      - {series: 'tappet_waiting_calls{role="gateway", label="g"}', values: 0x13 5x6 0 5x30}
    alert_rule_test:
      - {alertname: TappetCallsWaiting, eval_time: 20m}
      - alertname: TappetCallsWaiting
        eval_time: 45m
        exp_alerts:
          - exp_labels: {severity: warning, label: g}
            exp_annotations: {summary: 'Calls have been waiting in g for ten minutes, since their workers are full.'}

  - interval: 1m
    input_series:
      - {series: 'tappet_member_healthy{role="worker",label="w",instance="a"}', values: 0x50}
      - {series: 'tappet_member_healthy{role="worker",label="w",instance="b"}', values: 1x20 0x30}
    alert_rule_test:
      - {alertname: TappetMemberDown, eval_time: 20m}
      - alertname: TappetMemberDown
        eval_time: 45m
        exp_alerts:
          - exp_labels: {severity: warning, role: worker, label: w}
            exp_annotations: {summary: 'No control plane finds the worker w healthy.'}

  - interval: 1m
    input_series:
      - {series: 'tappet_proxy_rejected{role="gateway",label="g"}', values: 0x20 1x30}
    alert_rule_test:
      - {alertname: TappetProxyRejects, eval_time: 20m}
      - alertname: TappetProxyRejects
        eval_time: 45m
        exp_alerts:
          - exp_labels: {severity: critical, role: gateway, label: g}
            exp_annotations: {summary: 'The gateway g rejects its configuration, and serves an older one.'}

  - interval: 1m
    input_series:
      - {series: 'tappet_proxy_version{role="gateway",label="g"}', values: 1x50}
      - {series: 'tappet_policy_version', values: 1x20 2x30}
    alert_rule_test:
      - {alertname: TappetProxyLags, eval_time: 20m}
      - alertname: TappetProxyLags
        eval_time: 45m
        exp_alerts:
          - exp_labels: {severity: warning, role: gateway, label: g}
            exp_annotations: {summary: 'The gateway g holds an old version of the script.'}

  - interval: 1m
    input_series:
      - {series: 'tappet_discovery_stale', values: 0x20 1x30}
    alert_rule_test:
      - {alertname: TappetDiscoveryStale, eval_time: 20m}
      - alertname: TappetDiscoveryStale
        eval_time: 45m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations: {summary: 'A control plane cannot reach or believe Consul, and serves its last good topology.'}

  - interval: 1m
    input_series:
      - {series: 'tappet_problems', values: 0x20 2x30}
    alert_rule_test:
      - {alertname: TappetProblems, eval_time: 20m}
      - alertname: TappetProblems
        eval_time: 45m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations: {summary: 'tappet status has listed problems for a quarter of an hour.'}

  - interval: 1m
    input_series:
      - {series: 'tappet_problem{kind="certificate_expired",subject=""}', values: 0x50}
      - {series: 'tappet_problem{kind="topology",subject=""}', values: 1x50}
      - {series: 'tappet_problem{kind="certificate_expired",subject="worker a",instance="a"}', values: _x21 1x30}
      - {series: 'tappet_problem{kind="certificate_expired",subject="worker a",instance="b"}', values: _x21 1x30}
    alert_rule_test:
      - {alertname: TappetCertificateExpired, eval_time: 20m}
      - alertname: TappetCertificateExpired
        eval_time: 45m
        exp_alerts:
          - exp_labels: {severity: critical, subject: worker a}
            exp_annotations: {summary: 'A certificate of the worker a has expired. New connections fail until it is renewed.'}

  - interval: 1m
    input_series:
      - {series: 'tappet_problem{kind="certificate_expiring",subject=""}', values: 0x50}
      - {series: 'tappet_problem{kind="topology",subject=""}', values: 1x50}
      - {series: 'tappet_problem{kind="certificate_expiring",subject="CA",instance="a"}', values: _x21 1x30}
      - {series: 'tappet_problem{kind="certificate_expiring",subject="CA",instance="b"}', values: _x21 1x30}
    alert_rule_test:
      - {alertname: TappetCertificateExpiring, eval_time: 20m}
      - alertname: TappetCertificateExpiring
        eval_time: 45m
        exp_alerts:
          - exp_labels: {severity: warning, subject: CA}
            exp_annotations: {summary: 'A certificate of the CA expires soon. tappet status says when.'}

  - interval: 1m
    input_series:
      - {series: 'tappet_problem{kind="shedding",subject=""}', values: 0x50}
      - {series: 'tappet_problem{kind="topology",subject=""}', values: 1x50}
      - {series: 'tappet_problem{kind="shedding",subject="controller c",instance="a"}', values: _x21 1x30}
      - {series: 'tappet_problem{kind="shedding",subject="controller c",instance="b"}', values: _x21 1x30}
    alert_rule_test:
      - {alertname: TappetProxySheds, eval_time: 20m}
      - alertname: TappetProxySheds
        eval_time: 45m
        exp_alerts:
          - exp_labels: {severity: critical, subject: controller c}
            exp_annotations: {summary: 'The controller c turns calls away, for lack of memory or connections.'}

  - interval: 1m
    input_series:
      - {series: 'tappet_problem{kind="cannot_start",subject=""}', values: 0x50}
      - {series: 'tappet_problem{kind="topology",subject=""}', values: 1x50}
      - {series: 'tappet_problem{kind="cannot_start",subject="f",instance="a"}', values: _x21 1x30}
      - {series: 'tappet_problem{kind="cannot_start",subject="f",instance="b"}', values: _x21 1x30}
    alert_rule_test:
      - {alertname: TappetFunctionCannotStart, eval_time: 20m}
      - alertname: TappetFunctionCannotStart
        eval_time: 45m
        exp_alerts:
          - exp_labels: {severity: critical, subject: f}
            exp_annotations: {summary: 'No worker can start f. tappet status says why.'}

  - interval: 1m
    input_series:
      - {series: 'tappet_problem{kind="other_release",subject=""}', values: 0x110}
      - {series: 'tappet_problem{kind="topology",subject=""}', values: 1x110}
      - {series: 'tappet_problem{kind="other_release",subject="v1.0.0",instance="a"}', values: _x21 1x90}
      - {series: 'tappet_problem{kind="other_release",subject="v1.0.0",instance="b"}', values: _x21 1x90}
    alert_rule_test:
      - {alertname: TappetMixedReleases, eval_time: 70m}
      - alertname: TappetMixedReleases
        eval_time: 100m
        exp_alerts:
          - exp_labels: {severity: warning, subject: v1.0.0}
            exp_annotations: {summary: 'For an hour, some roles have run another release of Tappet than the newest control plane: v1.0.0.'}

  - interval: 1m
    input_series:
      - {series: 'tappet_queue_calls{label="g",state="queued"}', values: 100000x20 100001x30}
      - {series: 'tappet_queue_oldest_seconds{label="g"}', values: 900x20 901x30}
      - {series: 'tappet_queue_bytes{label="g"}', values: 80x20 81x30}
      - {series: 'tappet_queue_limit_bytes{label="g"}', values: 100x51}
      - {series: 'tappet_queue_bytes{label="unused"}', values: 0x51}
      - {series: 'tappet_queue_limit_bytes{label="unused"}', values: 0x51}
    alert_rule_test:
      - {alertname: TappetQueueDeep, eval_time: 20m}
      - {alertname: TappetQueueOld, eval_time: 20m}
      - {alertname: TappetQueueFilling, eval_time: 20m}
      - alertname: TappetQueueDeep
        eval_time: 45m
        exp_alerts:
          - exp_labels: {severity: warning, label: g}
            exp_annotations: {summary: 'The queue of g has over 100,000 calls.'}
      - alertname: TappetQueueOld
        eval_time: 45m
        exp_alerts:
          - exp_labels: {severity: warning, label: g}
            exp_annotations: {summary: 'A call in the queue of g has waited for a quarter of an hour. tappet status says why.'}
      - alertname: TappetQueueFilling
        eval_time: 45m
        exp_alerts:
          - exp_labels: {severity: critical, label: g}
            exp_annotations: {summary: 'The queue of g takes 80% of what --queue-size and the disk allow.'}
