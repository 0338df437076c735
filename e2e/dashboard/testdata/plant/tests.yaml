version: 1

invariants:
  - {name: Critical calls never leave the floor, tag: critical, only_in: {zones: [floor]}}
  - {name: Inspection outlives any zone, tag: inspection, survives: [zone]}
  - {name: Training stays in the cloud, tag: training, only_in: {sets: [cloud]}}
