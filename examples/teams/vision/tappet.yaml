version: 1
project: vision

functions:
  inspect:
    tag: plant
    source: inspect
    image: python:3.13-slim
    args: [python3, app.py]
    memory: 64MiB
