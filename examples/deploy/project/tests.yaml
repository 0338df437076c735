# yaml-language-server: $schema=../../../schemas/tests.json
version: 1

cases:
  - {name: edge calls run in the plant, tag: edge, runs_in: plant}
  - {name: or not at all, tag: edge, down: [edge-1], fails: true}
