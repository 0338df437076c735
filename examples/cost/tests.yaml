# yaml-language-server: $schema=../../schemas/tests.json
version: 1

cases:
  - name: a large job goes where it is within its bound
    function: map-reduce
    load: {east-1: {cost: 301}, west-1: {cost: 300}}
    runs_on: west-1
  - name: a job that is too large everywhere is turned away
    function: map-reduce
    load: {east-1: {cost: 900}, west-1: {cost: 400}}
    fails: true

invariants:
  - {name: the quickest worker can be done without, tag: quickest, survives: [worker, zone]}
