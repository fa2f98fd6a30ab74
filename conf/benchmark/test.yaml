defaults:
  - train
  - _self_

name: test
seeds: 2
