version: 1

workers:
  edge-1:  {zone: plant, sets: [edge], slots: 4}
  edge-2:  {zone: plant, sets: [edge], slots: 4}
  cloud-1: {zone: cloud, sets: [cloud]}

functions:
  hello:
    command: [go, run, hello/main.go]
    start_timeout: 2m # the first start compiles it
