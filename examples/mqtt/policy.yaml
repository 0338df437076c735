# The script of the tAPP paper's Figure 8.
- default:
    - workers:
        - set:

# Only the edge can reach the broker.
- MQTT:
    - controller: LocalCtl
      topology_tolerance: none
      workers:
        - set:
  followup: fail

# Next to the database, unless that worker is busy.
- DB:
    - workers:
        - wrk: W_2
          invalidate: capacity_used 50%
        - wrk: W_1
      strategy: best_first

- Cloud:
    - controller: CloudCtl
      topology_tolerance: none
      workers:
        - set:
  followup: fail
