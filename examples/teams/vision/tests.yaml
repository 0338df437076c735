version: 1

cases:
  - name: a picture is inspected at the edge
    function: inspect
    runs_on: {sets: [edge]}
