# @package _global_
method: paper

search:
  algorithm: novelty
  cap_gap: false
  refresh_novelty: false
  move_rate: 0.0
  clip_features: false
  crossover_rate: 0.8

meta:
  objective: bins
