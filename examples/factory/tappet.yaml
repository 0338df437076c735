version: 1

controllers:
  LocalCtl_1: {zone: floor}
  LocalCtl_2: {zone: office}
  CloudCtl:   {zone: cloud}

workers:
  # Isolated workers take calls only from a controller in their own zone.
  edge-1:     {zone: floor, sets: [edge], distribution: isolated}
  edge-2:     {zone: floor, sets: [edge], distribution: isolated}
  internal-1: {zone: office, sets: [internal]}
  cloud-1:    {zone: cloud, sets: [cloud]}
  cloud-2:    {zone: cloud, sets: [cloud]}

functions:
  stop-line: {command: [go, run, where.go], start_timeout: 2m, tag: critical}
  predict:   {command: [go, run, where.go], start_timeout: 2m, tag: machine_learning}
  report:    {command: [go, run, where.go], start_timeout: 2m}
