# @package _global_
# Instances that tell the four constraint-handling techniques apart.
defaults:
  - override /method: improved

portfolio: [LP, QP, FR, BO]

search:
  generations: 200
  repeats: 2
  solver_runs: 8

ea:
  budget: 1000
