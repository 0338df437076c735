version: 1
distribution: shared

controllers:
  NearCtl: {zone: near}
  FarCtl:  {zone: far}

workers:
  near-1: {zone: near, sets: [near]}
  far-1:  {zone: far}
  far-2:  {zone: far}

functions:
  query:
    command: [go, run, query/main.go]
    # Where each zone reaches the data service.
    env: {DATA_near: "127.0.0.1:7201", DATA_far: "127.0.0.1:7202"}
    start_timeout: 2m
