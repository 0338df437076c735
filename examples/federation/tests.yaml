# yaml-language-server: $schema=../../schemas/tests.json
version: 1

cases:
  - {name: the edge comes first, function: hello, runs_on: edge-faas}
  - {name: then OpenWhisk, function: hello, load: {edge-faas: {calls: 10}}, runs_on: cloud-wsk}
  - {name: our own worker comes last, function: hello, down: {zones: [plant, cloud]}, runs_on: spare}
  - {name: it lacks the platforms' functions, function: only-on-knative, down: {zones: [plant, cloud]}, fails: true}

invariants:
  - {name: hello outlives a worker or a zone, function: hello, survives: [worker, zone]}
