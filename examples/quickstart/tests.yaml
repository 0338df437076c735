# yaml-language-server: $schema=../../schemas/tests.json
version: 1

cases:
  - {name: nearby prefers edge-1, tag: nearby, load: {edge-1: {calls: 1}}, runs_on: edge-1}
  - {name: the third nearby call goes to the cloud, tag: nearby, load: {edge-1: {calls: 2}}, runs_on: cloud-1}
  - {name: edge calls fail rather than leave, tag: edge, full: [edge-1, edge-2], fails: true}
  - {name: a call with no tag goes to the cloud, function: hello, runs_in: cloud}
  - {name: a misspelt tag goes nowhere, tag: egde, fails: unknown_tag}

invariants:
  - {name: nearby calls outlive a worker or a zone, tag: nearby, survives: [worker, zone]}
  - {name: untagged calls leave the edge alone, tag: default, never_on: {sets: [edge]}}
