# @package _global_
defaults:
  - improved  # for the keys that only novelty search reads
  - _self_

method: dominated

search:
  algorithm: dominated
  clip_features: true

meta:
  objective: pair_cells
