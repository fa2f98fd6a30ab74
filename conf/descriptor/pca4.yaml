defaults:
  - pca
  - _self_

inputs: [capacity, min_p, mean, std]
