# yaml-language-server: $schema=../../schemas/tests.json
version: 1

cases:
  - name: the line is stopped from the floor
    function: stop-line
    runs_on: [edge-1, edge-2]
    through: LocalCtl_1
  - name: no other controller can reach the floor
    function: stop-line
    down: [LocalCtl_1]
    fails: true
  - name: another controller takes predictions to the cloud
    function: predict
    drained: [CloudCtl]
    runs_in: cloud
  - name: reports use the factory's servers first
    function: report
    runs_on: internal-1
  - name: and then the cloud
    function: report
    full: [internal-1]
    runs_on: {sets: [cloud]}

invariants:
  - name: critical calls never leave the floor
    tag: critical
    only_in: {zones: [floor]}
  - name: critical calls outlive a worker
    tag: critical
    survives: [worker]
  - name: machine learning runs only on cloud workers
    tag: machine_learning
    only_in: {sets: [cloud]}
  - name: untagged calls outlive any one loss
    tag: default
    survives: [worker, controller, zone]
  - name: machine learning never slows the line
    never_together: [critical, machine_learning]
