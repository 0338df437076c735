# Next to the data while there is room, and else anywhere.
- default:
    - controller: NearCtl
      workers:
        - set: near
    - workers:
        - set:
