version: 1

projects:
  vision: {tags: [plant]}                   # containers only
  billing: {tags: [office], commands: true} # trusted to run programs on workers

# On a full worker, vision gets three shares to billing's one.
tenants:
  vision: {weight: 3}

functions: {}

workers:
  edge-1: {zone: plant, sets: [edge]}
  office-1: {zone: office, sets: [office]}
  cloud-1: {zone: cloud, sets: [cloud]}
