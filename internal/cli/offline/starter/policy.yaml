
# Runs on our own machines, or not at all.
- private:
    - workers:
        - set: own
  followup: fail

# Calls without a tag: our own machines while they are quiet, then the cloud.
- default:
    - workers:
        - set: own
      invalidate: max_concurrent_invocations 2
    - workers:
        - set: rented
