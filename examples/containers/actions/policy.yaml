# The near zone's controller takes each call, and the distribution says which workers it may use.
- default:
    - controller: near
      topology_tolerance: all
      workers:
        - set: "*"
      strategy: platform
