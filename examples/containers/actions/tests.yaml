# yaml-language-server: $schema=../../../schemas/tests.json
version: 1

cases:
  - {name: the near zone comes first, function: hellojs, runs_in: near, through: near}
  - {name: then the far one, function: hellojs, full: {zones: [near]}, runs_on: far-1}

invariants:
  - {name: calls outlive any one loss, tag: default, survives: [worker, controller, zone]}
