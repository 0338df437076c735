version: 1

# Build each image first, as in: docker build -t hello-go go && docker save -o go.tar hello-go
functions:
  go:     {image: "archive:go.tar", memory: 32MiB}
  node:   {image: "archive:node.tar", memory: 256MiB, concurrency: 20}
  python: {image: "archive:python.tar", memory: 64MiB, concurrency: 1, max: 4}
