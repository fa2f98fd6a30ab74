# @package _global_
defaults:
  - improved  # for the keys that only novelty search reads
  - _self_

method: spread

search:
  algorithm: spread
  clip_features: true

meta:
  objective: pair_cells
