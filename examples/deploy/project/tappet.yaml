version: 1

# Each role states its own label, zone and sets. These are for the offline commands.
workers:
  edge-1:  {zone: plant, sets: [edge]}
  cloud-1: {zone: cloud, sets: [cloud]}

functions:
  hello: {command: [./hello]} # the Dockerfile puts it in the image
