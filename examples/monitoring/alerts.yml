groups:
  - name: tappet
    rules:
      - alert: TappetControlPlaneMissing
        expr: absent(tappet_policy_version)
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: 'No control plane answers. Calls go on, but changes wait and the other alerts are blind.'

      - alert: TappetInvariantBroken
        expr: max by (invariant) (tappet_invariant_broken) == 1
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: 'The live topology breaks {{ $labels.invariant }}. tappet status gives the scenario.'

      - alert: TappetCallsTurnedAway
        expr: sum by (tag) (rate(tappet_gateway_errors_total{code="no_worker"}[5m])) > 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: 'Calls with the tag {{ $labels.tag }} find no worker.'

      - alert: TappetFunctionFailing
        expr: |
          sum by (function) (rate(tappet_calls_total{outcome=~"5xx|timeout|function_failed"}[5m]))
            / sum by (function) (rate(tappet_calls_total[5m])) > 0.05
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: 'More than 5% of the calls to {{ $labels.function }} fail.'

      - alert: TappetColdStartsFailing
        expr: sum by (function, worker) (rate(tappet_cold_starts_total{outcome="failed"}[5m])) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: '{{ $labels.function }} does not start on {{ $labels.worker }}. See tappet logs.'

      # 0.95 is an SLO's default percentile.
      - alert: TappetSLOMissed
        expr: max by (function) (tappet_function_slo_met_ratio) < 0.95
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: 'Fewer than 95% of the calls to {{ $labels.function }} meet its SLO.'

      - alert: TappetWorkerSaturated
        expr: max by (worker) (tappet_queued_calls) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: 'Calls have been queuing on {{ $labels.worker }} for ten minutes.'

      - alert: TappetCallsWaiting
        expr: max by (label) (tappet_waiting_calls) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: 'Calls have been waiting in {{ $labels.label }} for ten minutes, since their workers are full.'

      - alert: TappetQueueDeep
        expr: max by (label) (tappet_queue_calls{state="queued"}) > 100000
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: 'The queue of {{ $labels.label }} has over 100,000 calls.'

      - alert: TappetQueueOld
        expr: max by (label) (tappet_queue_oldest_seconds) > 900
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: 'A call in the queue of {{ $labels.label }} has waited for a quarter of an hour. tappet status says why.'

      - alert: TappetQueueFilling
        expr: max by (label) (tappet_queue_bytes / tappet_queue_limit_bytes) > 0.8
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: 'The queue of {{ $labels.label }} takes 80% of what --queue-size and the disk allow.'

      - alert: TappetMemberDown
        expr: max by (role, label) (tappet_member_healthy) == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: 'No control plane finds the {{ $labels.role }} {{ $labels.label }} healthy.'

      - alert: TappetProxyRejects
        expr: max by (role, label) (tappet_proxy_rejected) == 1
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: 'The {{ $labels.role }} {{ $labels.label }} rejects its configuration, and serves an older one.'

      - alert: TappetProxyLags
        expr: max by (role, label) (tappet_proxy_version) < scalar(max(tappet_policy_version))
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: 'The {{ $labels.role }} {{ $labels.label }} holds an old version of the script.'

      - alert: TappetDiscoveryStale
        expr: max(tappet_discovery_stale) == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: 'A control plane cannot reach or believe Consul, and serves its last good topology.'

      - alert: TappetCertificateExpired
        expr: max by (subject) (tappet_problem{kind="certificate_expired"}) > 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: 'A certificate of the {{ $labels.subject }} has expired. New connections fail until it is renewed.'

      - alert: TappetCertificateExpiring
        expr: max by (subject) (tappet_problem{kind="certificate_expiring"}) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: 'A certificate of the {{ $labels.subject }} expires soon. tappet status says when.'

      - alert: TappetProxySheds
        expr: max by (subject) (tappet_problem{kind="shedding"}) > 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: 'The {{ $labels.subject }} turns calls away, for lack of memory or connections.'

      - alert: TappetFunctionCannotStart
        expr: max by (subject) (tappet_problem{kind="cannot_start"}) > 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: 'No worker can start {{ $labels.subject }}. tappet status says why.'

      - alert: TappetMixedReleases
        expr: max by (subject) (tappet_problem{kind="other_release"}) > 0
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: 'For an hour, some roles have run another release of Tappet than the newest control plane: {{ $labels.subject }}.'

      # Any problem that lasts, those without a rule of their own included.
      - alert: TappetProblems
        expr: max(tappet_problems) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: 'tappet status has listed problems for a quarter of an hour.'
