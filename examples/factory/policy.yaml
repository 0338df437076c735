# The case study of the tAPP paper (its Figure 6).

# Runs on the factory floor, or not at all.
- critical:
    - controller: LocalCtl_1
      workers:
        - set: edge
          strategy: random
  followup: fail

# Stays in the cloud's zone, whichever controller carries it, and in its followup too.
- machine_learning:
    - controller: CloudCtl
      topology_tolerance: same
      workers:
        - set: cloud
  followup: default

# Either local controller, with the factory's own servers before the cloud.
- default:
    - controller: LocalCtl_1
      workers: &inside_first
        - set: internal
          strategy: random
        - set: cloud
          strategy: random
      strategy: best_first
    - controller: LocalCtl_2
      workers: *inside_first
      strategy: best_first
  strategy: random
