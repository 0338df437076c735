# Two zones on one machine, with mutual TLS. Only loopback reaches them from outside.
name: tappet

x-role: &role
  image: tappet
  pull_policy: never
  init: true
  restart: unless-stopped
  stop_grace_period: 6m

x-member: &member
  <<: *role
  depends_on: [control]

services:
  # This renews the certificates at each "up". It alone sees the CA's key, and each role sees only its own.
  certs:
    build: {context: ../.., dockerfile: examples/deploy/Dockerfile}
    image: tappet
    user: root
    entrypoint: [sh, -ec]
    working_dir: /certs
    command:
      - |
        test -f ca/ca.pem || tappet certs init ca
        tappet certs issue ca --role control --label control --out control
        tappet certs issue ca --role gateway --label gateway --out gateway
        tappet certs issue ca --role worker --label edge-1 --zone plant --sets edge --out edge-1
        tappet certs issue ca --role worker --label cloud-1 --zone cloud --sets cloud --out cloud-1
        chown -R tappet control gateway edge-1 cloud-1
    volumes:
      - ca:/certs/ca
      - control:/certs/control
      - gateway:/certs/gateway
      - edge-1:/certs/edge-1
      - cloud-1:/certs/cloud-1

  control:
    <<: *role
    depends_on:
      certs: {condition: service_completed_successfully}
    command: control --certs /certs --listen :7071 --admin :7070
    environment:
      TAPPET_TOKEN: ${TAPPET_TOKEN:?choose a token for the admin API}
      TAPPET_CA: /certs/ca.pem
    ports: ["127.0.0.1:7070:7070"]
    volumes: ["control:/certs:ro", "state:/var/lib/tappet", "./project:/project:ro"]

  gateway:
    <<: *member
    command: proxy --certs /certs --listen :8080 --control control:7071
    ports: ["127.0.0.1:8080:8080"]
    volumes: ["gateway:/certs:ro"]

  edge-1:
    <<: *member
    command: invoker --certs /certs --slots 4 --listen :7081 --control control:7071
    volumes: ["edge-1:/certs:ro"]

  cloud-1:
    <<: *member
    command: invoker --certs /certs --listen :7081 --control control:7071
    volumes: ["cloud-1:/certs:ro"]

volumes: {state: {}, ca: {}, control: {}, gateway: {}, edge-1: {}, cloud-1: {}}
