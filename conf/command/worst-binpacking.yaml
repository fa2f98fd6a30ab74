# @package _global_
defaults:
  - worst
  - _self_

binpacking:
  items: 24  # for problem=binpacking, the most that an instance has
  min_size: 1
  score: bins

blocks:
  items: 240
  max_capacity: 20000

auto:
  heuristics: [FF, BF, WF, NF, FFD, BFD, SS, Harmonic]
  blocks: {usual: 3, heuristic: 400}
  held_by:
    items: [binpacking.items]
    max_capacity: [binpacking.capacity, binpacking.min_size, binpacking.max_size]
  generations: {usual: 1500, heuristic: 1500, cost: 7500, work: 150, seconds: 1500}
