# yaml-language-server: $schema=../../schemas/tests.json
version: 1

cases:
  - {name: with no script the one worker takes every call, function: go, runs_on: local}
  - {name: and nothing stands in for it, function: python, down: [local], fails: true}
