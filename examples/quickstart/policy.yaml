# Runs at the edge, or not at all.
- edge:
    - workers:
        - set: edge
  followup: fail

# Prefers edge-1 while it has fewer than two calls, then goes to the cloud.
- nearby:
    - workers:
        - wrk: edge-1
      invalidate: max_concurrent_invocations 2
    - workers:
        - set: cloud
  followup: fail

# Calls without a tag.
- default:
    - workers:
        - set: cloud
