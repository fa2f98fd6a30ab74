# @package _global_
defaults:
  - worst
  - _self_

binpacking:
  items: 24  # for problem=binpacking, the most that an instance has
  min_size: 1
  score: bins

auto:
  heuristics: [FF, BF, WF, NF, FFD, BFD]
  generations: {usual: 1500, heuristic: 6000, cost: 7500, work: 150, seconds: 1500}
