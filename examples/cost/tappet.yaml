version: 1

workers:
  east-1: {zone: east}
  west-1: {zone: west}

# services/main.go serves them all, and delays each by the zone that asks.
services:
  IsPremiumUser:  http://127.0.0.1:7400/IsPremiumUser
  PremiumService: http://127.0.0.1:7400/PremiumService
  BasicService:   http://127.0.0.1:7400/BasicService
  Map:            http://127.0.0.1:7400/Map
  Reduce:         http://127.0.0.1:7400/Reduce

# Each file gives its function's tag.
functions:
  by-flag:
    <<: &program
      command: [go, run, functions/main.go]
      env: {SERVICES: "127.0.0.1:7400"}
      start_timeout: 2m
    cost: by-flag.msl
    arguments: {premium: query}
  by-lookup:
    <<: *program
    cost: by-lookup.msl
  map-reduce:
    <<: *program
    cost: map-reduce.msl
    arguments: {m: query, r: query}
