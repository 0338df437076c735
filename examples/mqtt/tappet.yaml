version: 1

# Without this, a blank set would let each controller use the other zone's worker too.
distribution: isolated

controllers:
  LocalCtl: {zone: edge}
  CloudCtl: {zone: cloud}

workers:
  W_1: {zone: cloud}
  W_2: {zone: edge}

functions:
  data-collection:
    command: [go, run, pipeline/main.go, collect]
    tag: MQTT
    env: &services {BROKER: "127.0.0.1:1883", DATABASE: "127.0.0.1:7200"}
    start_timeout: 2m
  feature-extraction:
    command: [go, run, pipeline/main.go, extract]
    tag: DB
    env: *services
    start_timeout: 2m
  feature-analysis:
    command: [go, run, pipeline/main.go, analyse]
    tag: Cloud
    start_timeout: 2m
  pipeline:
    chain: [data-collection, feature-extraction, feature-analysis]
    timeout: 5m
