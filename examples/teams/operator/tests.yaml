version: 1

cases:
  - name: a full office spills to the cloud
    tag: office
    full: [office-1]
    runs_on: {sets: [cloud]}

invariants:
  - name: pictures never leave the plant
    tag: plant
    only_in: {zones: [plant]}
  - name: invoices stay off the factory floor
    tag: office
    never_on: {zones: [plant]}
