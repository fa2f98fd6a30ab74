defaults:
  - network
  - _self_

kind: performance
