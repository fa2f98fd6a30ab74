# @package _global_
problem: tsp

portfolio: [NN, Greedy, TwoOpt]  # nearest neighbour, shortest edges first, 2-opt; also optimum, or module.function
features: null

tsp:
  cities: 50  # for problem=tsp
  min_cities: 3  # the fewest, also while shrinking
  side: 1000  # coordinates are whole numbers from 0 to this

search:
  min_gap: 1

coverage:
  ranges: {}
