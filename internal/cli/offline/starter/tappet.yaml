version: 1

# "tappet up" starts each of these on this machine.
workers:
  office-1: {zone: office, sets: [own], slots: 4}
  office-2: {zone: office, sets: [own], slots: 4}
  cloud-1:  {zone: cloud, sets: [rented]}

functions:
  # Put your own program here: any that serves HTTP on $PORT.
  hello:
    command: [tappet, hello]
