# @package _global_
defaults:
  - improved  # for the keys that only novelty search reads
  - _self_

method: random

search:
  algorithm: random
  clip_features: false

meta:
  objective: pair_cells
