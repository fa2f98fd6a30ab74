defaults:
  - network
  - _self_

kind: random
