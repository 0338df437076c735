version: 1

workers:
  edge-faas:
    zone: plant
    platform: {kind: openfaas, url: "http://127.0.0.1:7301", credentials: {file: demo.auth}}
  cloud-wsk:
    zone: cloud
    platform: {kind: openwhisk, url: "http://127.0.0.1:7302", credentials: {file: demo.auth}}
  cloud-knative:
    zone: cloud
    direct: true
    platform: {kind: knative, url: "http://127.0.0.1:7303", domain: example.com}
  spare: {zone: office}

functions:
  hello:
    command: [go, run, hello/main.go] # for the native worker
    start_timeout: 2m
    names: {cloud-wsk: demo/greeting}
  "*": {}

gateway:
  management: cloud-wsk
  routes:
    - host: "{name}.default.example.com" # Knative's clients
