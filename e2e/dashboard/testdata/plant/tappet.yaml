version: 1

controllers:
  floor-ctl:  {zone: floor}
  office-ctl: {zone: office}
  cloud-ctl:  {zone: cloud}

workers:
  edge-1:   {zone: floor, sets: [edge], slots: 4, distribution: isolated}
  edge-2:   {zone: floor, sets: [edge], slots: 4, distribution: isolated}
  edge-3:   {zone: floor, sets: [edge], slots: 4, distribution: isolated}
  server-1: {zone: office, sets: [internal], slots: 4}
  server-2: {zone: office, sets: [internal], slots: 4}
  cloud-1:  {zone: cloud, sets: [cloud, gpu], slots: 16}
  cloud-2:  {zone: cloud, sets: [cloud], slots: 16}
  cloud-3:  {zone: cloud, sets: [cloud], slots: 16}

functions:
  stop-line: {command: [./function], tag: critical, slo: {wait: 100ms}}
  inspect:   {command: [./function], tag: inspection}
  predict:   {command: [./function], tag: training}
  report:    {command: [./function]}
