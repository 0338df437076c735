version: 1

# The four functions that the tAPP paper measures overhead with, as OpenWhisk actions in two zones.
controllers:
  near: {zone: near}
  far:  {zone: far}
workers:
  near-1: {zone: near, memory: 2GiB}
  near-2: {zone: near, memory: 2GiB}
  far-1:  {zone: far, memory: 2GiB}

functions:
  hellojs: &action
    image: docker.io/openwhisk/action-nodejs-v20:nightly
    contract: openwhisk
    code: hellojs.js
    memory: 256MiB
  sleep:      {<<: *action, code: sleep.js}
  matrixMult: {<<: *action, code: matrixMult.js}
  cold-start: {<<: *action, code: cold-start.js, idle_timeout: 1s}
