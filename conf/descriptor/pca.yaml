defaults:
  - network
  - _self_

kind: pca
