defaults:
  - network
  - _self_

kind: scaled
