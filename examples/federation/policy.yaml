# The edge while it has room, then the cloud's two platforms, then a worker of our own.
- default:
    - workers:
        - wrk: edge-faas
          invalidate: max_concurrent_invocations 10
        - wrk: cloud-wsk
        - wrk: cloud-knative
        - wrk: spare
      strategy: best_first
