# @package _global_
defaults:
  - worst
  - _self_

tsp:
  cities: 12  # for problem=tsp, the most that an instance has

auto:
  blocks: {usual: 0.2, heuristic: 0.2}
  heuristics: [NN, Greedy, TwoOpt]
  generations: {usual: 2500, heuristic: 5000, cost: 12500, work: 50, seconds: 2500}
