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

  # A reading is measured at the edge, and only the result goes on. That waits at the edge while the uplink is down.
  measure:
    command: [go, run, pipeline/main.go, measure]
    tag: MQTT
    idempotent: true
    async: {on_success: archive}
    start_timeout: 2m
  sign-of-life:
    command: [go, run, pipeline/main.go, alive]
    tag: MQTT
    idempotent: true
    async: {on_success: archive}
    start_timeout: 2m
  archive:
    command: [go, run, pipeline/main.go, archive]
    tag: Cloud
    idempotent: true
    async: {max_age: 168h}
    env: {ARCHIVE: .tappet/archive}
    start_timeout: 2m

triggers:
  readings:
    function: measure
    mqtt: {url: "mqtt://127.0.0.1:1883", topic: "sensors/+"}
    zone: edge
  every-minute:
    function: sign-of-life
    schedule: "* * * * *"
    zone: edge
