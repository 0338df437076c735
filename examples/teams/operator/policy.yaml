# The operator writes the policy. Teams only choose among these tags.
- plant:
    - workers:
        - set: edge
  followup: fail

- office:
    - workers:
        - set: office
    - workers:
        - set: cloud
  followup: fail

- default:
    - workers:
        - set: cloud
