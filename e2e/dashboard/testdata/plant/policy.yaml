- critical:
    - controller: floor-ctl
      topology_tolerance: none
      workers:
        - set: edge
          strategy: random
  followup: fail

- inspection:
    - controller: floor-ctl
      workers:
        - set: edge
          strategy: random
      invalidate: max_concurrent_invocations 3
    - controller: office-ctl
      workers:
        - set: internal
          strategy: random
    - controller: cloud-ctl
      workers:
        - set: gpu
  followup: fail

- training:
    - controller: cloud-ctl
      workers:
        - set: gpu
  followup: default

- default:
    - controller: cloud-ctl
      workers:
        - set: cloud
          strategy: random
