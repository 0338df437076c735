- quickest:
    - workers:
        - set:
          strategy: min_latency
  followup: fail

# A job that would take more than 300 ms on every worker is turned away.
- bounded:
    - workers:
        - set:
          strategy: min_latency
      invalidate: max_latency 300
  followup: fail
