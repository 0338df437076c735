- edge:
    - workers:
        - set: edge
  followup: fail
