defaults:
  - pca
  - _self_

inputs: [capacity, max_w, min_p, min_w, mean, std]
