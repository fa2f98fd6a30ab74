defaults:
  - network
  - _self_

kind: features
