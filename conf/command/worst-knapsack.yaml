# @package _global_
defaults:
  - worst
  - _self_

knapsack:
  items: 12  # the most that an instance has
  capacity: evolved  # evolved (the search varies it), fixed, or ratio, which knapsack.capacity_ratio implies
  evolved_ratios: [0.0001, 1]

auto:
  blocks: {usual: 3, heuristic: 1}
  heuristics: [Def, MaP, MiW, MPW]
  generations: {usual: 300, heuristic: 2000, cost: 1500, work: 1000, seconds: 300}
  for_hard_sets: {knapsack: {kind: mixed}}
