# Two zones on one machine. The roles trust the Compose network, and only loopback reaches them from outside it.
name: tappet

x-role: &role
  build: {context: ../.., dockerfile: examples/deploy/Dockerfile}
  init: true
  restart: unless-stopped
  stop_grace_period: 6m

x-member: &member
  <<: *role
  depends_on: [control]

services:
  control:
    <<: *role
    command: control --insecure --label control --listen :7071 --admin :7070
    environment:
      TAPPET_TOKEN: ${TAPPET_TOKEN:?choose a token for the admin API}
    ports: ["127.0.0.1:7070:7070"]
    volumes: ["state:/var/lib/tappet", "./project:/project:ro"]

  gateway:
    <<: *member
    command: proxy --insecure --label gateway --listen :8080 --control control:7071
    ports: ["127.0.0.1:8080:8080"]

  edge-1:
    <<: *member
    command: invoker --insecure --label edge-1 --zone plant --sets edge --slots 4 --listen :7081 --control control:7071

  cloud-1:
    <<: *member
    command: invoker --insecure --label cloud-1 --zone cloud --sets cloud --listen :7081 --control control:7071

volumes:
  state:
