version: 1

# One call in one situation.
cases:
  - name: other calls spill to the cloud
    function: hello
    full: [office-1, office-2]
    runs_on: cloud-1

  - name: private calls do not
    tag: private
    full: {zones: [office]}
    fails: true

# Every situation. An edit that breaks one of these is refused.
invariants:
  - name: private calls stay in the office
    tag: private
    only_in: {zones: [office]}

  - name: private calls outlive a worker
    tag: private
    survives: [worker]
