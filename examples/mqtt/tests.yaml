# yaml-language-server: $schema=../../schemas/tests.json
version: 1

cases:
  - {name: data is collected at the edge, function: data-collection, runs_on: W_2, through: LocalCtl}
  - {name: or not at all, function: data-collection, full: [W_2], fails: true}
  - {name: features are extracted next to the database, function: feature-extraction, load: {W_2: {cpu: 49%}}, runs_on: W_2}
  - {name: unless that worker is busy, function: feature-extraction, load: {W_2: {cpu: 50%}}, runs_on: W_1}
  - {name: the pipeline needs the cloud's controller, function: pipeline, down: [CloudCtl], fails: true}

# Change the distribution to shared, and the first two break.
invariants:
  - {name: MQTT stays at the edge, tag: MQTT, only_in: {zones: [edge]}}
  - {name: analysis stays off the edge, tag: Cloud, never_on: {zones: [edge]}}
  - {name: extraction outlives a zone, function: feature-extraction, survives: [worker, controller, zone]}
