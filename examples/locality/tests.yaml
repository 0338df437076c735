# yaml-language-server: $schema=../../schemas/tests.json
version: 1

cases:
  - {name: a query runs next to the data, function: query, runs_on: near-1}
  - {name: even without that zone's controller, function: query, down: [NearCtl], runs_on: near-1, through: FarCtl}
  - {name: and far from it only when that worker is full, function: query, full: [near-1], runs_in: far}

invariants:
  - {name: queries outlive any one loss, function: query, survives: [worker, controller, zone]}
